"""The dialog for all memories and the project's attachments. Changes apply immediately."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QTableWidget, QTableWidgetItem

from app.documents.importer import ImportOptions, ImportReport, ImportRole, import_files
from app.memories import catalog, maintenance
from app.ui.core.shell import Shell
from app.ui.memories.attachment_form import AttachmentForm
from app.ui.memories.browser import MemoryBrowser
from app.ui.memories.cells import configure_table
from app.ui.memories.exporting import MemoryExportDialog
from app.ui.memories.fields import build_hbox, build_line_edit, keep_open_on_enter
from app.ui.widgets import forms
from app.ui.widgets.forms import Dialog, Form, make_button, make_label, make_progress_bar
from tm.errors import CaesuraError
from tm.records.memory import Attachment, Memory

_HEADINGS = ("Translation memory", "Units", "Languages", "In this project", "Projects")
_ATTACHMENT_COLUMN = _HEADINGS.index("In this project")


class MemoriesDialog(Dialog):
    def __init__(self, shell: Shell) -> None:
        self.table, self.attachment_form, self.status = (QTableWidget(), AttachmentForm(), make_label(wrap=True))
        self._selection_buttons = [
            make_button("&Browse and clean…", self.browse_memory),
            make_button("&Export TMX…", self.export_memory),
            make_button("&Rename…", self.rename_memory),
            make_button("&Delete…", self.delete_memory),
        ]
        add_buttons = (make_button("&New…", self.create_memory), make_button("&Import TMX…", self.import_tmx))
        note = make_label("Tick the translation memories for this project. Earlier ones win a tie.", muted=True)
        self.progress_bar = make_progress_bar()
        button_row = build_hbox(*add_buttons, *self._selection_buttons, None, self.progress_bar)
        super().__init__(
            shell, "Translation memories", [note, self.table, button_row, self.attachment_form, self.status]
        )
        self._shell = shell
        self._project = shell.context.session.project if shell.context.has_project else None
        self._attachments: list[Attachment] = []
        self._memories: list[Memory] = []  # Attached memories come first.
        self._ids_to_reindex: set[int] = set()
        self._summaries: dict[int, maintenance.MemorySummary] = {}
        keep_open_on_enter(self)
        self.table.setColumnCount(len(_HEADINGS))
        self.table.setHorizontalHeaderLabels(_HEADINGS)
        configure_table(self.table, "Translation memories", (0, _ATTACHMENT_COLUMN) if self._project else (0,))
        self.table.setWordWrap(False)
        self.table.setColumnHidden(_ATTACHMENT_COLUMN, not self._project)
        for widget in (note, self.attachment_form):
            widget.setVisible(bool(self._project))
        self.table.itemChanged.connect(lambda item: self._run_guarded(partial(self._on_item_toggled, item)))
        self.table.itemSelectionChanged.connect(self._on_selection_changed)
        self.table.doubleClicked.connect(lambda: self._run_guarded(self.browse_memory))
        self.attachment_form.edited.connect(lambda: self._run_guarded(self._apply_attachment_form))
        self.attachment_form.move_requested.connect(
            lambda offset: self._run_guarded(partial(self.move_attachment, offset))
        )
        self.finished.connect(lambda: self._on_finished())
        self.resize(860, 520)
        self.reload()

    @property
    def selected_memory(self) -> Memory:
        if self.table.currentRow() < 0:
            raise CaesuraError("Choose a translation memory first.")
        return self._memories[self.table.currentRow()]

    def reload(self, selection: Memory | None = None) -> None:
        """List the memories immediately, and load their unit counts in the worker."""
        self._reload_list(selection)
        work = partial(maintenance.list_memory_summaries, self._shell.context.store)
        self._shell.tasks.run_task(self, work, self._on_summaries_loaded, progress_bar=self.progress_bar)

    def create_memory(self) -> None:
        project_id = self._project.id if self._project else None
        self._prompt_for_name(
            "New translation memory",
            "",
            lambda name: catalog.create_memory(self._shell.context.store, name, project_id),
        )

    def rename_memory(self) -> None:
        memory = self.selected_memory

        def apply_name(name: str) -> Memory:
            if name != memory.name:
                catalog.rename_memory(self._shell.context.store, memory, name)
            return memory

        self._prompt_for_name("Rename a translation memory", memory.name, apply_name)

    def delete_memory(self) -> None:
        shell, memory = self._shell, self.selected_memory
        question = maintenance.build_delete_prompt(shell.context.store, memory)
        work = partial(maintenance.delete_memory, shell.context.store, memory)
        title = f"Deleting {memory.name}"
        forms.ask_confirmation(
            self, question, "Delete", lambda: shell.tasks.run_job(title, work, lambda _: self.reload())
        )

    def import_tmx(self) -> None:
        shell = self._shell
        paths = shell.files.choose_files("Import TMX", "Translation memories (*.tmx *.sdltm);;All files (*)")
        if not paths:
            return
        destination = QComboBox()
        destination.addItems(["A memory named after the file", *(memory.name for memory in self._memories)])

        def start_import() -> None:
            name = destination.currentText() if destination.currentIndex() else ""
            # Filling another project's memory is no reason to attach it to this one.
            project = self._project.name if self._project and not name else ""
            options = ImportOptions(project, name, role=ImportRole.MEMORY)
            work = partial(import_files, shell.context.store, paths, options)
            shell.tasks.run_job("Importing", work, self._on_imported)

        dialog = Dialog(self, "Import TMX", [Form(("Into", destination))], lambda: None, "Import")
        dialog.accepted.connect(lambda: self._run_guarded(start_import))
        dialog.open()

    def export_memory(self) -> None:
        MemoryExportDialog(self._shell, self.selected_memory, self, self.status.setText).open()

    def browse_memory(self) -> None:
        browser = MemoryBrowser(self._shell, self.selected_memory, self)
        browser.index_outdated.connect(partial(self._ids_to_reindex.add, self.selected_memory.id))
        browser.finished.connect(lambda: self.reload())
        browser.open()

    def move_attachment(self, offset: int) -> None:
        attachments, row = list(self._attachments), self.table.currentRow()
        attachments.insert(max(row + offset, 0), attachments.pop(row))
        self._save_attachments(attachments)

    @override
    def reject(self) -> None:
        """Save pending filter input, then close. Invalid input blocks closing only once."""
        has_error = not self.error_label.isHidden()
        if self._run_guarded(self._apply_attachment_form) or has_error:
            super().reject()

    def _on_finished(self) -> None:
        """Start one background job that reindexes all edited memories."""
        shell = self._shell
        shell.context.resources_changed.emit()
        if edited_memories := [memory for memory in self._memories if memory.id in self._ids_to_reindex]:
            shell.tasks.run_job(
                "Renewing the index", partial(maintenance.rebuild_indexes, shell.context.store, edited_memories)
            )

    def _run_guarded(self, handler: Callable[[], object]) -> bool:
        try:
            handler()
        except CaesuraError as error:
            self.show_error(error)
            return False
        self.show_error("")
        return True

    def _prompt_for_name(self, title: str, name: str, apply_name: Callable[[str], Memory]) -> None:
        field = build_line_edit("Name", "")
        field.setText(name)

        def on_accepted() -> None:
            memory = apply_name(field.text().strip())
            self.reload(memory)

        Dialog(self, title, [Form(("Name", field))], on_accepted).open()

    def _on_imported(self, report: ImportReport) -> None:
        self.reload()
        skips = [
            f"{file_report.file}, line {skip.line}: {skip.reason}"
            for file_report in report.files
            for skip in file_report.skips
        ]
        forms.show_message(self, "\n".join(map(str, report.files)), "\n".join(skips))

    def _on_item_toggled(self, item: QTableWidgetItem) -> None:
        memory = self._memories[item.row()]
        others = [attachment for attachment in self._attachments if attachment.memory != memory]
        is_checked = item.checkState() is Qt.CheckState.Checked
        self._save_attachments([*others, Attachment(memory)] if is_checked else others, memory)

    def _apply_attachment_form(self) -> None:
        original = self.attachment_form.attachment
        if (
            original
            and original in self._attachments
            and (updated := self.attachment_form.apply_values(original)) != original
        ):
            self._save_attachments([updated if item == original else item for item in self._attachments])

    def _save_attachments(self, attachments: Sequence[Attachment], selection: Memory | None = None) -> None:
        if self._project:
            catalog.set_attachments(self._shell.context.store, self._project.id, attachments)
        self._reload_list(selection)

    def _on_summaries_loaded(self, summaries: list[maintenance.MemorySummary]) -> None:
        self._summaries = {summary.memory.id: summary for summary in summaries}
        self._populate_table()

    def _reload_list(self, selection: Memory | None) -> None:
        selection = selection or (self.selected_memory if self.table.currentRow() >= 0 else None)
        all_memories = catalog.list_memories(self._shell.context.store)
        if self._project:
            self._attachments = catalog.list_attachments(self._shell.context.store, self._project.id)
        attached_memories = [attachment.memory for attachment in self._attachments]
        self._memories = attached_memories + [memory for memory in all_memories if memory not in attached_memories]
        self._populate_table()
        rows = (row for row, memory in enumerate(self._memories) if selection and memory.id == selection.id)
        self.table.setCurrentCell(next(rows, 0), 0)
        self._on_selection_changed()
        lacks_writable = self._project and not any(attachment.writable for attachment in self._attachments)
        self.status.setText(f"⚠ {maintenance.NO_WRITABLE_MEMORY_MESSAGE}" if lacks_writable else "")

    def _populate_table(self) -> None:
        users = maintenance.list_memory_usage(self._shell.context.store)
        self.table.blockSignals(True)
        self.table.setRowCount(len(self._memories))
        for row, memory in enumerate(self._memories):
            summary = self._summaries.get(memory.id)
            attachment_text = (
                maintenance.describe_attachment(self._attachments[row]) if row < len(self._attachments) else ""
            )
            summary_cells = (f"{summary.unit_count:,}", " ".join(summary.languages)) if summary else ("", "")
            for column, text in enumerate((memory.name, *summary_cells, attachment_text, ", ".join(users[memory.id]))):
                # Reuse the items, since one of them may be handling the current click.
                item = self.table.item(row, column)
                if item is None:
                    self.table.setItem(row, column, item := QTableWidgetItem())
                item.setText(text)
                item.setToolTip(forms.to_tooltip(text))
                if column == 0 and self._project:
                    item.setCheckState(Qt.CheckState.Checked if attachment_text else Qt.CheckState.Unchecked)
        self.table.blockSignals(False)

    def _on_selection_changed(self) -> None:
        row = self.table.currentRow()
        self.attachment_form.show_attachment(self._attachments[row] if 0 <= row < len(self._attachments) else None)
        for action_button in self._selection_buttons:
            action_button.setEnabled(row >= 0)
