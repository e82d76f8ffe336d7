"""The dialog that enables and orders a project's MT engines. Changes apply immediately."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from app.mt import configuration as setup
from app.mt.configuration import NO_LANGUAGES, EngineSetup, Provider, load_engine_setup
from app.projects.catalog import list_language_pairs
from app.ui.core.shell import Shell
from app.ui.mt.download import DownloadDialog, LanguageFields
from app.ui.mt.service import ServiceDialog, run_keyring_job
from app.ui.widgets import forms
from mt_connectors.local.model_store import Model, PivotAvailableError
from mt_connectors.services import ServiceConfig
from tm.errors import LanguagesNeededError
from tm.progress import Progress
from tm.records.engine import MAX_INSTRUCTION_LENGTH
from tm.text.languages import LanguagePair

_NAME_FILTER = "Models and prepared MT (*.zip *.argosmodel *.tmx)"
_SERVICE_SETTINGS = ("formality", "instructions", "send_terms", "send_context", "send_matches")
_CHECKED = Qt.CheckState.Checked


class EnginesDialog(forms.Dialog):
    def __init__(self, shell: Shell) -> None:
        self._shell, self._store = shell, shell.context.store
        self._project = shell.context.session.project if shell.context.has_project else None
        self._closed = False
        self._providers: list[Provider] = []
        self._pairs: list[LanguagePair] = []
        if self._project:
            self._pairs = list_language_pairs(self._store, self._project.id)

        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setAccessibleName("Engines")
        self.table.setHeaderLabels(["Engine", "Languages", "Kind", "Your text"])
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.summary = forms.make_label(wrap=True)
        self.controls = {
            "up": forms.make_button("Move &up", partial(self._move_engine, -1)),
            "down": forms.make_button("Move do&wn", partial(self._move_engine, 1)),
            "edit": forms.make_button("&Edit…", self._edit_service),
            "remove": forms.make_button("&Remove…", self._confirm_removal),
            "download": forms.make_button("&Download a model…", self._open_download_dialog),
            "file": forms.make_button("Install a &file…", self._install_files),
            "folder": forms.make_button("Install a f&older…", self._install_directory),
            "service": forms.make_button("Add a &service…", partial(self._open_service_dialog, None)),
        }
        buttons: list[QWidget] = list(self.controls.values())
        table_row = _build_box(QHBoxLayout(), [self.table, _build_box(QVBoxLayout(), buttons[:4], True)])
        widgets = [self.summary, table_row, _build_box(QHBoxLayout(), buttons[4:], True)]
        if self._project:
            widgets.append(self._build_options())
        super().__init__(shell, "Machine translation", widgets)
        self.resize(920, 600 if self._project else 380)
        self.table.currentItemChanged.connect(self._update_buttons)
        # Defer rebuilding the list until the item's click has been handled.
        self.table.itemChanged.connect(
            lambda: QTimer.singleShot(0, self, partial(self._run_guarded, self._on_item_toggled))
        )
        self._populate_table()

    @override
    def done(self, result: int) -> None:
        self._closed = True
        if self._project and self.options.get_settings().instructions != self._load_setup().settings.instructions:
            self._save_options()  # Escape closes the dialog before the field loses the focus.
        super().done(result)

    def _build_options(self) -> QWidget:
        service_form = forms.Form()
        forms_by_field = dict.fromkeys(_SERVICE_SETTINGS, service_form)
        self.options = forms.SettingsForm(self._load_setup().settings, forms_by_field=forms_by_field)
        save_options = partial(self._run_guarded, self._save_options)
        for field in self.options.fields.values():
            if isinstance(field, QCheckBox):
                field.toggled.connect(save_options)
            elif isinstance(field, QComboBox):
                field.currentIndexChanged.connect(save_options)
            elif isinstance(field, QLineEdit):
                field.setMaxLength(MAX_INSTRUCTION_LENGTH)
                field.editingFinished.connect(save_options)
        return forms.make_tabs({"Local models": self.options, "Services": service_form})

    def _load_setup(self) -> EngineSetup:
        return load_engine_setup(self._store, self._project.id if self._project else None)

    def _list_enabled(self) -> list[Provider]:
        """Return the engines that are enabled for any of the project's language pairs."""
        return [
            provider
            for provider in self._load_setup().list_active_providers()
            if self._project and self._is_compatible(provider)
        ]

    def _is_compatible(self, provider: Provider) -> bool:
        return not (self._pairs and isinstance(provider, Model)) or any(
            isinstance(provider, Model) and provider.find_route(pair) for pair in self._pairs
        )

    def _populate_table(self, current_name: str = "") -> None:
        """List the project's engines in order, then the others by language pair."""
        enabled_engines = self._list_enabled()
        others = [provider for provider in self._load_setup().providers.values() if provider not in enabled_engines]
        others.sort(
            key=lambda provider: (not self._is_compatible(provider), _format_languages(provider), provider.name)
        )
        self._providers = enabled_engines + others
        self.table.blockSignals(True)
        self.table.clear()
        for provider in self._providers:
            texts = [
                provider.name,
                _format_languages(provider),
                setup.describe_provider(provider),
                _format_destination(provider, provider in enabled_engines),
            ]
            item = QTreeWidgetItem(self.table, texts)
            for column, text in enumerate(texts):
                item.setToolTip(column, forms.to_tooltip(text))
                if not self._is_compatible(provider):
                    item.setForeground(column, self.palette().placeholderText())
            if self._project:
                item.setCheckState(0, _CHECKED if provider in enabled_engines else Qt.CheckState.Unchecked)
            if not self._is_compatible(provider):
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)
            if provider.name == current_name or provider is self._providers[0]:
                self.table.setCurrentItem(item)
        self.table.blockSignals(False)
        self.summary.setText(self._format_summary(enabled_engines))
        self._update_buttons()

    def _format_summary(self, enabled_engines: list[Provider]) -> str:
        if not self._project:
            return "Models and services serve every project. Open one to choose its engines."
        if enabled_engines:
            return f"“{self._project.name}” asks the ticked engines. The first fills empty targets."
        pairs = ", ".join(map(str, self._pairs)) or "this project"
        hint = "Tick one, or download" if any(map(self._is_compatible, self._providers)) else "Download"
        return f"No engine is on for {pairs}. {hint} a model to translate offline."

    def _get_current_row(self) -> int:
        return self.table.currentIndex().row()

    def _update_buttons(self) -> None:
        row, enabled_count = self._get_current_row(), len(self._list_enabled())
        self.controls["up"].setEnabled(0 < row < enabled_count)
        self.controls["down"].setEnabled(0 <= row < enabled_count - 1)
        self.controls["edit"].setEnabled(row >= 0 and not isinstance(self._providers[row], Model))
        self.controls["remove"].setEnabled(row >= 0)

    def _run_guarded(self, handler: Callable[[], object], *signal_args: object) -> None:
        forms.run_guarded(handler, self)

    def _on_engines_changed(self, current_name: str = "") -> None:
        if not self._closed:  # An installation can finish after the dialog closes.
            self._populate_table(current_name)
        self._shell.context.resources_changed.emit()

    # Engine selection

    def _save_engines(self, engines: list[Provider], current: Provider) -> None:
        if self._project:
            setup.set_project_engines(self._store, self._project.id, [provider.name for provider in engines])
        self._on_engines_changed(current.name)

    def _on_item_toggled(self) -> None:
        enabled_engines = self._list_enabled()
        for row, provider in enumerate(self._providers):
            item = self.table.topLevelItem(row)
            if item and (item.checkState(0) == _CHECKED) != (provider in enabled_engines):
                # The check mark appears only after it is saved.
                self._populate_table(provider.name)
                if provider in enabled_engines:
                    self._save_engines([other for other in enabled_engines if other != provider], provider)
                else:
                    self._enable_engine(provider)
                return

    def _enable_engine(self, provider: Provider) -> None:
        enable = partial(self._save_engines, [*self._list_enabled(), provider], provider)
        if self._project and (host := setup.get_destination_host(provider)):
            question = (
                f"Send the text of “{self._project.name}” to {host}?\n\n{provider.name} will get"
                " the segments that need MT, and may get their terms, matches and neighbours, with translations."
            )
            forms.ask_confirmation(self, question, "Switch on", enable)
        else:
            enable()

    def _move_engine(self, step: int) -> None:
        enabled_engines, row = self._list_enabled(), self._get_current_row()
        enabled_engines.insert(row + step, enabled_engines.pop(row))
        self._save_engines(enabled_engines, enabled_engines[row + step])

    def _save_options(self) -> None:
        if self._project:
            setup.save_options(self._store, self._project.id, self.options.get_settings())
            self._shell.context.resources_changed.emit()

    # Adding and removing

    def _open_download_dialog(self) -> None:
        unsupported_pairs = [pair for pair in self._pairs if not self._load_setup().list_active_providers(pair)]
        pair = next(iter(unsupported_pairs + self._pairs), NO_LANGUAGES)
        DownloadDialog(self, self._shell.context, self._shell.tasks, pair, self._start_install).open()

    def _install_files(self) -> None:
        for path in self._shell.files.choose_files("Install a model or prepared MT", _NAME_FILTER):
            self.install_model(path)

    def _install_directory(self) -> None:
        if path := self._shell.files.choose_directory("Install a model from a folder"):
            self.install_model(path)

    def install_model(self, path: Path, languages: LanguagePair = NO_LANGUAGES) -> None:
        def on_error(error: Exception) -> None:
            if self._closed or not isinstance(error, LanguagesNeededError):
                self._shell.notifier.show_warning(error)
                return
            fields = LanguageFields(next(iter(self._pairs), NO_LANGUAGES))
            widgets = [forms.make_label(str(error), wrap=True), fields]
            forms.Dialog(self, "Languages", widgets, partial(retry_install, fields), "Install").open()

        def retry_install(fields: LanguageFields) -> None:
            QTimer.singleShot(0, self, partial(self.install_model, path, fields.get_languages()))

        name = setup.choose_unused_name(self._store, str(path))
        self._start_install(name, partial(setup.install_model, self._store, str(path), name, languages), on_error)

    def _start_install(
        self, name: str, work: Callable[[Progress], Model], on_error: Callable[[Exception], None] | None = None
    ) -> None:
        on_error = on_error or self._on_download_failed
        start_job = partial(self._shell.tasks.run_job, f"Installing {name}", work, self._on_installed, on_error)
        if isinstance(self._load_setup().providers.get(name), Model):
            question = f"{name} is installed already. Replace it?"
            forms.ask_confirmation(self, question, "Replace", partial(QTimer.singleShot, 0, self, start_job))
        else:
            start_job()

    def _on_download_failed(self, error: Exception) -> None:
        if self._closed or not isinstance(error, PivotAvailableError):
            self._shell.notifier.show_warning(error)
            return
        question = (
            f"{error.cause}\n\nDownload two models that translate through English instead? They take twice"
            " the space and time, and make more errors than a direct model."
        )
        work = partial(setup.install_model, self._store, error.pivot_name, "", NO_LANGUAGES, overwrite=True)
        start_install = partial(self._start_install, error.pivot_name, work)
        forms.ask_confirmation(self, question, "Download", partial(QTimer.singleShot, 0, self, start_install))

    def _on_installed(self, model: Model) -> None:
        if self._project and self._is_compatible(model) and model.name not in _list_names(self._list_enabled()):
            setup.add_model_to_project(self._store, self._project.id, model)
        self._on_engines_changed(model.name)

    def _edit_service(self) -> None:
        provider = self._providers[self._get_current_row()]
        if isinstance(provider, ServiceConfig):
            self._open_service_dialog(provider)

    def _open_service_dialog(self, config: ServiceConfig | None) -> None:
        ServiceDialog(self, self._shell.context, self._shell.tasks, config, self._on_engines_changed).open()

    def _confirm_removal(self) -> None:
        def remove_engine() -> None:
            work = partial(setup.remove_engine, self._store, provider.name)
            if isinstance(provider, ServiceConfig):
                QTimer.singleShot(0, self, partial(run_keyring_job, self._shell.tasks, work, self._on_engines_changed))
            else:
                work()
                self._on_engines_changed()

        provider = self._providers[self._get_current_row()]
        owned_data = "its files" if isinstance(provider, Model) else "its key"
        forms.ask_confirmation(
            self, f"Remove {provider.name} and {owned_data}, for every project?", "Remove", remove_engine
        )


def _list_names(providers: list[Provider]) -> list[str]:
    return [provider.name for provider in providers]


def _format_languages(provider: Provider) -> str:
    return provider.languages if isinstance(provider, Model) else "the service's own"


def _format_destination(provider: Provider, is_enabled: bool) -> str:
    host = setup.get_destination_host(provider)
    return f"{'is sent' if is_enabled else 'would go'} to {host}" if host else "stays on this machine"


def _build_box(layout: QBoxLayout, widgets: list[QWidget], add_stretch: bool = False) -> QWidget:
    box = QWidget()
    box.setLayout(layout)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget)
    if add_stretch:
        layout.addStretch()
    return box
