"""Cell positions in the tables of Word, PowerPoint and OpenDocument files."""

from collections.abc import Callable, Iterator

from app.formats.structure import CellPosition
from tm.exchange.xml import Element


class CellLocator:
    """Numbers the tables of one part. `tags` are the table, row and cell element names."""

    def __init__(
        self, part_name: str, tags: tuple[str, str, str], iter_columns: Callable[[Element], Iterator[CellColumns]]
    ) -> None:
        self._part_name, self._iter_columns = part_name, iter_columns
        self._table_tag, self._row_tag, self._cell_tag = tags
        self._positions: dict[Element, CellPosition] = {}
        self._tables: set[Element] = set()

    def locate_cells(self, paragraph: Element) -> tuple[CellPosition, ...]:
        """Return the positions of the cells that enclose `paragraph`, outermost first."""
        cells = list(paragraph.iterancestors(self._cell_tag))[::-1]
        for cell in cells:
            if cell not in self._positions:
                self._index_table(next(cell.iterancestors(self._table_tag), cell))
        return tuple(self._positions[cell] for cell in cells if cell in self._positions)

    def _index_table(self, table: Element) -> None:
        if table in self._tables:
            return
        self._tables.add(table)
        name = f"{self._part_name}#{len(self._tables)}"
        for row_index, row in enumerate(iter_owned(table, self._row_tag)):
            for cell, column, column_span in self._iter_columns(row):
                self._positions[cell] = CellPosition(name, row_index, column, column_span)


type CellColumns = tuple[Element, int, int]  # A cell, its first column and its column span.


def iter_owned(parent: Element, *tags: str) -> Iterator[Element]:
    """Yield the descendants of `parent` with one of `tags`, except those inside another match."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif len(child):
            yield from iter_owned(child, *tags)
