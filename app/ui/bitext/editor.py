"""The alignment editor: both documents side by side, beside a queue of the least certain links."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import override

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QLineEdit, QMenuBar, QSizePolicy, QSplitter, QWidget

from app.bitext import corrections
from app.bitext.corrections import Correction
from app.bitext.model import SOURCE, TARGET, BitextLink, LinkState
from app.bitext.realignment import find_stale_window, realign_links
from app.bitext.session import BitextSession
from app.ui.bitext.autosave import Autosave
from app.ui.bitext.cell_editor import CellEditor
from app.ui.bitext.link_table import LinkTable, format_confidence
from app.ui.bitext.term_pairs import TermPairsDialog
from app.ui.bitext.writing import AddToMemoryDialog
from app.ui.core.shell import Shell
from app.ui.memories.fields import build_hbox, keep_open_on_enter
from app.ui.widgets import forms
from app.ui.widgets.banner import Banner
from app.ui.widgets.forms import Dialog, make_label, name_widget
from app.ui.widgets.tagged_table import ItemTable
from app.ui.widgets.theme import get_text_font
from tm.errors import CaesuraError
from tm.text.plurals import format_count
from tm.text.tagged import TaggedText

type _Command = tuple[str, str, Callable[[], object]]  # Label, shortcuts and handler.

_KEY_HINT = (
    "Ctrl+Enter confirms. Alt+↓ and Alt+↑ add or remove a sentence. Ctrl+↓ and Ctrl+↑ shift."
    " Space on two cells links them. The Link menu has the rest."
)


class AlignmentEditor(Dialog):
    def __init__(self, shell: Shell, parent: QWidget, session: BitextSession) -> None:
        self._shell, self.session = shell, session
        self.table = LinkTable(session, get_text_font(shell.context.preferences))
        self.queue = name_widget(ItemTable(("Least certain first", "Confidence"), self._format_queue_row, 0), "Queue")
        self.search = name_widget(QLineEdit(placeholderText="Find (Ctrl+F)"), "Find")
        self.summary, self.status, self.save_error = make_label(), make_label(_KEY_HINT, wrap=True), Banner()
        self.search.setMinimumWidth(220)
        splitter = QSplitter(childrenCollapsible=False)
        splitter.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        splitter.addWidget(self.table)
        splitter.addWidget(self.queue)
        splitter.setSizes([1000, 280])
        add_button = forms.make_button("Add to the translation memory…", self.add_to_memory)
        widgets = [build_hbox(self.summary, None, self.search, add_button), self.save_error, splitter, self.status]
        super().__init__(parent, f"{session.alignment.name} – Alignment", widgets)
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        keep_open_on_enter(self)
        self._autosave, self._realignment_owner = Autosave(shell, session, self), QObject(self)
        self._autosave.error_changed.connect(self.save_error.show_message)
        self._build_menus()
        self.table.doubleClicked.connect(lambda: self._run_command(self.edit_cell))
        self.queue.selectionModel().currentRowChanged.connect(lambda: self._show_queue_row())
        self.table.selectionModel().currentRowChanged.connect(lambda: self._select_queue_row())
        self.queue.item_activated.connect(lambda: self.table.setFocus())
        self.search.returnPressed.connect(lambda: self._run_command(self.find_next))
        self.resize(self.screen().availableSize() * 0.9)

    def start(self) -> None:
        """Open the editor at the least certain link, and finish an interrupted realignment."""
        self.open()
        self._refresh_queue()
        self.table.go_to_cell(self.queue.items[0] if self.queue.items else 0, TARGET, centre=True)
        self.table.setFocus()
        self._start_realignment()

    def confirm_link(self) -> None:
        """Mark the current link as reviewed, and go to the next one in the queue."""
        row, queue = self.table.row, self.queue.items
        position = queue.index(row) if row in queue else 0
        self.apply_correction(corrections.set_state(self.session.links, row, LinkState.REVIEWED))
        if queue := self.queue.items:
            self.table.go_to_cell(queue[position if position < len(queue) else 0], self.table.side, centre=True)

    def go_to_queued_link(self, step: int) -> None:
        row, queue = self.table.row, self.queue.items
        if not queue:
            raise CaesuraError("You have reviewed every link.")
        position = (queue.index(row) + step) % len(queue) if row in queue else 0
        self.table.go_to_cell(queue[position], self.table.side, centre=True)

    def toggle_state(self, state: LinkState) -> None:
        links, row = self.session.links, self.table.row
        new_state = LinkState.AUTOMATIC if links[row].state is state else state
        self.apply_correction(corrections.set_state(links, row, new_state))

    def mark_cell(self) -> None:
        """Mark the current cell, or link it with the marked cell of the other column."""
        table, marked = self.table, self.table.marked_cell
        if marked and marked[1] != table.side:
            rows = (marked[0], table.row) if marked[1] == SOURCE else (table.row, marked[0])
            keeps_order = not self.session.alignment.comparable
            self.apply_correction(corrections.link_cells(self.session.links, *rows, keeps_order))
        else:
            table.marked_cell = None if marked == (table.row, table.side) else (table.row, table.side)
            table.viewport().update()
            if table.marked_cell:
                self.status.setText("Cell marked. Press Space on its counterpart in the other column.")

    def edit_cell(self) -> None:
        links, row, side = self.session.links, self.table.row, self.table.side
        if not links[row].sides[side]:
            raise CaesuraError("This cell has no sentence to edit.")

        def save_cell(texts: Sequence[TaggedText], split_point: tuple[int, int] | None) -> None:
            self.apply_correction(corrections.edit_cell(links, row, side, texts, split_point))

        self._shell.tasks.cancel_task(self._realignment_owner)  # It would move the row meanwhile.
        languages = self.session.alignment.languages
        language = (languages.source, languages.target)[side]
        editor = CellEditor(self._shell.context, self, links[row].sides[side], language, save_cell)
        editor.rejected.connect(self._start_realignment)
        editor.open()

    def find_next(self) -> None:
        if query := self.search.text().strip():
            self.table.go_to_cell(*self.session.find_text(query, self.table.row, self.table.side), centre=True)
        (self.table if query else self.search).setFocus()

    def add_to_memory(self) -> None:
        def open_dialog() -> None:
            AddToMemoryDialog(self._shell, self, [self.session.alignment], self.table.setFocus).open()

        self._autosave.call_when_saved(open_dialog, lambda _: None)  # The banner shows the error.

    def propose_terms(self) -> None:
        def open_dialog() -> None:
            TermPairsDialog(self._shell, self, self.session.alignment).start()

        self._autosave.call_when_saved(open_dialog, lambda _: None)

    @override
    def reject(self) -> None:
        """Close once all corrections are saved. If they cannot be, ask first."""
        close = partial(self.done, Dialog.DialogCode.Rejected)

        def ask_to_close(error: Exception) -> None:
            forms.ask_confirmation(self, f"Your latest corrections would be lost. {error}", "Close anyway", close)

        self._shell.tasks.cancel_task(self._realignment_owner)  # It resumes when the alignment is opened again.
        self._autosave.call_when_saved(close, ask_to_close)

    def _build_menus(self) -> None:
        links, table = self.session.links, self.table

        def move_edges(start_offset: int, stop_offset: int) -> Callable[[], None]:
            return lambda: self.apply_correction(
                corrections.move_edges(links, table.row, table.side, start_offset, stop_offset)
            )

        alignment_commands: list[_Command] = [
            ("Add to the translation memory…", "Ctrl+M", self.add_to_memory),
            ("Propose term pairs…", "Ctrl+Shift+T", self.propose_terms),
            ("Close", "Ctrl+W", self.reject),
        ]
        link_commands: list[_Command] = [
            ("Confirm and go on", "Ctrl+Return; Ctrl+Enter", self.confirm_link),
            ("Confirm or unconfirm", "Ctrl+Shift+Return", partial(self.toggle_state, LinkState.REVIEWED)),
            ("Delete or restore", "Del", partial(self.toggle_state, LinkState.DELETED)),
            ("Edit or split the text…", "Return; Enter; F2", self.edit_cell),
            (
                "Merge with the next",
                "Ctrl+J",
                lambda: self.apply_correction(corrections.merge_with_next(links, table.row)),
            ),
            ("Split", "Ctrl+T", lambda: self.apply_correction(corrections.split_link(links, table.row, table.side))),
            ("Mark, or link with the marked cell", "Space", self.mark_cell),
            ("Shift to the next sentence", "Ctrl+Down", move_edges(1, 1)),
            ("Shift to the previous sentence", "Ctrl+Up", move_edges(-1, -1)),
            ("Add the next sentence", "Alt+Down", move_edges(0, 1)),
            ("Remove the last sentence", "Alt+Up", move_edges(0, -1)),
            ("Add the previous sentence", "Alt+Shift+Up", move_edges(-1, 0)),
            ("Remove the first sentence", "Alt+Shift+Down", move_edges(1, 0)),
            ("Undo", "Ctrl+Z", lambda: self._show_changes(self.session.undo())),
            ("Redo", "Ctrl+Y; Ctrl+Shift+Z", lambda: self._show_changes(self.session.redo())),
        ]
        go_commands: list[_Command] = [
            ("Next least certain link", "F8", partial(self.go_to_queued_link, 1)),
            ("Previous least certain link", "Shift+F8", partial(self.go_to_queued_link, -1)),
            ("Find", "Ctrl+F", lambda: self.search.setFocus(Qt.FocusReason.ShortcutFocusReason)),
            ("Find next", "F3", self.find_next),
        ]
        menu_bar = QMenuBar(self, nativeMenuBar=False)
        for title, commands in (("&Alignment", alignment_commands), ("&Link", link_commands), ("&Go", go_commands)):
            menu = menu_bar.addMenu(title)
            for label, keys, handler in commands:
                menu.addAction(action := QAction(label, self))
                action.setShortcuts(QKeySequence.listFromString(keys))
                action.triggered.connect(partial(self._run_command, handler))
                if commands is link_commands:  # The search field and the queue keep these keys.
                    action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
                    table.addAction(action)
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        if layout := self.layout():
            layout.setMenuBar(menu_bar)

    def _run_command(self, handler: Callable[[], object]) -> None:
        self.status.setText(_KEY_HINT)
        try:
            handler()
        except CaesuraError as error:
            self.status.setText(f"⚠ {error}")

    def apply_correction(self, correction: Correction) -> None:
        self.session.apply_correction(correction, self.table.row)
        self._show_changes(correction.row)

    def _show_changes(self, row: int) -> None:
        self.table.reload(row, self.table.side)
        self._refresh_queue()
        self._autosave.save()
        self._start_realignment()

    def _start_realignment(self) -> None:
        """Realign the stale links, in place of a realignment that started before the latest change."""
        tasks, session = self._shell.tasks, self.session
        tasks.cancel_task(self._realignment_owner)
        if window := find_stale_window(session.links):
            links, alignment = session.links[window.start : window.stop], session.alignment
            work = partial(realign_links, links, alignment.languages, alignment.comparable)
            tasks.run_task(self._realignment_owner, work, partial(self._on_realigned, window))

    def _on_realigned(self, window: range, links: list[BitextLink]) -> None:
        self._show_changes(self.session.apply_realignment(window, links, self.table.row))

    def _refresh_queue(self) -> None:
        links = self.session.links
        self.queue.show_items(self.session.list_review_queue(), -1)
        self._select_queue_row()
        reviewed_count = sum(link.state is LinkState.REVIEWED for link in links)
        uncertain_count = sum(links[row].is_uncertain for row in self.queue.items)
        self.summary.setText(
            f"{format_count(len(links), 'link')} · {reviewed_count:,} reviewed · {uncertain_count:,} uncertain"
        )

    def _select_queue_row(self) -> None:
        if self.table.row in self.queue.items:
            self.queue.selectRow(self.queue.items.index(self.table.row))
        else:
            self.queue.clearSelection()

    def _show_queue_row(self) -> None:
        if self.queue.hasFocus() and (row := self.queue.current) is not None and row != self.table.row:
            self.table.go_to_cell(row, self.table.side, centre=True)

    def _format_queue_row(self, row: int) -> tuple[str, str]:
        links = self.session.links
        link = links[min(row, len(links) - 1)]  # Qt may paint between a change and `_refresh_queue`.
        sentence = (link.sides[SOURCE] or link.sides[TARGET])[0]
        return f"{row + 1}: {sentence.text.plain[:80]}", format_confidence(link)
