"""The structure of Word paragraphs: headings, lists, cells and notes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from app.formats.monolingual.list_markers import BULLET, ListCounter, format_number
from app.formats.monolingual.office.parts import get_namespace
from app.formats.monolingual.office.tables import CellColumns, CellLocator, iter_owned
from app.formats.structure import MAX_COLUMN_SPAN, MAX_LEVEL, BlockKind, Structure, parse_count
from tm.exchange.xml import Element, get_local_name

_PART_KINDS = {
    "footnotes": BlockKind.FOOTNOTE, "endnotes": BlockKind.ENDNOTE, "hdr": BlockKind.HEADER, "ftr": BlockKind.FOOTER,
}  # fmt: skip
# Built-in styles have these names in every interface language.
_STYLE_KINDS = {"caption": BlockKind.CAPTION, "quote": BlockKind.QUOTE, "intense quote": BlockKind.QUOTE}
_HEADING_STYLE = re.compile(r"heading ?([1-9])|title")
_NUMBER_STYLES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_ALIGNMENTS = {"center": "center", "right": "end", "end": "end"}


class WordStructure:
    """Describes a document's paragraphs. List numbers require calls in document order."""

    def __init__(self, root: Element, styles: Element | None, numbering: Element | None) -> None:
        self._w = w = get_namespace(root)
        self._styles = _index_children(styles, w + "style", w + "styleId")
        self._lists = _index_children(numbering, w + "num", w + "numId")
        self._abstract_lists = _index_children(numbering, w + "abstractNum", w + "abstractNumId")
        self._style_cache: dict[str, dict[str, str]] = {}
        self._level_cache: dict[str, tuple[str, dict[int, dict[str, str]]]] = {}
        self._counters: defaultdict[str, ListCounter] = defaultdict(ListCounter)

    def iter_structures(self, part_name: str, root: Element, paragraphs: list[Element]) -> Iterator[Structure]:
        """Yield the structure of each of `paragraphs`, which are in the part with `root`."""
        w, part_kind = self._w, _PART_KINDS.get(get_local_name(root))
        locator = CellLocator(part_name, (w + "tbl", w + "tr", w + "tc"), self._iter_columns)
        for paragraph in paragraphs:
            structure = self._describe_paragraph(paragraph)
            container = next(paragraph.iterancestors(w + "tc", w + "txbxContent"), None)
            if container is not None:
                kind = BlockKind.CELL if container.tag == w + "tc" else BlockKind.TEXT_BOX
                kind = kind if structure.kind is BlockKind.PARAGRAPH else structure.kind
                structure = replace(structure, kind=kind, cells=locator.locate_cells(paragraph))
            yield replace(structure, kind=part_kind, level=0) if part_kind else structure

    def iter_style_chain(self, style_id: str) -> Iterator[Element]:
        """Yield the style `style_id`, then the styles that it is based on."""
        visited_ids = set()
        while style_id not in visited_ids and (style := self._styles.get(style_id)) is not None:
            visited_ids.add(style_id)
            yield style
            style_id = self._read_values(style).get("basedOn", "")

    def _describe_paragraph(self, paragraph: Element) -> Structure:
        values = self._read_values(next(paragraph.iterchildren(self._w + "pPr"), None))
        values = self._resolve_style(values.get("pStyle", "")) | values
        alignment = _ALIGNMENTS.get(values.get("jc", ""), "")
        level_index = parse_count(values.get("ilvl"), 0, MAX_LEVEL - 1)
        is_listed = values.get("numId", "0") != "0"
        marker = self._count_item(values["numId"], level_index) if is_listed else ""
        if (outline_index := parse_count(values.get("outlineLvl"), MAX_LEVEL)) < MAX_LEVEL:
            return Structure(BlockKind.HEADING, outline_index + 1, marker, alignment=alignment)
        if is_listed:
            return Structure(BlockKind.LIST_ITEM, level_index + 1, marker, alignment=alignment)
        return Structure(_STYLE_KINDS.get(values.get("name", ""), BlockKind.PARAGRAPH), alignment=alignment)

    def _read_values(self, properties: Element | None) -> dict[str, str]:
        """Return the `val` of each child of `properties` and of its `numPr`, by local name."""
        values: dict[str, str] = {}
        for child in () if properties is None else properties:
            if (name := get_local_name(child)) == "numPr":
                values |= self._read_values(child)
            else:
                values[name] = child.get(self._w + "val", "")
        return values

    def _resolve_style(self, style_id: str) -> dict[str, str]:
        if style_id not in self._style_cache:
            values: dict[str, str] = {}
            for style in reversed(list(self.iter_style_chain(style_id))):
                values |= self._read_values(style.find(self._w + "pPr"))
                values["name"] = self._read_values(style).get("name", "").lower()
            if heading := _HEADING_STYLE.fullmatch(values.get("name") or style_id.lower()):
                values["outlineLvl"] = str(int(heading[1] or 1) - 1)
            self._style_cache[style_id] = values
        return self._style_cache[style_id]

    def _count_item(self, list_id: str, level_index: int) -> str:
        """Count an item of the list `list_id` and return its marker."""
        if list_id not in self._level_cache:
            self._level_cache[list_id] = self._read_levels(list_id)
        counter_key, levels = self._level_cache[list_id]
        level, counter = levels.get(level_index, {}), self._counters[counter_key]
        counter.count_item(level_index, parse_count(level.get("start"), 1))
        if not level or level.get("numFmt") == "bullet":
            return BULLET

        def format_level(match: re.Match[str]) -> str:
            index = int(match[1]) - 1
            number, style = counter.numbers[index], levels.get(index, {}).get("numFmt", "")
            return format_number(1 if number is None else number, _NUMBER_STYLES.get(style, "")) * (style != "none")

        return re.sub(r"%([1-9])", format_level, level.get("lvlText", "")[:100])

    def _read_levels(self, list_id: str) -> tuple[str, dict[int, dict[str, str]]]:
        """Return the counter key and level definitions. Lists share a counter unless they restart it."""
        w, definition = self._w, self._lists.get(list_id)
        abstract_id = self._read_values(definition).get("abstractNumId", "")
        counter_key, levels = f"abstract {abstract_id}", dict[int, dict[str, str]]()
        for owner in (self._abstract_lists.get(abstract_id), definition):
            for level in () if owner is None else owner.iter(w + "lvl", w + "lvlOverride"):
                values = self._read_values(level)
                if "startOverride" in values:
                    counter_key, values["start"] = list_id, values["startOverride"]
                levels.setdefault(parse_count(level.get(w + "ilvl"), 0), {}).update(values)
        return counter_key, levels

    def _iter_columns(self, row: Element) -> Iterator[CellColumns]:
        w = self._w
        column = parse_count(self._read_values(row.find(w + "trPr")).get("gridBefore"), 0, MAX_COLUMN_SPAN)
        for cell in iter_owned(row, w + "tc"):
            span = parse_count(self._read_values(cell.find(w + "tcPr")).get("gridSpan"), 1, MAX_COLUMN_SPAN) or 1
            yield cell, column, span
            column += span


def _index_children(parent: Element | None, tag: str, attribute: str) -> dict[str, Element]:
    return {} if parent is None else {child.get(attribute, ""): child for child in parent.iterchildren(tag)}
