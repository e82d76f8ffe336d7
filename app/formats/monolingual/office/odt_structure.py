"""The structure of OpenDocument paragraphs: headings, lists, cells and notes."""

from collections import Counter
from collections.abc import Iterator, Mapping

from app.formats.monolingual.list_markers import BULLET, format_number
from app.formats.monolingual.office.odt_extras import ODF, STYLE, TEXT
from app.formats.monolingual.office.tables import CellColumns, CellLocator
from app.formats.structure import MAX_COLUMN_SPAN, MAX_LEVEL, BlockKind, Structure, parse_count
from tm.exchange.xml import Element

_TABLE, _FO = ODF("table"), ODF("xsl-fo-compatible")
_CONTAINER_KINDS = {
    "header": BlockKind.HEADER, "header-left": BlockKind.HEADER, "header-first": BlockKind.HEADER,
    "footer": BlockKind.FOOTER, "footer-left": BlockKind.FOOTER, "footer-first": BlockKind.FOOTER,
    "text-box": BlockKind.TEXT_BOX,
}  # fmt: skip
_STYLE_KINDS = {"Title": BlockKind.HEADING, "Quotations": BlockKind.QUOTE, "Caption": BlockKind.CAPTION}
_ALIGNMENTS = {"center": "center", "end": "end", "right": "end"}


class OdtStructure:
    """Describes the paragraphs of one part. List numbers require calls in document order.

    `styles` has the automatic and named styles, including list styles, by name.
    """

    def __init__(self, part_name: str, styles: Mapping[str, Element]) -> None:
        self._styles = styles
        tags = (_TABLE + "table", _TABLE + "table-row", _TABLE + "table-cell")
        self._locator = CellLocator(part_name, tags, _iter_columns)
        self._item_counts: Counter[Element | None] = Counter()
        self._marked_items: set[Element] = set()
        self._style_cache: dict[str, tuple[BlockKind, str]] = {}

    def describe_paragraph(self, paragraph: Element, ancestors: Mapping[str, Element]) -> Structure:
        """Return the structure of `paragraph`. `ancestors` has its ancestors by local name."""
        cells = self._locator.locate_cells(paragraph) if "table-cell" in ancestors else ()
        kind, alignment = self._resolve_style(paragraph.get(TEXT + "style-name", ""))
        level, marker = int(kind is BlockKind.HEADING), ""
        if "note" in ancestors:
            is_endnote = ancestors["note"].get(TEXT + "note-class") == "endnote"
            kind, level = BlockKind.ENDNOTE if is_endnote else BlockKind.FOOTNOTE, 0
        elif container := next((name for name in _CONTAINER_KINDS if name in ancestors), None):
            kind, level = _CONTAINER_KINDS[container], 0
        elif paragraph.tag == TEXT + "h":
            kind, level = BlockKind.HEADING, parse_count(paragraph.get(TEXT + "outline-level"), 1, MAX_LEVEL)
        elif items := list(paragraph.iterancestors(TEXT + "list-item")):
            kind, level = BlockKind.LIST_ITEM, min(len(items), MAX_LEVEL)
            marker = self._count_item(items[0], level, ancestors.get("list", paragraph))
        elif cells and kind is BlockKind.PARAGRAPH:
            kind = BlockKind.CELL
        return Structure(kind, level, marker, cells, alignment=alignment)

    def iter_style_chain(self, name: str) -> Iterator[Element]:
        """Yield the style `name`, then its parent styles."""
        visited_names = set()
        while name not in visited_names and (style := self._styles.get(name)) is not None:
            visited_names.add(name)
            yield style
            name = style.get(STYLE + "parent-style-name", "")

    def _resolve_style(self, name: str) -> tuple[BlockKind, str]:
        """Return the block kind and alignment of the paragraph style `name`."""
        if name not in self._style_cache:
            chain = list(self.iter_style_chain(name))
            kinds = (_STYLE_KINDS.get(n) for n in (name, *[style.get(STYLE + "name", "") for style in chain]))
            alignments = (p.get(_FO + "text-align") for s in chain for p in s.iterfind(STYLE + "paragraph-properties"))
            alignment = _ALIGNMENTS.get(next(filter(None, alignments), ""), "")
            self._style_cache[name] = next(filter(None, kinds), BlockKind.PARAGRAPH), alignment
        return self._style_cache[name]

    def _count_item(self, item: Element, level: int, outer_list: Element) -> str:
        """Return the marker of `item`, or "" for its paragraphs after the first."""
        if item in self._marked_items:
            return ""
        self._marked_items.add(item)
        self._item_counts[parent := item.getparent()] += 1
        style = self._styles.get(outer_list.get(TEXT + "style-name", ""), outer_list)
        definition = style.find(f"{TEXT}list-level-style-number[@{TEXT}level='{level}']")
        if definition is None:
            return BULLET
        number = self._item_counts[parent] + parse_count(definition.get(TEXT + "start-value"), 1) - 1
        prefix, number_style, suffix = (definition.get(f"{STYLE}num-{n}", "") for n in ("prefix", "format", "suffix"))
        return prefix + format_number(number, number_style) + suffix


def _iter_columns(row: Element) -> Iterator[CellColumns]:
    column = 0
    for cell in row.iterchildren(_TABLE + "table-cell", _TABLE + "covered-table-cell"):
        yield cell, column, parse_count(cell.get(_TABLE + "number-columns-spanned"), 1, MAX_COLUMN_SPAN) or 1
        column += parse_count(cell.get(_TABLE + "number-columns-repeated"), 1, MAX_COLUMN_SPAN)
