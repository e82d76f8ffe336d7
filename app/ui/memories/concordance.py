"""The concordance pane: how words and phrases were translated before."""

from collections.abc import Callable
from functools import partial
from typing import override

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QGridLayout,
    QLineEdit,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from app.editing import commands
from app.memories.concordance import MAX_HITS, Concordancer
from app.memories.maintenance import describe_unit
from app.ui.core.shell import Shell
from app.ui.core.task_runner import WorkerRole
from app.ui.core.view_policy import DockId
from app.ui.editing.keys import get_chord
from app.ui.editing.text_box import TextBox
from app.ui.memories.cells import PADDING, Index, TaggedCell, TaggedCellDelegate, configure_table
from app.ui.memories.fields import build_hbox
from app.ui.widgets import richtext
from app.ui.widgets.empty_hint import EmptyHint
from app.ui.widgets.forms import make_button, make_label, to_tooltip
from app.ui.widgets.theme import get_text_font
from tm.errors import CaesuraError
from tm.records.event import ChangeCause, EventKind
from tm.records.memory import ConcordanceHit
from tm.records.segment import Origin, Side
from tm.text.languages import LanguagePair
from tm.text.tagged import EMPTY, TaggedText

_INITIAL_HINT = "Type words above and press Enter to search the project's translation memories."
_HIT_COUNT_LABELS = {0: "Nothing found", 1: "1 hit", MAX_HITS: f"The first {MAX_HITS} hits"}


