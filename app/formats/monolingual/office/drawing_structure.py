"""The structure of DrawingML paragraphs: slide titles, bullets, cells and footers."""

from collections import defaultdict
from collections.abc import Iterator

from app.formats.monolingual.list_markers import BULLET, ListCounter
from app.formats.monolingual.office.parts import get_namespace
from app.formats.monolingual.office.tables import CellColumns, CellLocator
from app.formats.structure import MAX_COLUMN_SPAN, MAX_LEVEL, BlockKind, Structure, parse_count
from tm.exchange.xml import Element, get_local_name

PLACEHOLDER = "{*}nvSpPr/{*}nvPr/{*}ph"
_PLACEHOLDER_KINDS = {
    "title": BlockKind.HEADING, "ctrTitle": BlockKind.HEADING, "hdr": BlockKind.HEADER, "ftr": BlockKind.FOOTER,
    "dt": BlockKind.FOOTER, "sldNum": BlockKind.FOOTER,
}  # fmt: skip
_ALIGNMENTS = {"ctr": "center", "r": "end"}


class DrawingStructure:
    """Describes the paragraphs of one part. List numbers require calls in document order."""

    def __init__(self, root: Element, section: str) -> None:
        self._section, self._root_name = section, get_local_name(root)
        self._locator: CellLocator | None = None
        self._counters: defaultdict[Element | None, ListCounter] = defaultdict(ListCounter)

    def describe_paragraph(self, paragraph: Element) -> Structure:
        if self._root_name not in ("sld", "sldLayout", "sldMaster"):
            return Structure(BlockKind.NOTE if self._root_name == "notes" else BlockKind.LABEL, section=self._section)
        a = get_namespace(paragraph)
        self._locator = self._locator or CellLocator(self._section, (a + "tbl", a + "tr", a + "tc"), _iter_columns)
        cells = self._locator.locate_cells(paragraph)
        placeholder = next(paragraph.iterancestors("{*}sp"), paragraph).find(PLACEHOLDER)
        placeholder_type = "" if placeholder is None else placeholder.get("type", "body")
        properties = next(paragraph.iterchildren(a + "pPr"), paragraph)
        kind = _PLACEHOLDER_KINDS.get(placeholder_type, BlockKind.CELL if cells else BlockKind.PARAGRAPH)
        level, marker = int(kind is BlockKind.HEADING), ""
        is_numbered = properties.find(a + "buAutoNum") is not None
        # Body placeholders inherit bullets from the slide master.
        has_bullet = placeholder_type in ("body", "obj") or properties.find(a + "buChar") is not None
        if (is_numbered or has_bullet) and properties.find(a + "buNone") is None and not level:
            kind, level = BlockKind.LIST_ITEM, parse_count(properties.get("lvl"), 0, MAX_LEVEL - 1) + 1
            marker = f"{self._counters[paragraph.getparent()].count_item(level - 1)}." if is_numbered else BULLET
        return Structure(kind, level, marker, cells, self._section, _ALIGNMENTS.get(properties.get("algn", ""), ""))


def _iter_columns(row: Element) -> Iterator[CellColumns]:
    # Cells that a span covers are present in the row.
    for column, cell in enumerate(row.iterchildren("{*}tc")):
        yield cell, column, parse_count(cell.get("gridSpan"), 1, MAX_COLUMN_SPAN) or 1
