"""Table cells that show tagged text with highlighted search matches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import override

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QAbstractTextDocumentLayout, QFont, QPainter, QTextDocument
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from app.ui.widgets import richtext
from app.ui.widgets.theme import get_colours
from tm.text.tagged import TaggedText

type Index = QModelIndex | QPersistentModelIndex

PADDING = 5

_MAX_CELL_LENGTH = 1500  # Characters laid out in a cell.
_CONTEXT_LENGTH = 40  # Characters shown before a highlight that would otherwise be clipped.


@dataclass(frozen=True, slots=True)
class TaggedCell:
    text: TaggedText
    language: str
    highlights: Sequence[tuple[int, int]] = ()


class TaggedCellDelegate(QStyledItemDelegate):
    """Paints the cells from `get_cell`. Skips to a first highlight past `visible_length`."""

    def __init__(
        self, table: QTableView, get_cell: Callable[[Index], TaggedCell | None], visible_length: int = _MAX_CELL_LENGTH
    ) -> None:
        super().__init__(table)
        self._table, self._get_cell, self._visible_length = table, get_cell, visible_length
        self._document = richtext.configure_document(QTextDocument(self), table.font())

    def set_font(self, font: QFont) -> None:
        self._document.setDefaultFont(font)

    @override
    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.text = ""  # The model's plain text is for screen readers and copying.

    @override
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        box = option.rect.adjusted(PADDING, PADDING, -PADDING, 0)
        document = self._lay_out_cell(index)
        box.translate(0, max((box.height() - round(document.size().height())) // 2, 0))
        context = QAbstractTextDocumentLayout.PaintContext()
        context.palette, context.clip = option.palette, QRectF(0, 0, box.width(), box.height())
        painter.save()
        painter.translate(box.topLeft())
        painter.setClipRect(context.clip, Qt.ClipOperation.IntersectClip)
        document.documentLayout().draw(painter, context)
        painter.restore()

    @override
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._lay_out_cell(index).size().toSize() + QSize(2 * PADDING, PADDING)

    def _lay_out_cell(self, index: Index) -> QTextDocument:
        cell = self._get_cell(index) or TaggedCell(TaggedText(), "")
        cursor = richtext.clear_document(self._document, cell.language)
        offset = 0
        if cell.highlights and cell.highlights[0][1] > self._visible_length:
            offset = max(cell.highlights[0][0] - _CONTEXT_LENGTH, 0)
        limit = offset + _MAX_CELL_LENGTH
        richtext.write_text(cursor, TaggedText.of("…" * bool(offset)))
        highlight_format = richtext.make_format(background=get_colours().highlight, bold=True)
        for start, end in cell.highlights:
            if start < limit:
                richtext.write_text(cursor, cell.text[offset:start])
                richtext.write_text(cursor, cell.text[start:end], highlight_format)
                offset = end
        richtext.write_text(cursor, cell.text[offset:limit])
        richtext.write_text(cursor, TaggedText.of("…" * (len(cell.text) > max(limit, offset))))
        self._document.setTextWidth(self._table.columnWidth(index.column()) - 2 * PADDING - 1)
        return self._document


def configure_table(table: QTableView, name: str, stretch_columns: Sequence[int]) -> None:
    """Configure `table` as a read-only, single-selection list. Its model must be set."""
    table.setAccessibleName(name)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
    table.setTabKeyNavigation(False)
    table.setShowGrid(False)
    table.verticalHeader().hide()
    header = table.horizontalHeader()
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeading | Qt.AlignmentFlag.AlignVCenter)
    header.setSectionsClickable(False)
    # Otherwise the header queries the model for every selected row on each paint.
    header.setSelectionModel(QItemSelectionModel(table.model(), header))
    for column in stretch_columns:
        header.setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
