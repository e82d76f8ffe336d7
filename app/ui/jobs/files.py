"""The open project's file list."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QComboBox, QPlainTextEdit

from app.documents.files import FileSummary, list_files, remove_document, save_reference_file
from app.formats.archive import get_base_name
from app.projects.catalog import list_projects
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.core.task_runner import TaskMode
from app.ui.documents.exporter import ExportController
from app.ui.documents.update import NewVersionDialog
from app.ui.memories.fields import build_hbox
from app.ui.widgets import forms
from app.ui.widgets.empty_hint import EmptyHint
from app.ui.widgets.progress_cell import ProgressDelegate
from app.ui.widgets.tagged_table import ItemTable
from tm.errors import CaesuraError
from tm.records.project import Document

_HEADINGS = ("File", "Words", "Words left", "Progress")


def _format_row(file: FileSummary) -> list[str]:
    completion = file.completion
    return [
        file.document.name,
        f"{completion.words:,}",
        f"{completion.words - completion.done_words:,}",
        str(completion),
    ]


class FilesDialog(forms.Dialog):
    """Each command closes the dialog first, since its job and messages belong to the main window."""

    def __init__(self, shell: Shell, exporter: ExportController) -> None:
        self._shell, self._exporter, self._project = shell, exporter, shell.context.session.project
        self.table: ItemTable[FileSummary] = forms.name_widget(ItemTable(_HEADINGS, _format_row, 0), "Files")
        delegate = ProgressDelegate(self.table, lambda row: self.table.items[row].completion.percent)
        self.table.setItemDelegateForColumn(_HEADINGS.index("Progress"), delegate)
        self._hint = EmptyHint(self.table, "Reading the project…")
        self.package_text = forms.name_widget(QPlainTextEdit(readOnly=True), "Package")
        self.package_text.setMaximumHeight(110)
        self.package_text.setTabChangesFocus(True)
        self.references = QComboBox()
        self._reference_row = forms.make_row(self.references, forms.make_button("&Save as…", self.save_reference))
        self._package_form = forms.Form(("Package", self.package_text), ("Reference files", self._reference_row))
        self._package_form.hide()
        buttons = build_hbox(
            forms.make_button("&Open", self.open_file),
            forms.make_button(
                "&Add…", partial(self._close_and_run, partial(shell.commands.trigger_action, Action.IMPORT))
            ),
            forms.make_button("&Update…", self.update_file),
            forms.make_button("&Export…", self.export_file),
            None,
            forms.make_button("&Remove…", self.confirm_removal),
        )
        super().__init__(shell, f"Files of {self._project.name}", [self.table, self._package_form, buttons])
        self.resize(760, 460)
        self.table.item_activated.connect(lambda: forms.run_guarded(self.open_file, self))
        self.table.selectionModel().currentRowChanged.connect(self._show_package)
        work = partial(list_files, shell.context.store, self._project.id)
        shell.tasks.run_task(self, work, self._show_files, mode=TaskMode.THREAD)

    @property
    def document(self) -> Document:
        if self.table.current is None:
            raise CaesuraError("Choose a file first.")
        return self.table.current.document

    def open_file(self) -> None:
        """Go to the file's first unfinished segment, else to its first."""
        document_id, context = self.document.id, self._shell.context
        segments = [segment for segment in context.session.cache if segment.document_id == document_id]
        if not segments:
            raise CaesuraError("This file has no segments.")
        segment = next((segment for segment in segments if not context.session.is_done(segment)), segments[0])
        self._close_and_run(partial(context.go_to_segment, segment.id))

    def update_file(self) -> None:
        shell, document = self._shell, self.document
        if paths := shell.files.choose_files(f"The new version of {document.name}"):
            self._close_and_run(lambda: NewVersionDialog(shell, [document], paths[0]).open())

    def export_file(self) -> None:
        self._close_and_run(partial(self._exporter.start_export, {self.document.id}))

    def confirm_removal(self) -> None:
        document = self.document
        checkbox = QCheckBox("Also delete its confirmed translations from the translation memories")
        question = f"Remove “{document.name}” with its translations, history and log? This cannot be undone."

        def remove_file() -> None:
            self._close_and_run(partial(self._start_removal, document, checkbox.isChecked()))

        forms.ask_confirmation(self, question, "Remove", remove_file).setCheckBox(checkbox)

    def save_reference(self) -> None:
        shell, document, member = self._shell, self.document, self.references.currentText()
        if path := shell.files.choose_save_path("Save the reference file", get_base_name(member)):
            work = partial(save_reference_file, shell.context.store, document, member, path)
            shell.tasks.run_job("Saving", work, lambda _: shell.notifier.show_notice(f"Wrote {path}."))

    def _close_and_run(self, command: Callable[[], object]) -> None:
        self.accept()
        self._shell.post(partial(self._shell.notifier.run_guarded, command))

    def _start_removal(self, document: Document, with_units: bool) -> None:
        shell, project_id = self._shell, self._project.id

        def reopen_project() -> None:
            for project in () if shell.context.has_project else list_projects(shell.context.store):
                if project.id == project_id:
                    shell.context.open_project(project)

        def on_removed(_: None) -> None:
            reopen_project()
            shell.notifier.show_notice(f"Removed {document.name}.")

        def on_error(error: Exception) -> None:
            reopen_project()
            shell.notifier.show_warning(error)

        shell.context.close_project()  # Its loaded segments, undo steps and recording refer to the file.
        work = partial(remove_document, shell.context.store, document, with_units)
        shell.tasks.run_job("Removing", work, on_removed, on_error)

    def _show_files(self, files: list[FileSummary]) -> None:
        self._hint.setText("The project has no files. Add one to translate it.")
        segment = self._shell.context.session.current
        row = next((i for i, file in enumerate(files) if segment and file.document.id == segment.document_id), 0)
        self.table.show_items(files, row)

    def _show_package(self) -> None:
        package = self.table.current.package if self.table.current else None
        self._package_form.setVisible(bool(str(package or "")))
        if package:
            self.package_text.setPlainText(str(package))
            self.references.clear()
            self.references.addItems(package.reference_files)
            self._package_form.rows.setRowVisible(self._reference_row, bool(package.reference_files))
