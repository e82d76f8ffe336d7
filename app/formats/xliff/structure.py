"""The structure of XLIFF units, from resource types, format styles and Trados contexts."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PureWindowsPath

from lxml import etree

from app.formats.structure import BlockKind, CellPosition, Structure
from tm.exchange.xml import Element

_SDL = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
_FORMAT_STYLE = "{urn:oasis:names:tc:xliff:fs:2.0}fs"
_TYPE_ATTRIBUTES = ("restype", "type", _FORMAT_STYLE)
_DESCRIBING_ATTRIBUTES = frozenset({*_TYPE_ATTRIBUTES, "resname", "name"})
_KINDS = {
    "heading": BlockKind.HEADING, "title": BlockKind.HEADING, "listitem": BlockKind.LIST_ITEM,
    "li": BlockKind.LIST_ITEM, "cell": BlockKind.CELL, "tablecell": BlockKind.CELL, "td": BlockKind.CELL,
    "th": BlockKind.CELL, "footnote": BlockKind.FOOTNOTE, "endnote": BlockKind.ENDNOTE, "header": BlockKind.HEADER,
    "headerfooter": BlockKind.HEADER, "footer": BlockKind.FOOTER, "caption": BlockKind.CAPTION,
    "textbox": BlockKind.TEXT_BOX, "blockquote": BlockKind.QUOTE, "alt": BlockKind.ALT_TEXT,
}  # fmt: skip
_TYPE_NOISE = re.compile(r"^(?:\w+:|x-(?:tm-|html-)?)|[-_ ]")
_HEADING_TYPE = re.compile(r"h(?:eading)?([1-9])")


class XliffStructure:
    """Describes the units of one `file` element. Table positions require calls in document order."""

    def __init__(self, file: Element, number: int, has_siblings: bool) -> None:
        self._number = number
        name = PureWindowsPath(file.get("original", "")).name or f"File {number}"
        self._default = Structure(section=name if has_siblings else "")
        definitions = file.iterfind(f"{{*}}header/{_SDL}cxt-defs/{_SDL}cxt-def")
        self._context_types = {context.get("id"): _normalise_type(context.get("type")) for context in definitions}
        self._group_types: dict[Element | None, list[tuple[str, object]]] = {}
        self._indexes: dict[tuple[object, object], int] = {}
        self._child_counts: Counter[object] = Counter()

    def release_elements(self) -> None:
        """Forget the elements seen so far, so that their tree can be freed."""
        self._group_types.clear()
        self._indexes = {pair: i for pair, i in self._indexes.items() if not any(map(etree.iselement, pair))}
        self._child_counts = Counter({key: n for key, n in self._child_counts.items() if not etree.iselement(key)})

    def describe_unit(self, unit: Element, parent: Element | None) -> Structure:
        group_types = self._list_group_types(parent)
        if not group_types and _DESCRIBING_ATTRIBUTES.isdisjoint(unit.keys()):
            return self._default
        types = [*self._iter_declared_types(unit), *group_types]
        key_name, section = unit.get("resname") or unit.get("name", ""), self._default.section
        if not types and not key_name:
            return self._default
        cells = self._locate_cells(unit, dict(reversed(types)))
        for type_name, _ in types:
            if heading := _HEADING_TYPE.fullmatch(type_name):
                return Structure(BlockKind.HEADING, int(heading[1]), cells=cells, section=section)
            if type_name in _KINDS:
                return Structure(_KINDS[type_name], cells=cells, section=section)
        kind = BlockKind.KEY if key_name else BlockKind.CELL if cells else BlockKind.PARAGRAPH
        return Structure(kind, name=key_name, cells=cells, section=section)

    def _iter_declared_types(self, element: Element) -> Iterator[tuple[str, object]]:
        """Yield each normalised type of `element` with the identity of the thing that has it."""
        for attribute in _TYPE_ATTRIBUTES:
            if value := element.get(attribute):
                yield _normalise_type(value), element

    def _list_group_types(self, group: Element | None) -> list[tuple[str, object]]:
        """Return the types of `group` and of its ancestors, innermost first."""
        if group not in self._group_types:
            if group is None or not str(group.tag).endswith("group"):
                return self._group_types.setdefault(group, [])
            ids = [
                *(e.get("id") for e in contexts.iterchildren(_SDL + "cxt"))
                for contexts in group.iterchildren(_SDL + "cxts")
            ]
            contexts = [(self._context_types.get(context_id, ""), context_id) for context_id in ids]
            declared_types = [*self._iter_declared_types(group), *contexts]
            self._group_types[group] = declared_types + self._list_group_types(group.getparent())
        return self._group_types[group]

    def _locate_cells(self, unit: Element, owners: dict[str, object]) -> tuple[CellPosition, ...]:
        # Trados reuses one context for all rows, so only row elements give positions.
        table, row = owners.get("table"), owners.get("row", owners.get("tr"))
        if table is None or row is None or isinstance(row, str):
            return ()
        cell = next((owners[name] for name in ("cell", "td", "th") if name in owners), unit)
        name = f"{self._number}#{self._get_index(None, table)}"
        return (CellPosition(name, self._get_index(table, row), self._get_index(row, cell)),)

    def _get_index(self, parent: object, child: object) -> int:
        if (parent, child) not in self._indexes:
            self._indexes[parent, child] = self._child_counts[parent]
            self._child_counts[parent] += 1
        return self._indexes[parent, child]


def _normalise_type(value: str | None) -> str:
    return _TYPE_NOISE.sub("", (value or "").lower())