class ConcordancePane(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.hits: list[ConcordanceHit] = []
        self._languages = LanguagePair("", "")
        self.query = QLineEdit(placeholderText='Words in any form, or "a phrase"')
        self.query.setAccessibleName("Words to look up")
        self.side = QComboBox()
        self.side.setAccessibleName("Side")
        self.side.addItems([f"In {side}s" for side in Side])
        self.side.activated.connect(lambda: shell.notifier.run_guarded(self.run_search))
        self.status = make_label(muted=True)
        self.table = QTableWidget(0, 3)
        self.table.setHorizontalHeaderLabels(["Source", "Target", "Memory"])
        self.table.setVerticalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.table.setAlternatingRowColors(True)
        configure_table(self.table, "Hits", (0, 1))
        self._empty_hint = EmptyHint(self.table, _INITIAL_HINT)
        self._delegate = TaggedCellDelegate(self.table, self._get_cell)
        for column in (0, 1):
            self.table.setItemDelegateForColumn(column, self._delegate)
        self.target_box = TextBox()
        self.target_box.setAccessibleName("The hit's target; select what to insert")
        self.target_box.setPlaceholderText("Select what to insert")
        self.target_box.setToolTip("Enter inserts a hit's target, or what you select of it here.")
        self._resize_timer = QTimer(self, singleShot=True)
        self._resize_timer.timeout.connect(self._resize_visible_rows)
        self._build_layout()
        self._pane = shell.docks.add_pane(self, DockId.CONCORDANCE)
        self._connect_signals()
        self._apply_preferences()

    def search_selection(self) -> None:
        """Search for the selection in the current row, or else focus the query field."""
        grid = self._shell.grid
        boxes = [(Side.TARGET, grid.target), (Side.SOURCE, grid.source)]
        boxes.sort(key=lambda entry: not entry[1].hasFocus())
        selections = [(side, " ".join(box.selected_text.plain.split())) for side, box in boxes]
        side, words = next((entry for entry in selections if entry[1]), (Side.SOURCE, ""))
        from_pane = self.isAncestorOf(self._shell.focusWidget())
        self._shell.docks.show_pane(self._pane)
        self.query.selectAll()
        if words and not from_pane:
            self.side.setCurrentIndex(list(Side).index(side))
            self.query.setText(words)
            self.run_search()

    def run_search(self) -> None:
        session, query = self._shell.context.session, self.query.text().strip()
        if not query or session.current is None:
            return
        side, languages = list(Side)[self.side.currentIndex()], session.current.languages
        detail = {"tool": "concordance", "side": side.value}
        session.record_event(EventKind.LOOKUP, inserted=TaggedText.of(query), detail=detail)
        self._show_hits([], "Searching…")
        self.table.setFocus()
        self._shell.tasks.call_service(
            WorkerRole.LOOKUP, Concordancer, Concordancer.search, languages, query, side,
            on_success=partial(self._on_hits_found, languages), topic=self, on_error=self._on_error,
        )  # fmt: skip

    def insert_selection(self) -> None:
        """Insert the selected text at the caret, without the other segment's tags."""
        words = (self.target_box.selected_text or self.target_box.text).plain
        if not words:
            raise CaesuraError("Choose a hit to insert.")
        target = self._shell.grid.target
        # Cause.TM would be logged as a new origin for the whole target.
        commands.insert_text(self._shell.context.session, *target.selection, TaggedText.of(words), ChangeCause.PASTE)
        target.setFocus()

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() is QEvent.Type.KeyPress):
            return False
        keys: dict[int, Callable[[], None]] = {Qt.Key.Key_Return: self.insert_selection}
        if watched is self.query:
            keys = {Qt.Key.Key_Return: self.run_search, Qt.Key.Key_Down: self.table.setFocus}
        if command := keys.get(get_chord(event)):
            self._shell.notifier.run_guarded(command)
        return command is not None

    def _build_layout(self) -> None:
        grid = QGridLayout(self)
        grid.setContentsMargins(8, 4, 8, 6)
        grid.addWidget(build_hbox(self.query, self.side, self.status), 0, 0)
        grid.addWidget(self.table, 1, 0)
        grid.addWidget(self.target_box, 1, 1)
        grid.addWidget(make_button("Insert", partial(self._shell.notifier.run_guarded, self.insert_selection)), 0, 1)
        grid.setColumnStretch(0, 4)
        grid.setColumnStretch(1, 1)
        self.target_box.setFrameShape(QFrame.Shape.StyledPanel)
        self.target_box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.table.setMinimumHeight(10 * self.fontMetrics().height())
        self.status.setMinimumWidth(self.fontMetrics().horizontalAdvance(_HIT_COUNT_LABELS[MAX_HITS]))
        self.setTabOrder(self.table, self.target_box)
        self.setFocusProxy(self.query)

    def _connect_signals(self) -> None:
        for widget in (self.query, self.table, self.target_box):
            widget.installEventFilter(self)
        self.table.currentCellChanged.connect(self._show_hit_target)
        self.table.doubleClicked.connect(lambda: self._shell.notifier.run_guarded(self.insert_selection))
        self.table.verticalScrollBar().valueChanged.connect(lambda: self._resize_timer.start())
        self.table.verticalScrollBar().rangeChanged.connect(lambda: self._resize_timer.start())
        self.table.horizontalHeader().sectionResized.connect(lambda: self._resize_timer.start())
        self._shell.context.project_closed.connect(self.query.clear)
        for signal in (self._shell.context.project_closed, self._shell.context.resources_changed):
            signal.connect(lambda: self._show_hits([], ""))
        self._shell.context.preferences_changed.connect(self._apply_preferences)

    def _apply_preferences(self) -> None:
        font = get_text_font(self._shell.context.preferences)
        self._delegate.set_font(font)
        richtext.configure_document(self.target_box.document(), font).setDocumentMargin(PADDING)
        self._resize_timer.start()

    def _on_hits_found(self, languages: LanguagePair, hits: list[ConcordanceHit]) -> None:
        self._languages = languages
        self._show_hits(hits, _HIT_COUNT_LABELS.get(len(hits), f"{len(hits)} hits"))
        self._empty_hint.setText("No unit in the project's translation memories contains these words.")
        if not hits and self.table.hasFocus():
            self.query.setFocus()

    def _on_error(self, error: Exception) -> None:
        self._show_hits([], "")
        self._shell.notifier.show_warning(error)

    def _show_hits(self, hits: list[ConcordanceHit], status: str) -> None:
        self.table.setRowCount(0)
        self.hits = hits
        self.status.setText(status)
        self._empty_hint.setText("" if status else _INITIAL_HINT)
        self.table.setRowCount(len(hits))
        for row, hit in enumerate(hits):
            label = "MT · " if hit.unit.raw_mt else "Aligned · " if hit.unit.origin is Origin.ALIGNED else ""
            origin = label + hit.memory.name
            items = [QTableWidgetItem(text) for text in (hit.source.plain, hit.target.plain, origin)]
            items[-1].setToolTip(to_tooltip("\n".join([origin, *describe_unit(hit.unit)])))
            for column, item in enumerate(items):
                self.table.setItem(row, column, item)
        self.table.setCurrentCell(0, 1)
        self._show_hit_target(self.table.currentRow())
        self._resize_visible_rows()

    def _show_hit_target(self, row: int) -> None:
        target = self.hits[row].target if 0 <= row < len(self.hits) else EMPTY
        self.target_box.show_text(target, self._languages.target)

    def _get_cell(self, index: Index) -> TaggedCell:
        hit = self.hits[index.row()]
        if index.column():
            return TaggedCell(hit.target, self._languages.target, hit.target_spans)
        return TaggedCell(hit.source, self._languages.source, hit.source_spans)

    def _resize_visible_rows(self) -> None:
        """Resize only the visible rows; measuring all hits would delay the next keystroke."""
        table, row = self.table, max(self.table.rowAt(0), 0)
        while row < len(self.hits) and table.rowViewportPosition(row) < table.viewport().height():
            table.resizeRowToContents(row)
            row += 1
