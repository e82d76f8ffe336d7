"""The rich text of a workbook's cells and notes: reading it as runs, and writing targets into it."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property

from lxml import etree

from app.formats.base import UnwritableTargetError
from app.formats.monolingual.inline_content import (
    PLAIN,
    CharacterFormat,
    Item,
    Run,
    get_plain_text,
    validate_xml_text,
)
from app.formats.monolingual.office.parts import (
    XML_SPACE,
    OfficePackage,
    build_signature,
    get_namespace,
)
from app.formats.monolingual.office.xlsx_texts import Text
from tm.errors import InputError
from tm.exchange.ooxml import escape_text, unescape_text
from tm.exchange.xml import Element, get_local_name
from tm.text.languages import LanguagePair

_MAX_CELL_LENGTH = 32_767  # Excel's own limit.
_TRAIT_NAMES = {
    "b": "bold", "i": "italic", "u": "underline", "vertAlign": "position", "sz": "size",
    "color": "colour", "rFont": "font",
}  # fmt: skip
_IGNORED_PROPERTIES = ("family", "charset", "scheme", "")


class CellString(Text):
    """The text of a shared string or of one cell, and the element that stores it."""

    __slots__ = ("element", "part", "table_columns", "text_element")

    def __init__(self, part: str, element: Element) -> None:
        """Its `key` and `location` are empty until a cell uses it."""
        self.part, self.element = part, element
        self.text_element = text_element = _find_only_text(element)  # Set if it has no runs and no phonetic readings.
        # Excel reports a file as corrupt if table column names differ from their header cells.
        self.table_columns: tuple[tuple[str, Element], ...] = ()
        if text_element is None:
            source = get_plain_text(list(_iter_runs(element, PLAIN)))
        else:
            source = unescape_text(text_element.text or "")
        Text.__init__(self, source, "", "")


class StringTable:
    """The strings of the workbook whose main part is `main_part`."""

    def __init__(self, parts: OfficePackage, main_part: str) -> None:
        self._parts, self._main = parts, main_part
        self.strings: list[CellString] = []  # Those that cells use.
        self.column_renames: dict[str, dict[str, str]] = {}  # New names by case-folded table and column name.
        part = next(iter(parts.find_related(main_part, "sharedStrings").values()), "")
        elements = parts.get_root(part).iterchildren("{*}si") if part else ()
        self._shared_strings = [CellString(part, element) for element in elements]

    def get_shared_string(self, key: str, sheet: str, address: str) -> CellString | None:
        """Return the shared string with the index `key`, or None if `key` is not a number."""
        if not key.isdecimal():
            return None
        if len(key) > 9 or (index := int(key)) >= len(self._shared_strings):
            raise InputError(f"the text of cell {address} is missing from the workbook")
        string = self._shared_strings[index]
        return string if string.key else self.add_string(string, key, sheet, address)

    def add_string(self, string: CellString, key: str, sheet: str, address: str) -> CellString:
        """Register and return `string` at its first use. `key` is unique in its part."""
        string.key, string.location = f"{string.part}#{key}", f"{sheet}!{address}"
        self.strings.append(string)
        return string

    def list_runs(self, element: Element, style: str = "") -> list[Item]:
        # A run without properties uses the cell's font, which sibling runs specify explicitly.
        font = self._fonts.get(style, PLAIN) if element.find("{*}r") is not None else PLAIN
        return list(_iter_runs(element, font))

    @cached_property
    def _fonts(self) -> dict[str, CharacterFormat]:
        """The character format of each cell style, by style index."""
        formats = {}
        for styles in map(self._parts.get_root, self._parts.find_related(self._main, "styles").values()):
            fonts = {str(n): font for n, font in enumerate(styles.iterfind("{*}fonts/{*}font"))}
            for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
                if (font := deepcopy(fonts.get(style.get("fontId", "0")))) is not None:
                    font.tag, font.tail = get_namespace(styles) + "rPr", None
                    for name in font.iterfind("{*}name"):
                        name.tag = get_namespace(styles) + "rFont"
                    formats[str(number)] = _parse_format(font)
        return formats

    def write_string(self, string: CellString, items: list[Item], languages: LanguagePair) -> None:
        text = _check_length(validate_xml_text(get_plain_text(items)))
        for name, column in string.table_columns:
            self._rename_column(name, column, text)
        string.translation = text
        if string.text_element is None:
            write_runs(string.element, items, languages)
        else:
            string.text_element.text = escape_text(text)
            string.text_element.set(XML_SPACE, "preserve")
        self._parts.mark_modified(string.part)

    def _rename_column(self, part: str, column: Element, text: str) -> None:
        table = self._parts.get_root(part)
        name = escape_text(text).replace("\n", "_x000a_")
        siblings = [*column.itersiblings(), *column.itersiblings(preceding=True)]
        if name.casefold() in [sibling.get("name", "").casefold() for sibling in siblings]:
            raise UnwritableTargetError("another column of its table has the same heading")
        new_names = self.column_renames.setdefault(table.get("displayName", "").casefold(), {})
        new_names[unescape_text(column.get("name", "")).casefold()] = text
        column.set("name", name)
        self._parts.mark_modified(part)


def _find_only_text(string: Element) -> Element | None:
    """Return the element with all the text of `string`, or None if it has runs, readings or no text."""
    if len(string) == 1:
        return child if str((child := string[0]).tag).endswith("}t") else None
    return string if get_local_name(string) == "v" else None


def _check_length(text: str) -> str:
    if len(text) > _MAX_CELL_LENGTH:
        raise UnwritableTargetError(f"a cell holds at most {_MAX_CELL_LENGTH:,} characters")
    return text


def write_runs(string: Element, items: list[Item], _: LanguagePair) -> None:
    s, text = get_namespace(string), _check_length(get_plain_text(items))
    runs = [item for item in items if isinstance(item, Run)]
    is_rich_text = any(run.style.native is not None for run in runs)
    del string[:]  # Also removes the phonetic readings of the source's kanji.
    for run in runs if is_rich_text else [Run(text)]:
        parent = etree.SubElement(string, s + "r") if is_rich_text else string
        if run.style.native is not None:
            parent.append(deepcopy(run.style.native))
        etree.SubElement(parent, s + "t", {XML_SPACE: "preserve"}).text = escape_text(run.text)


def _iter_runs(string: Element, font: CharacterFormat) -> Iterator[Item]:
    for child in string:
        name = get_local_name(child)
        if name == "t":
            yield Run(unescape_text(child.text or ""))
        elif name == "r":
            properties = child.find("{*}rPr")
            yield Run(
                unescape_text(child.findtext("{*}t", "")), font if properties is None else _parse_format(properties)
            )


def _parse_format(properties: Element) -> CharacterFormat:
    traits = frozenset(
        (_TRAIT_NAMES.get(name, name), build_signature(child))
        for child in properties
        if (name := get_local_name(child)) not in _IGNORED_PROPERTIES
        and child.get("val") not in ("0", "false", "none", "baseline")
    )
    return CharacterFormat(traits, properties)
