"""The structure of HTML and Markdown text, from the sequence of block tags around it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from app.formats.monolingual.list_markers import BULLET, format_number
from app.formats.structure import MAX_COLUMN_SPAN, MAX_LEVEL, PARAGRAPH, BlockKind, CellPosition, Structure, parse_count
from tm.limits import MAX_NESTING_DEPTH

_KINDS = {
    "blockquote": BlockKind.QUOTE, "pre": BlockKind.CODE, "caption": BlockKind.CAPTION, "title": BlockKind.LABEL,
    "figcaption": BlockKind.CAPTION, "header": BlockKind.HEADER, "footer": BlockKind.FOOTER, "button": BlockKind.LABEL,
    "label": BlockKind.LABEL, "option": BlockKind.LABEL,
}  # fmt: skip
_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
_TRACKED_TAGS = frozenset({*_KINDS, *_HEADING_LEVELS, "ul", "ol", "li", "table", "tr", "td", "th"})
# The parents of the tags whose end tag is optional. Such a start tag closes the parent's open children.
_PARENTS = {"li": ("ul", "ol"), "tr": ("table",), "td": ("tr",), "th": ("tr",)}


@dataclass(slots=True)
class _OpenElement:
    tag: str
    structure: Structure
    name: str = ""  # A table's identifier, or an ordered list's number style.
    index: int = 0  # A list's next item number, or a table's row count.
    column: int = 0  # A table's next column.
    row_span_ends: dict[int, int] = field(default_factory=dict)  # A table's first free row, by column.


class BlockTracker:
    """Receives block tags in document order. `prefix` makes its table identifiers unique."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix, self._table_count = prefix, 0
        self._stack = [_OpenElement("", PARAGRAPH)]

    def take_structure(self) -> Structure:
        """Return the structure of the next paragraph. Only a list item's first has the marker."""
        element = self._stack[-1]
        structure = element.structure
        if structure.name:
            element.structure = replace(structure, name="")
        return structure

    def get_cells(self) -> tuple[CellPosition, ...]:
        return self._stack[-1].structure.cells

    def open_tag(self, tag: str, attributes: Mapping[str, object]) -> None:
        if tag not in _TRACKED_TAGS:
            return
        if depth := self._find_depth(*_PARENTS.get(tag, ())):
            del self._stack[depth + 1 :]
        if len(self._stack) > MAX_NESTING_DEPTH:
            return
        parent = self._stack[-1]
        element = _OpenElement(tag, replace(parent.structure, name=""))
        if tag in _HEADING_LEVELS:
            element.structure = Structure(BlockKind.HEADING, _HEADING_LEVELS[tag], cells=self.get_cells())
        elif tag in _KINDS:
            element.structure = Structure(_KINDS[tag], cells=self.get_cells())
        elif tag == "ol":
            element.name, element.index = str(attributes.get("type", "")), parse_count(str(attributes.get("start")), 1)
        elif tag == "li":
            marker = f"{format_number(parent.index, parent.name)}." if parent.tag == "ol" else BULLET
            parent.index += 1
            level = min(1 + sum(outer.tag == "li" for outer in self._stack), MAX_LEVEL)
            element.structure = Structure(BlockKind.LIST_ITEM, level, marker, self.get_cells())
        elif tag == "table":
            self._table_count += 1
            element.name = f"{self._prefix}#{self._table_count}"
        elif tag == "tr":
            parent.index, parent.column = parent.index + 1, 0
        elif tag in ("td", "th") and (depth := self._find_depth("table")):
            cell = _allocate_cell(self._stack[depth], attributes)
            element.structure = Structure(BlockKind.CELL, cells=(*self._stack[depth].structure.cells, cell))
        self._stack.append(element)

    def close_tag(self, tag: str) -> None:
        if tag in _TRACKED_TAGS and (depth := self._find_depth(tag)):
            del self._stack[depth:]

    def _find_depth(self, *tags: str) -> int:
        """Return the stack index of the innermost of `tags` within the current table, or 0."""
        for depth in range(len(self._stack) - 1, 0, -1) if tags else ():
            if self._stack[depth].tag in tags:
                return depth
            if self._stack[depth].tag == "table":
                break
        return 0


def _allocate_cell(table: _OpenElement, attributes: Mapping[str, object]) -> CellPosition:
    row = max(table.index - 1, 0)
    while table.row_span_ends.get(table.column, 0) > row:
        table.column += 1
    column, column_span = table.column, parse_count(str(attributes.get("colspan")), 1, MAX_COLUMN_SPAN) or 1
    table.column += column_span
    if (row_span := parse_count(str(attributes.get("rowspan")), 1)) > 1:
        table.row_span_ends |= dict.fromkeys(range(column, min(table.column, MAX_COLUMN_SPAN)), row + row_span)
    return CellPosition(table.name, row, column, column_span)
