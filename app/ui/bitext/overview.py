"""The list of the alignments in the store."""

from functools import partial

from PySide6.QtWidgets import QTableView

from app.bitext import storage
from app.bitext.session import BitextSession
from app.ui.bitext.editor import AlignmentEditor
from app.ui.bitext.setup import AlignDialog
from app.ui.bitext.writing import AddToMemoryDialog
from app.ui.core.shell import Shell
from app.ui.core.task_runner import TaskMode
from app.ui.memories.fields import build_hbox, keep_open_on_enter
from app.ui.widgets import forms
from app.ui.widgets.forms import Dialog, make_button
from app.ui.widgets.tagged_table import ItemTable
from tm.records.bitext import Alignment
from tm.text.plurals import format_count

_HEADINGS = ("Documents", "Languages", "Links", "Reviewed", "Uncertain", "Translation memory", "Units")


class AlignmentsDialog(Dialog):
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self.table = forms.name_widget(ItemTable(_HEADINGS, _format_row, 0), "Alignments")
        self.table.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        self._selection_buttons = [
            make_button("&Review…", self.open_selected),
            make_button("&Add to the translation memory…", self.add_selected),
            make_button("&Delete…", self.delete_selected),
        ]
        self._progress_bar = forms.make_progress_bar()
        buttons = build_hbox(make_button("&New…", self.align_new), *self._selection_buttons, None, self._progress_bar)
        super().__init__(shell, "Alignments", [self.table, buttons])
        keep_open_on_enter(self)
        self.table.item_activated.connect(lambda: self.open_selected())
        self.table.selectionModel().selectionChanged.connect(lambda: self._enable_buttons())
        self.resize(940, 460)

    def start(self) -> None:
        """Open the list, and with no alignment in it also the dialog for a new one."""
        self.reload()
        self.open()
        if not self.table.items:
            self.align_new()

    def reload(self, selected_id: int | None = None) -> None:
        current = self.table.current
        selected_id = selected_id or (current.id if current else None)
        alignments = storage.list_alignments(self._shell.context.store)
        self.table.show_items(alignments, next((i for i, item in enumerate(alignments) if item.id == selected_id), 0))
        self._enable_buttons()

    def align_new(self) -> None:
        AlignDialog(self._shell, self, self._on_aligned).open()

    def open_selected(self) -> None:
        if alignment := self.table.current:
            work = partial(storage.load_alignment, self._shell.context.store, alignment.id)
            self._shell.tasks.run_task(
                self,
                work,
                lambda result: self._open_editor(BitextSession(*result)),
                progress_bar=self._progress_bar,
                mode=TaskMode.THREAD,
            )

    def add_selected(self) -> None:
        AddToMemoryDialog(self._shell, self, self._get_selection(), self.reload).open()

    def delete_selected(self) -> None:
        shell, alignments = self._shell, self._get_selection()
        question = storage.format_delete_prompt(alignments)
        work = partial(storage.delete_alignments, shell.context.store, [alignment.id for alignment in alignments])
        forms.ask_confirmation(
            self, question, "Delete", lambda: shell.tasks.run_job("Deleting", work, lambda _: self.reload())
        )

    def _get_selection(self) -> list[Alignment]:
        return [self.table.items[row] for row in sorted(i.row() for i in self.table.selectionModel().selectedRows())]

    def _enable_buttons(self) -> None:
        for button in self._selection_buttons:
            button.setEnabled(self.table.selectionModel().hasSelection())

    def _on_aligned(self, alignment_ids: list[int], warnings: list[str]) -> None:
        self.reload(alignment_ids[0])
        if warnings:
            summary = f"{format_count(len(alignment_ids), 'pair')} of documents aligned. Some files were left out."
            forms.show_message(self, summary, "\n".join(warnings))
        elif len(alignment_ids) == 1:
            self.open_selected()

    def _open_editor(self, session: BitextSession) -> None:
        editor = AlignmentEditor(self._shell, self, session)
        editor.finished.connect(lambda: self.reload())
        editor.start()


def _format_row(alignment: Alignment) -> list[str]:
    counts = (f"{count:,}" for count in (alignment.link_count, alignment.reviewed_count, alignment.uncertain_count))
    return [alignment.name, str(alignment.languages), *counts, alignment.memory.name, alignment.unit_status]
