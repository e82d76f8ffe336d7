"""The list of client templates, and the editor for one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from app.analysis.model import Weights
from app.analysis.pricing import Rates
from app.mt.configuration import EngineSetup, get_destination_host, load_engine_setup, select_engines
from app.projects import templates
from app.projects.templates import SharedResourceError, get_template_settings
from app.qa.registry import LABELS, CheckSettings
from app.ui.core.shell import Shell
from app.ui.jobs.resource_labels import label_resources
from app.ui.memories.fields import build_hbox
from app.ui.widgets import forms
from app.ui.widgets.check_list import CheckList
from app.ui.widgets.empty_hint import EmptyHint
from app.ui.widgets.forms import Dialog, Form, SettingsForm, make_button
from app.ui.widgets.language_box import LanguageBox
from app.ui.widgets.tagged_table import ItemTable
from app.ui.widgets.target_languages import TargetLanguages
from tm.errors import CaesuraError
from tm.records.engine import MtSettings
from tm.records.memory import Attachment, Memory
from tm.records.template import Template
from tm.records.term import TermAttachment, TermBase

_PER_CLIENT = "A new one for all projects from this template"
_PER_PROJECT = "A new one for each project"


def _format_row(template: Template) -> list[str]:
    rates, targets = get_template_settings(template, Rates), ", ".join(template.target_languages)
    languages = f"{template.source_language} → {targets}" if template.source_language or targets else ""
    return [template.name, template.client, languages, rates.word_rate and rates.format_amount(rates.word_rate)]


class TemplatesDialog(Dialog):
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self.table: ItemTable[Template] = ItemTable(("Template", "Client", "Languages", "Rate"), _format_row, 0)
        self.table.setAccessibleName("Client templates")
        EmptyHint(self.table, "There is no template yet. Create one here, or save an open project as a template.")
        buttons = build_hbox(
            make_button("&New…", lambda: self._edit_template(Template())),
            make_button("&Edit…", lambda: self._edit_template(self._get_selected())),
            None,
            make_button("&Delete…", self._confirm_deletion),
        )
        hint = forms.make_label("The import dialog offers these for a new project.", muted=True)
        super().__init__(shell, "Client templates", [hint, self.table, buttons])
        self.resize(640, 400)
        self.table.item_activated.connect(self._edit_template)
        self._reload_templates()

    def _get_selected(self) -> Template:
        if self.table.current is None:
            raise CaesuraError("Choose a template first.")
        return self.table.current

    def _reload_templates(self) -> None:
        self.table.show_items(templates.list_templates(self._shell.context.store))

    def _edit_template(self, template: Template) -> None:
        editor = TemplateEditor(self._shell, self, template)
        editor.accepted.connect(self._reload_templates)
        editor.open()

    def _confirm_deletion(self) -> None:
        shell, template = self._shell, self._get_selected()
        work = partial(templates.delete_template, shell.context.store, template)
        question = f"Delete the template “{template.name}”? Its projects, translation memories and termbases stay."
        forms.ask_confirmation(
            self, question, "Delete", lambda: shell.tasks.run_job("Deleting", work, lambda _: self._reload_templates())
        )


class _ResourceSelector[R: Memory | TermBase](Form):
    """The resources of one type that a template attaches, and the one among them that is written to."""

    def __init__(
        self,
        labels: dict[R, str],
        writable_flags: dict[R, bool],
        title: str,
        write_label: str,
        new_labels: Sequence[str] = (_PER_PROJECT,),
    ) -> None:
        """`new_labels` are the choices that name no existing resource. The first is the default."""
        self._writable_flags = writable_flags
        self._choices: list[R | None] = [*(None for _ in new_labels), *labels]
        self.list: CheckList[R] = CheckList("There is none yet.")
        self.list.show_values(labels, writable_flags)
        self.writable = QComboBox()
        self.writable.addItems([*new_labels, *labels.values()])
        self._initial_index = self._choices.index(next((r for r, flag in writable_flags.items() if flag), None))
        self.writable.setCurrentIndex(self._initial_index)
        self.list.itemChanged.connect(self._drop_unchecked_choice)
        super().__init__((title, self.list), (write_label, self.writable))

    def get_writable_flags(self) -> dict[R, bool]:
        """Return the selected resources, with those of the template first and in their order."""
        writable = self._choices[self.writable.currentIndex()]
        selected = [*self.list.list_checked(), *([writable] if writable else [])]
        flags = self._writable_flags if self.writable.currentIndex() == self._initial_index else {}
        return {r: r == writable or flags.get(r, False) for r in (*self._writable_flags, *selected) if r in selected}

    def _drop_unchecked_choice(self) -> None:
        if self._choices[self.writable.currentIndex()] not in (None, *self.list.list_checked()):
            self.writable.setCurrentIndex(0)


class TemplateEditor(Dialog):
    def __init__(self, shell: Shell, parent: QWidget, template: Template) -> None:
        self._shell, self._template, self._allow_sharing = shell, template, False
        self.name = QLineEdit(template.name)
        self.client = QLineEdit(template.client, placeholderText="The same as the name")
        self.source, self.targets = LanguageBox(template.source_language), TargetLanguages(template.target_languages)
        client_form = Form(
            ("&Name", self.name),
            ("&Client", self.client),
            ("Source language", self.source),
            ("Target language", self.targets),
        )
        self.rates = SettingsForm(get_template_settings(template, Rates), parent_form=client_form)
        self.weights = SettingsForm(get_template_settings(template, Weights), show_help=False)
        self.weights.add_row("", forms.make_label("Per cent of a new word's price.", muted=True))
        clients = templates.list_resource_clients(shell.context.store)
        memory_flags = {attachment.memory: attachment.writable for attachment in template.memories}
        term_flags = {attachment.term_base: attachment.writable for attachment in template.term_bases}
        new_labels = (_PER_PROJECT, _PER_CLIENT) if template.id else (_PER_CLIENT, _PER_PROJECT)
        self.memories = _ResourceSelector(
            label_resources(clients, Memory), memory_flags, "Search in", "Write to", new_labels
        )
        self.term_bases = _ResourceSelector(label_resources(clients, TermBase), term_flags, "Search in", "Add terms to")
        self.checks: CheckList[str] = forms.name_widget(CheckList(), "QA checks")
        self.checks.show_values(LABELS, [check.name for check in get_template_settings(template, CheckSettings).checks])
        pages = {
            "Client": client_form, "Translation memories": self.memories, "Termbases": self.term_bases,
            "MT engines": self._build_engine_list(), "QA checks": self.checks, "Weights": self.weights,
        }  # fmt: skip
        super().__init__(parent, "Client template", [forms.make_tabs(pages)], self._save_template, "Save")
        self.setMinimumWidth(640)
        self.name.setFocus()

    def _build_engine_list(self) -> CheckList[str]:
        self._providers = load_engine_setup(self._shell.context.store).providers
        settings = get_template_settings(self._template, MtSettings)
        active = EngineSetup(self._providers, settings, dict(self._template.consents)).list_active_providers()
        self._active_engines = [provider.name for provider in active]
        hosts = {
            name: get_destination_host(self._providers[name]) for name in (*self._active_engines, *self._providers)
        }
        labels = {name: f"{name} (sends text to {host})" if host else name for name, host in hosts.items()}
        self.engines: CheckList[str] = forms.name_widget(CheckList("No MT engine is installed."), "MT engines")
        self.engines.show_values(labels, self._active_engines)
        return self.engines

    def _save_template(self) -> None:
        template = self._template
        attachments = {attachment.memory: attachment for attachment in template.memories}
        mt_settings, consents = get_template_settings(template, MtSettings), template.consents
        if (engines := self.engines.list_checked()) != self._active_engines:
            mt_settings, consents = select_engines(mt_settings, [self._providers[name] for name in engines])
        template = replace(
            template,
            name=self.name.text(),
            client=self.client.text(),
            source_language=self.source.get_tag(),
            target_languages=self.targets.get_tags(),
            memories=tuple(
                replace(attachments.get(memory, Attachment(memory)), writable=flag)
                for memory, flag in self.memories.get_writable_flags().items()
            ),
            term_bases=tuple(TermAttachment(*entry) for entry in self.term_bases.get_writable_flags().items()),
            consents=consents,
        )
        checks = get_template_settings(template, CheckSettings).select_checks(self.checks.list_checked())
        groups = self.rates.get_settings(), self.weights.get_settings(), checks, mt_settings
        template = templates.replace_template_settings(template, *groups)
        allow_sharing, self._allow_sharing = self._allow_sharing, False
        create_memory = self.memories.writable.currentText() == _PER_CLIENT
        try:
            templates.save_template(self._shell.context.store, template, allow_sharing, create_memory)
        except SharedResourceError as error:
            forms.ask_confirmation(self, f"{error} Share it anyway?", "Share", self._save_with_sharing)
            raise

    def _save_with_sharing(self) -> None:
        self._allow_sharing = True
        self.accept()
