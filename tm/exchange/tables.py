"""CSV output that a spreadsheet shows as text and a program reads back exactly.

The output equals that of `csv.writer`. Cells are formatted by column, once for each distinct value, because a log's
tables have millions of cells with few distinct values.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched, chain, groupby
from pathlib import Path
from types import NoneType
from typing import Any

from tm.exchange.dictionary_columns import DictionaryColumn
from tm.outputs import write_output

type CellConverter = Callable[[Any], object]

_ESCAPED_PREFIXES = frozenset("=+-@\t\r\n'")
_BLOCK_ROW_COUNT = 2048


def escape_cell(cell: object) -> object:
    """Prefix an apostrophe to text that could start a formula or starts with an apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and cell[:1] in _ESCAPED_PREFIXES else cell


def unescape_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:2] in _ESCAPED_PREFIXES else cell


def write_table(
    path: Path,
    header: Sequence[str],
    rows: Iterable[Iterable[object]],
    *,
    delimiter: str = ",",
    encoding: str = "utf-8",
    convert: CellConverter | None = None,
) -> None:
    """Write a CSV file, with None as an empty cell. Excel needs `utf-8-sig` to detect UTF-8.

    `convert` maps a cell to the value to write. It must return integers and strings unchanged.
    """
    formatter = _Formatter(delimiter, convert)
    blocks = (*batched(group, _BLOCK_ROW_COUNT, strict=False) for _, group in groupby(map(tuple, rows), len))
    _write_texts(path, map(formatter.format_rows, chain([[header]], blocks)), encoding)


def write_columns(
    path: Path,
    header: Sequence[str],
    blocks: Iterable[Iterable[Sequence[object]]],
    *,
    delimiter: str = ",",
    convert: CellConverter | None = None,
) -> None:
    """Like `write_table`, for `blocks` of rows. Each block is its columns, which have equal lengths."""
    formatter = _Formatter(delimiter, convert)
    _write_texts(path, chain([formatter.format_rows([header])], (*formatter.iter_texts(block) for block in blocks)))


def _write_texts(path: Path, texts: Iterable[str], encoding: str = "utf-8") -> None:
    with write_output(path) as temporary_path, temporary_path.open("w", encoding=encoding, newline="") as file:
        file.writelines(texts)


class _Formatter:
    def __init__(self, delimiter: str, convert: CellConverter | None) -> None:
        self._delimiter, self._convert = delimiter, convert
        self._find_special_character = re.compile(f'[{re.escape(delimiter)}"\r\n]').search

    def format_rows(self, rows: Sequence[Sequence[object]]) -> str:
        """Return the lines of `rows`, which have equal lengths."""
        if not rows[0]:
            return "\r\n" * len(rows)
        return self._join_lines(map(self._format_column, zip(*rows, strict=True)))

    def iter_texts(self, columns: Iterable[Sequence[object]]) -> Iterator[str]:
        """Yield the lines of `columns` in batches. Adjacent columns with the same indexes are joined beforehand."""
        sources: list[tuple[Sequence[Any], list[str] | None]] = []  # Cells, or indexes into formatted fields.
        for _, group in groupby(columns, lambda c: id(c.indexes) if isinstance(c, DictionaryColumn) else None):
            members = list(group)
            if encoded := [column for column in members if isinstance(column, DictionaryColumn)]:
                fields = self._join_fields(self._format_column(column.values) for column in encoded)
                sources.append((encoded[0].indexes, list(fields)))
            else:
                sources += ((column, None) for column in members)
        for start in range(0, max((len(cells) for cells, _ in sources), default=0), _BLOCK_ROW_COUNT):
            blocks = ((cells[start : start + _BLOCK_ROW_COUNT], fields) for cells, fields in sources)
            yield self._join_lines(
                self._format_column(cells) if fields is None else map(fields.__getitem__, cells)
                for cells, fields in blocks
            )

    def _join_fields(self, columns: Iterable[Iterable[str]]) -> Iterator[str]:
        return map(self._delimiter.join, zip(*columns, strict=True))

    def _join_lines(self, columns: Iterable[Iterable[str]]) -> str:
        """A row of one empty field is quoted, since readers skip a blank line."""
        return "\r\n".join([line or '""' for line in self._join_fields(columns)]) + "\r\n"

    def _format_column(self, cells: Sequence[object]) -> Iterable[str]:
        types = set(map(type, cells))
        if types == {int}:
            return map(str, cells)
        if all(kind in (int, NoneType) or issubclass(kind, str) for kind in types):
            return map({cell: self._format_cell(cell) for cell in set(cells)}.__getitem__, cells)
        # Equal values can be written differently: True, 1 and 1.0, or 0.0 and -0.0.
        keys = list(map(id, cells))
        distinct = dict(zip(keys, cells, strict=True))
        fields = dict(zip(distinct, map(self._format_cell, distinct.values()), strict=True))
        return map(fields.__getitem__, keys)

    def _format_cell(self, cell: object) -> str:
        if self._convert and not isinstance(cell, str):
            cell = self._convert(cell)
        text = "" if cell is None else str(escape_cell(cell))
        return '"' + text.replace('"', '""') + '"' if self._find_special_character(text) else text
