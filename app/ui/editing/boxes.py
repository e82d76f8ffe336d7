"""The source and target boxes of the current row. The target box logs input events."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import override

from PySide6.QtCore import QEvent, QRect, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QFontMetrics,
    QGuiApplication,
    QInputMethodEvent,
    QKeyEvent,
    QMouseEvent,
    QMoveEvent,
    QPainter,
    QPaintEvent,
    QTextCursor,
)
from PySide6.QtWidgets import QWidget

from app.editing.session import EditSession
from app.recording.clock import EventTime
from app.ui.editing.formatted_box import FormattedBox
from app.ui.editing.ghost_label import GhostLabel
from app.ui.editing.keys import get_chord, get_key_flags, get_key_name, parse_chords
from app.ui.widgets.theme import get_colours
from tm.records.event import ChangeCause, EventKind
from tm.records.project import READ_ONLY_MESSAGE
from tm.text.edits import Edit
from tm.text.languages import is_right_to_left
from tm.text.tagged import TaggedText

_Key = Qt.Key
_PAGE_KEY_STEPS = {_Key.Key_PageUp.value: -10, _Key.Key_PageDown.value: 10}
_ARROW_KEY_STEPS = {
    _Key.Key_Up.value: (-1, QTextCursor.MoveOperation.Up),
    _Key.Key_Down.value: (1, QTextCursor.MoveOperation.Down),
}
_BOUNDARY_PREDICATES = {
    parse_chords("Ctrl+Home")[0]: QTextCursor.atStart,
    parse_chords("Ctrl+End")[0]: QTextCursor.atEnd,
}
_COMPOSING_MESSAGE = "Finish the input method's text first."
# An input method may send several events for one key, a few milliseconds apart.
_SAME_KEY_MS = 25


class RowBox(FormattedBox):
    """Shortcuts override the box's own keys. Up and Down at its edge move to another row."""

    step_requested = Signal(int)  # The signed row offset.

    def __init__(self, parent: QWidget, name: str) -> None:
        super().__init__(parent)
        self.shortcuts: Mapping[int, Callable[[], None]] = {}
        self.composing = False
        self.setAccessibleName(name)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @override
    def event(self, event: QEvent) -> bool:
        # Overridden shortcuts arrive as key presses, with the timestamps that the log needs.
        if (
            isinstance(event, QKeyEvent)
            and event.type() is QEvent.Type.ShortcutOverride
            and get_chord(event) in self.shortcuts
        ):
            event.accept()
            return True
        return super().event(event)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if command := self.get_key_command(event):
            command()
        else:
            super().keyPressEvent(event)

    def handle_row_click(self, offset: int, timestamp: int) -> None:
        """Handle a click made on the row before the box was moved there."""
        self.setFocus()
        self.set_selection(offset, offset)

    def get_key_command(self, event: QKeyEvent) -> Callable[[], object] | None:
        """Return the non-editing command for `event`, or None. Composition blocks shortcuts."""
        key_chord = get_chord(event)
        if self.composing:
            return partial(self.edit_rejected.emit, _COMPOSING_MESSAGE) if key_chord in self.shortcuts else None
        if (is_at_boundary := _BOUNDARY_PREDICATES.get(key_chord)) and not is_at_boundary(self.textCursor()):
            # Move to the boundary of this text first, and only then to that of the project.
            return None
        if key_chord in self.shortcuts:
            return self.shortcuts[key_chord]
        row_offset, move = _ARROW_KEY_STEPS.get(key_chord, (_PAGE_KEY_STEPS.get(key_chord, 0), None))
        if row_offset and (move is None or not self.textCursor().movePosition(move)):
            return lambda: self.step_requested.emit(row_offset)
        return None


