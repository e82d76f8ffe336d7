"""Form fields that select the translations to compare or judge."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLineEdit, QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from app.research.comparison.project_corpus import FINAL_TARGET, SHOWN_MT, ProjectCorpusSource, list_engine_choices
from app.research.corpus import CorpusSource, TextFiles, derive_system_names
from app.ui.core.file_dialogs import FileDialogs
from app.ui.core.shell import Shell
from app.ui.widgets.forms import Form, make_button, name_widget
from app.ui.widgets.language_box import LanguageBox
from app.ui.widgets.read_options import EncodingBox
from tm.errors import CaesuraError

_LIST_HEIGHT = 104


class PathField(QWidget):
    def __init__(self, choose: Callable[[], Sequence[Path]], hint: str = "") -> None:
        super().__init__()
        self.line_edit = QLineEdit(placeholderText=hint)
        self.setFocusProxy(self.line_edit)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.line_edit, 1)
        layout.addWidget(make_button("Choose…", lambda: self._set_first_path(choose())))

    def _set_first_path(self, paths: Sequence[Path]) -> None:
        if paths:
            self.line_edit.setText(str(paths[0]))

    @property
    def path(self) -> Path | None:
        text = self.line_edit.text().strip()
        return Path(text).expanduser() if text else None


def build_directory_field(files: FileDialogs, title: str, hint: str = "") -> PathField:
    field = PathField(lambda: list(filter(None, [files.choose_directory(title)])), hint)
    name_widget(field.line_edit, title)
    return field


class FileList(QWidget):
    def __init__(self, files: FileDialogs, title: str, name_filter: str = "") -> None:
        super().__init__()
        self.list = name_widget(QListWidget(), title)
        self.list.setMaximumHeight(_LIST_HEIGHT)
        self.list.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusProxy(self.list)
        buttons = QVBoxLayout()
        buttons.addWidget(make_button("Add…", lambda: self.add_paths(files.choose_files(title, name_filter))))
        buttons.addWidget(make_button("Remove", lambda: self.list.takeItem(self.list.currentRow())))
        buttons.addStretch()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.list, 1)
        layout.addLayout(buttons)

    def add_paths(self, paths: Sequence[Path]) -> None:
        self.list.addItems([str(path) for path in paths if path not in self.paths])

    @property
    def paths(self) -> list[Path]:
        return [Path(self.list.item(row).text()) for row in range(self.list.count())]


class TextsForm(Form):
    """The open project's confirmed segments, or text files. More rows can be added below."""

    def __init__(self, shell: Shell, for_judging: bool) -> None:
        super().__init__()
        self._shell, self._for_judging = shell, for_judging
        self.origin = QComboBox()
        self.origin.addItem("Text files with a segment per line")
        self.engines = QListWidget()
        self.engines.setMaximumHeight(_LIST_HEIGHT)
        self.outputs = FileList(shell.files, "Each system’s translations")
        self.source = self._build_file_field("Source text", "" if for_judging else "Optional")
        self.reference = self._build_file_field("Reference", "Optional" if for_judging else "")
        self.extra = self._build_file_field(
            *("Strata", "Optional: a label per line")
            if for_judging
            else ("Times", "Optional: seconds spent on each line of the first system")
        )
        self.encoding = EncodingBox()
        self.language = LanguageBox()
        self.add_row("&Texts", self.origin)
        self.add_row("S&ystems", self.engines)
        self.add_row("S&ystems", self.outputs)
        self.add_row("&Source", self.source)
        self.add_row("&Reference", self.reference)
        self.add_row("Str&ata" if for_judging else "T&imes", self.extra)
        self.add_row("&Encoding", self.encoding)
        self.add_row("Target &language", self.language)
        if shell.context.has_project:
            self._add_project_option()
        self.origin.currentIndexChanged.connect(self._on_origin_changed)
        self._on_origin_changed()

    def get_system_names(self) -> list[str]:
        if not self.origin.currentIndex():
            return list(derive_system_names(self.outputs.paths))
        items = (self.engines.item(row) for row in range(self.engines.count()))
        return [item.text() for item in items if item.checkState() is Qt.CheckState.Checked]

    def get_texts(self) -> CorpusSource:
        if not (systems := self.get_system_names()):
            raise CaesuraError("Choose at least one system.")
        language = self.language.get_tag()
        if self.origin.currentIndex():
            return ProjectCorpusSource(
                self._shell.context.store, self._shell.context.session.project.id, systems, language
            )
        references = list(filter(None, [self.reference.path]))
        strata, times = (self.extra.path, None) if self._for_judging else (None, self.extra.path)
        files = derive_system_names(self.outputs.paths)
        encoding = self.encoding.get_encoding()
        return TextFiles(files, self.source.path, references, strata, times, language, encoding)

    def _build_file_field(self, title: str, hint: str) -> PathField:
        field = PathField(partial(self._shell.files.choose_files, title), hint)
        name_widget(field.line_edit, title)
        return field

    def _add_project_option(self) -> None:
        project = self._shell.context.session.project
        self.origin.addItem(f"The confirmed segments of {project.name}")
        self.origin.setCurrentIndex(1)
        choices = list_engine_choices(self._shell.context.store, project.id)
        choices[SHOWN_MT] = not any(choices.values())
        if self._for_judging:
            choices[FINAL_TARGET] = False
        for name, is_checked in choices.items():
            item = QListWidgetItem(name, self.engines)
            item.setCheckState(Qt.CheckState.Checked if is_checked else Qt.CheckState.Unchecked)

    def _on_origin_changed(self) -> None:
        from_project = bool(self.origin.currentIndex())
        self.rows.setRowVisible(self.engines, from_project)
        if line_edit := self.language.lineEdit():
            optional_hint = "Optional" if self._for_judging else "Optional: for METEOR’s stems"
            line_edit.setPlaceholderText("The project’s" if from_project else optional_hint)
        for field in (self.outputs, self.source, self.reference, self.extra, self.encoding):
            self.rows.setRowVisible(field, not from_project)
