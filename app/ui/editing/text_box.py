"""A tagged text box with selection, copying and highlights. Offsets are in code points."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import override

from PySide6.QtCore import QEvent, QMimeData, QPoint, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QWheelEvent,
)
from PySide6.QtWidgets import QFrame, QMenu, QTextEdit, QToolTip, QWidget

from app.ui.widgets import richtext
from app.ui.widgets.forms import to_tooltip
from app.ui.widgets.theme import get_colours
from tm.text.tagged import EMPTY, TaggedText

MIME_TYPE = "application/x-caesura-text"


class HighlightKind(Enum):
    TERM = auto()
    SEARCH_MATCH = auto()
    NOTE = auto()
    ERROR = auto()
    WARNING = auto()
    SPELLING = auto()
    LOW_CONFIDENCE = auto()
    PATCH = auto()
    UNPATCHED = auto()
    SYNTAX = auto()


@dataclass(frozen=True, slots=True)
class Highlight:
    start: int
    end: int
    kind: HighlightKind
    tooltip: str = ""


class TextBox(QTextEdit):
    menu_opening = Signal(object, int)  # A context menu to add to, and the offset it is for.

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.text = EMPTY
        self.language = ""
        self._layers: dict[str, list[tuple[QTextEdit.ExtraSelection, Highlight]]] = {}
        richtext.configure_document(self.document(), self.font())
        self.setAcceptRichText(False)
        self.setTabChangesFocus(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.set_editable(False)

    def set_editable(self, editable: bool) -> None:
        flag = Qt.TextInteractionFlag
        selectable = flag.TextSelectableByMouse | flag.TextSelectableByKeyboard
        self.setReadOnly(not editable)
        self.setTextInteractionFlags(flag.TextEditorInteraction if editable else selectable)

    def show_text(self, text: TaggedText, language: str, caret: int = 0) -> None:
        self.text, self.language = text, language
        self._layers.clear()
        self.setExtraSelections([])
        richtext.set_pill_rasterisation(self.document(), len(text.codes), self.devicePixelRatioF())
        richtext.write_text(richtext.clear_document(self.document(), language), text)
        richtext.enable_glyph_cache(self.document())
        self.set_selection(caret, caret)

    @property
    def caret(self) -> int:
        return self._to_offset(self.textCursor().position())

    @property
    def selection(self) -> tuple[int, int]:
        """Start and end; both are the caret when nothing is selected."""
        cursor = self.textCursor()
        start = self._to_offset(cursor.selectionStart())
        return start, self._to_offset(cursor.selectionEnd()) if cursor.hasSelection() else start

    @property
    def selected_text(self) -> TaggedText:
        return self.text[slice(*self.selection)]

    def set_selection(self, anchor: int, caret: int) -> None:
        self.setTextCursor(self._create_cursor(anchor, caret))

    def get_offset_at(self, point: QPoint) -> int:
        return self._to_offset(self.cursorForPosition(point).position())

    def set_highlights(self, layer: str, highlights: Sequence[Highlight]) -> None:
        """Replace the highlights of `layer`. They track edits until `show_text` clears them."""
        if not highlights and not self._layers.get(layer):
            return
        self._layers[layer] = []
        for highlight in highlights:
            selection = QTextEdit.ExtraSelection()
            selection.cursor, selection.format = (
                self._create_cursor(highlight.start, highlight.end),
                build_highlight_format(highlight.kind),
            )
            self._layers[layer].append((selection, highlight))
        self._show_highlights()

    def restyle_highlights(self) -> None:
        """Give every highlight the colours of the current theme."""
        for selection, highlight in [*entries for entries in self._layers.values()]:
            selection.format = build_highlight_format(highlight.kind)
        self._show_highlights()

    def _show_highlights(self) -> None:
        self.setExtraSelections(
            [selection for layer_entries in self._layers.values() for selection, _ in layer_entries]
        )

    @override
    def createMimeDataFromSelection(self) -> QMimeData:
        data, packed = QMimeData(), self.selected_text.pack()
        data.setText(self.selected_text.plain)
        if isinstance(packed, bytes):
            data.setData(MIME_TYPE, packed)
        return data

    @override
    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        by_mouse = event.reason() is QContextMenuEvent.Reason.Mouse
        self.menu_opening.emit(menu, self.get_offset_at(event.pos()) if by_mouse else self.caret)
        menu.addSeparator()
        editable, has_selection = not self.isReadOnly(), bool(self.selected_text)
        menu.addAction("Cut", self.cut).setEnabled(editable and has_selection)
        menu.addAction("Copy", self.copy).setEnabled(has_selection)
        menu.addAction("Paste", self.paste).setEnabled(editable)
        menu.addAction("Select all", self.selectAll)
        menu.popup(event.globalPos())

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.verticalScrollBarPolicy() is Qt.ScrollBarPolicy.ScrollBarAlwaysOff:
            event.ignore()  # The grid scrolls instead.
        else:
            super().wheelEvent(event)

    @override
    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() is QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), to_tooltip(self._get_tooltip(event.pos())), self)
            return True
        return super().viewportEvent(event)

    def _get_tooltip(self, point: QPoint) -> str:
        position = self.cursorForPosition(point).position()
        lines = [
            highlight.tooltip
            for layer_entries in self._layers.values()
            for selection, highlight in layer_entries
            if highlight.tooltip and selection.cursor.selectionStart() <= position <= selection.cursor.selectionEnd()
        ]
        if code := richtext.get_code(self.document().documentLayout().formatAt(point)):
            lines.append(" ".join(filter(None, (f"Tag {code.id}", code.label, code.data[:200]))))
        return "\n".join(lines)

    def _to_offset(self, position: int) -> int:
        return richtext.utf16_to_offset(self.document().toRawText(), position)

    def _create_cursor(self, anchor: int, caret: int) -> QTextCursor:
        return create_span_cursor(self.document(), anchor, caret)


def create_span_cursor(document: QTextDocument, anchor: int, caret: int) -> QTextCursor:
    raw, cursor = document.toRawText(), QTextCursor(document)
    cursor.setPosition(richtext.count_utf16_units(raw[:anchor]))
    cursor.setPosition(richtext.count_utf16_units(raw[:caret]), QTextCursor.MoveMode.KeepAnchor)
    return cursor


def build_highlight_format(kind: HighlightKind) -> QTextCharFormat:
    theme, style = get_colours(), QTextCharFormat.UnderlineStyle
    background, underline, colour = {
        HighlightKind.TERM: (theme.highlight, style.SingleUnderline, theme.warning),
        HighlightKind.SEARCH_MATCH: (theme.highlight, style.NoUnderline, theme.text),
        HighlightKind.NOTE: ("", style.DashUnderline, theme.accent),
        HighlightKind.ERROR: (theme.removed, style.WaveUnderline, theme.error),
        HighlightKind.WARNING: ("", style.DashUnderline, theme.warning),
        HighlightKind.SPELLING: ("", style.WaveUnderline, theme.error),
        HighlightKind.PATCH: (theme.added, style.SingleUnderline, theme.success),
        HighlightKind.UNPATCHED: (theme.highlight, style.DashDotLine, theme.warning),
        HighlightKind.SYNTAX: (theme.pill, style.DotLine, theme.accent),
        HighlightKind.LOW_CONFIDENCE: ("", style.DotLine, theme.mt),
    }[kind]
    format = richtext.make_format(background=background)
    format.setUnderlineStyle(underline)
    format.setUnderlineColor(QColor(colour))
    return format