class TargetBox(RowBox):
    input_handled = Signal()  # After each key, click or composition.
    tab_pressed = Signal()
    completion_dismissed = Signal()
    escape_pressed = Signal()  # Esc, with no completion to dismiss.
    enter_pressed = Signal()  # Enter, if unbound. It inserts no line break.

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Target")
        self.session: EditSession | None = None
        self._ghost_text = ""
        self._ghost_label = GhostLabel(parent)
        self._pending_text = ""  # Text that is on the screen but not yet reported.
        self._logged_caret = (0, 0)
        self._last_press_timestamp = 0
        self._unlogged_key: QKeyEvent | None = None  # Set only during `keyPressEvent`.
        self._composition_end: EventTime | None = None  # Cleared by the next input event.
        self.setTabChangesFocus(False)
        self.edited.connect(self._mark_caret_logged)

    @property
    def ghost_text(self) -> str:
        """The inline completion, which is painted but is not part of the text."""
        return self._ghost_text

    @ghost_text.setter
    def ghost_text(self, text: str) -> None:
        if text != self._ghost_text:
            self._ghost_text = text
            self._update_ghost_label()
            self.viewport().update()

    def commit_composition(self) -> None:
        """End the composition. The input method decides whether its preedit text is kept."""
        if self.composing:
            QGuiApplication.inputMethod().commit()

    @override
    def show_text(self, text: TaggedText, language: str, caret: int = 0) -> None:
        if self.composing:  # Preedit text must not survive the replacement of the text.
            QGuiApplication.inputMethod().reset()
            self.inputMethodEvent(QInputMethodEvent())
        self.ghost_text = ""
        super().show_text(text, language, caret)
        self._mark_caret_logged()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        # On Wayland, Qt auto-repeats a held key with the timestamp of its first press.
        is_stale = event.isAutoRepeat() and event.timestamp() == self._last_press_timestamp
        self._last_press_timestamp = event.timestamp()
        with self._begin_event(0 if is_stale else event.timestamp()):
            self._unlogged_key = event
            # A character is logged after its paint, because logging wakes the journal thread.
            if not (event.text() and event.text().isprintable()):
                self._log_key_down()
            try:
                command = self.get_key_command(event)
                if command is None:
                    self._handle_edit_key(event)
            finally:
                self._log_key_down()
            if command is None:
                self._log_caret()
        if command:
            command()  # Outside the event scope, since it may open a dialog.
        else:
            self.input_handled.emit()

    @override
    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            with self._begin_event(event.timestamp()):
                self._record_event(EventKind.KEY_UP, key=get_key_name(event), flags=get_key_flags(event))
        super().keyReleaseEvent(event)

    @override
    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        preedit = "" if self.isReadOnly() else event.preeditString()
        with self._begin_event(0):
            super().inputMethodEvent(event)
            if preedit or self.composing:
                self._record_event(EventKind.PREEDIT, offset=self.caret, inserted=TaggedText.of(preedit))
            if self.session and not preedit:
                self._composition_end = self.session.recorder.event_time
        self.composing = bool(preedit)
        if self.session:
            self.session.is_composing = self.composing
        self.input_handled.emit()

    @override
    def handle_row_click(self, offset: int, timestamp: int) -> None:
        super().handle_row_click(offset, timestamp)
        with self._begin_event(timestamp):
            self._record_event(EventKind.CLICK, offset=offset)
            self._log_caret()

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        with self._begin_event(event.timestamp()):
            self.commit_composition()  # Until then, the text under the pointer has no offsets.
            self._record_event(EventKind.CLICK, offset=self.get_offset_at(event.position().toPoint()))
        super().mousePressEvent(event)

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        with self._begin_event(event.timestamp()):
            super().mouseReleaseEvent(event)
            self._log_caret()
        self.input_handled.emit()

    @override
    def focusNextPrevChild(self, forwards: bool) -> bool:
        # Tab accepts the completion.
        return False if forwards else super().focusNextPrevChild(forwards)

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        is_followed = self._ghost_text.startswith(self._pending_text) and self._ghost_text != self._pending_text
        if is_followed and self._ghost_label.isHidden():
            self._paint_ghost_text(self._ghost_text.removeprefix(self._pending_text))

    @override
    def _emit_edit(self, cause: ChangeCause, start: int | None = None, caret: int | None = None) -> Edit | None:
        self._log_key_down()  # A key precedes its edit in the log.
        return super()._emit_edit(cause, start, caret)

    def _log_key_down(self) -> None:
        event, self._unlogged_key = self._unlogged_key, None
        if event is not None:
            self._record_event(EventKind.KEY_DOWN, key=get_key_name(event), flags=get_key_flags(event))

    @override
    def moveEvent(self, event: QMoveEvent) -> None:
        super().moveEvent(event)
        self._update_ghost_label()

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() is not Qt.FocusReason.PopupFocusReason:
            self.completion_dismissed.emit()

    def _handle_edit_key(self, event: QKeyEvent) -> None:
        key_chord, printable = get_chord(event), event.text().isprintable() and event.text()
        if key_chord == _Key.Key_Tab:
            self.tab_pressed.emit()
        elif key_chord == _Key.Key_Escape:
            if not self._ghost_text:
                self.escape_pressed.emit()
            self.completion_dismissed.emit()
        elif key_chord == _Key.Key_Return and not self.composing:
            self.enter_pressed.emit()
        elif printable and self.isReadOnly():
            is_imported = self.session is not None and self.session.is_read_only
            self.edit_rejected.emit(READ_ONLY_MESSAGE if is_imported else "This segment is locked.")
        else:
            self._pending_text = event.text()
            FormattedBox.keyPressEvent(self, event)
            self._pending_text = ""

    def _update_ghost_label(self) -> None:
        """Show the label, unless the grey text fits in the line after the end of the text."""
        if not self._ghost_text:
            self._ghost_label.hide()
            return
        font, caret, view = self.document().defaultFont(), self.cursorRect(), self.viewport()
        is_rtl, cursor = is_right_to_left(self.language), self.textCursor()
        free_width = caret.x() if is_rtl else view.width() - caret.x() - 1
        is_inline = cursor.atEnd() and not cursor.hasSelection() and "\n" not in self._ghost_text
        is_inline = is_inline and self._is_caret_at_line_end(is_rtl)
        if is_inline and QFontMetrics(font).horizontalAdvance(self._ghost_text) <= free_width:
            self._ghost_label.hide()
        else:
            caret.translate(self.pos() + view.pos())
            self._ghost_label.show_text(self._ghost_text.replace("\n", "↵"), font, caret, self.geometry(), is_rtl)

    def _is_caret_at_line_end(self, is_rtl: bool) -> bool:
        """Return whether no text is painted beyond the caret, as it is after a word of the opposite direction."""
        cursor = self.textCursor()
        line = cursor.block().layout().lineForTextPosition(cursor.positionInBlock())
        if not line.isValid():
            return True
        text_rect, caret_x = line.naturalTextRect(), self.cursorRect().x()
        return caret_x <= text_rect.left() + 2 if is_rtl else caret_x >= text_rect.right() - 2

    def _paint_ghost_text(self, text: str) -> None:
        font, caret = self.document().defaultFont(), self.cursorRect()
        width = QFontMetrics(font).horizontalAdvance(text)
        is_rtl = is_right_to_left(self.language)
        left = caret.x() - width if is_rtl else caret.x() + 1
        box = QRect(left, caret.y(), width, caret.height())
        with QPainter(self.viewport()) as painter:
            painter.setFont(font)
            painter.setLayoutDirection(Qt.LayoutDirection.RightToLeft if is_rtl else Qt.LayoutDirection.LeftToRight)
            painter.setPen(QColor(get_colours().muted))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)

    def _begin_event(self, timestamp: int) -> AbstractContextManager[None]:
        """Return a recorder scope. The several IME events of one Korean key share a timestamp."""
        if self.session is None:
            return nullcontext()
        recorder, composition_end, self._composition_end = (self.session.recorder, self._composition_end, None)
        if composition_end and not timestamp and 0 <= recorder.event_time.time - composition_end.time <= _SAME_KEY_MS:
            return recorder.use_time(composition_end)
        return recorder.use_input_timestamp(timestamp)

    def _record_event(self, kind: EventKind, **fields: object) -> None:
        if self.session:
            self.session.record_event(kind, **fields)

    def _mark_caret_logged(self) -> None:
        """Mark the caret position as logged. An edit or a new text already implies it."""
        self._logged_caret = self.textCursor().anchor(), self.textCursor().position()

    def _log_caret(self) -> None:
        previous_caret = self._logged_caret
        self._mark_caret_logged()
        if self._logged_caret != previous_caret:
            (start, end), caret = self.selection, self.caret
            self._record_event(EventKind.CARET, offset=caret, anchor=start if caret == end else end)
