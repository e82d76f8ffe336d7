"""Worksheet text outside cells: print headers and footers, tooltips, validation messages and number formats."""

import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from app.formats.base import UnwritableTargetError
from app.formats.monolingual.appearance import make_fixed_content
from app.formats.monolingual.inline_content import (
    InlineContent,
    InlineObject,
    InlineRole,
    Item,
    Run,
)
from app.formats.monolingual.office.formula_syntax import MAX_COLUMN, format_column
from app.formats.monolingual.office.parts import contains_word, make_plain_unit
from app.formats.monolingual.text_units import TextUnit
from app.formats.structure import BlockKind, CellPosition, Structure
from tm.exchange.ooxml import escape_text, unescape_text
from tm.exchange.xml import Element, get_local_name
from tm.records.segment import Note
from tm.text.languages import LanguagePair

# Excel's limits, in characters. It reports a file that exceeds them as corrupt.
_MAX_HEADER_LENGTH = _MAX_FORMAT_LENGTH = _MAX_TOOLTIP_LENGTH = 255
_MESSAGE_LIMITS = {"promptTitle": 32, "prompt": 255, "errorTitle": 32, "error": 255}
_CODE = re.compile(r'(&(?:"[^"]*"|\d+|K[0-9A-Fa-f+-]{6}|P[+-]\d+|.))', re.DOTALL)
_SECTIONS = ("&L", "&C", "&R")
_FIELDS = {
    "P": "page number", "N": "page count", "D": "date", "T": "time", "F": "file name",
    "Z": "folder", "A": "sheet name", "G": "picture",
}  # fmt: skip
_FORMAT_LITERAL = re.compile(r'("[^"]*"|[\\_*].)')


def format_address(row: int, column: int) -> str:
    return f"{format_column(max(min(column, MAX_COLUMN), 1))}{row}"


def describe_cell(sheet_name: str, address: str, row: int, column: int) -> Structure:
    """Return the structure of a cell. Its `address`, such as "B2", may be absent."""
    if not address:
        return Structure(BlockKind.CELL, section=sheet_name)
    return Structure(BlockKind.CELL, 0, address, (CellPosition(sheet_name, max(row, 1) - 1, column - 1),), sheet_name)


def make_value_unit(value: str, cell_type: str | None, structure: Structure) -> TextUnit:
    """Return a unit that displays the stored `value` of a cell that is not translated."""
    if cell_type == "b":
        value = "TRUE" if value == "1" else "FALSE"
    elif cell_type in (None, "n"):
        with suppress(ValueError):
            value = f"{float(value):.15g}"  # Excel's precision.
    return TextUnit("value", make_fixed_content("text", text=value), lambda items, languages: None, structure=structure)


def iter_non_cell_units(sheet: Element, title: str) -> Iterator[TextUnit]:
    for element in sheet.iterfind("{*}headerFooter/*"):
        sections = _parse_sections(element.text or "")
        notes = (Note(f"{title}, print header or footer"),)
        is_footer = get_local_name(element).endswith("Footer")
        structure = Structure(BlockKind.FOOTER if is_footer else BlockKind.HEADER, section=title)
        for index, items in enumerate(sections):
            write = partial(_write_section, element, sections, index)
            yield TextUnit(
                f"{get_local_name(element)} {index}", InlineContent(items), write, notes, structure=structure
            )
    for number, link in enumerate(sheet.iterfind("{*}hyperlinks/{*}hyperlink"), 1):
        text, note = unescape_text(link.get("tooltip", "")), f"Tooltip of the link in {title}!{link.get('ref', '')}"
        yield make_plain_unit(f"tooltip {number}", text, partial(_write_message, link, "tooltip"), note)
    rules = ("{*}dataValidations/{*}dataValidation", "{*}extLst/*/{*}dataValidations/{*}dataValidation")
    for number, rule in enumerate([*sheet.iterfind(path) for path in rules], 1):
        for name in _MESSAGE_LIMITS:
            text, location = unescape_text(rule.get(name, "")), f"{title}!{rule.get('sqref', '')}"
            write_message = partial(_write_message, rule, name)
            yield make_plain_unit(f"{name} {number}", text, write_message, f"Message for {location}")


def iter_number_format_units(styles: Element, used_styles: Container[str]) -> Iterator[TextUnit]:
    """Yield the quoted text of the number formats, such as `0 "days"`, of the cell styles `used_styles`."""
    cell_styles = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    used_ids = {style.get("numFmtId") for index, style in cell_styles if str(index) in used_styles}
    for element in styles.iterfind("{*}numFmts/{*}numFmt"):
        pieces = _FORMAT_LITERAL.split(element.get("formatCode", ""))
        indexes = [index for index, piece in enumerate(pieces) if index % 2 and piece.startswith('"')]
        for number, index in enumerate(indexes if element.get("numFmtId") in used_ids else (), 1):
            text, write = pieces[index][1:-1], partial(_write_format_literal, element, pieces, index)
            key, note = f"format {element.get('numFmtId')}.{number}", f"Text in the number format {''.join(pieces)}"
            yield replace(make_plain_unit(key, text, write, note), is_offered=contains_word(text))


def _write_format_literal(element: Element, pieces: list[str], index: int, text: str) -> None:
    if '"' in text:
        raise UnwritableTargetError("text in a number format cannot contain a straight quotation mark")
    pieces[index] = f'"{text}"'
    if len(code := "".join(pieces)) > _MAX_FORMAT_LENGTH:
        raise UnwritableTargetError(f"a number format holds at most {_MAX_FORMAT_LENGTH} characters")
    element.set("formatCode", code)


def _parse_sections(text: str) -> list[list[Item]]:
    """Split `text` into left, centre and right sections, each starting with its code."""
    sections: list[list[Item]] = [[]]
    for index, piece in enumerate(_CODE.split(text)):
        if piece in _SECTIONS:
            sections.append([InlineObject("section", InlineRole.FLOATING, piece)])
        elif index % 2 == 0 or piece == "&&":
            sections[-1].append(Run(piece.replace("&&", "&")))
        elif piece[1] in _FIELDS:
            sections[-1].append(InlineObject(_FIELDS[piece[1]], InlineRole.CONTENT, piece, piece))
        else:
            sections[-1].append(InlineObject("formatting", InlineRole.MARKER, piece, piece))
    return sections


def _write_section(
    element: Element, sections: list[list[Item]], index: int, items: list[Item], _: LanguagePair
) -> None:
    sections[index], text, follows_font_size = items, "", False
    for item in (*section for section in sections):
        piece = item.text.replace("&", "&&") if isinstance(item, Run) else item.native
        if piece:
            # A digit straight after a font size would be read as part of it.
            text += " " * (follows_font_size and piece[0].isdecimal()) + piece
            follows_font_size = isinstance(item, InlineObject) and piece[1:].isdecimal()
    # Allow it if the original is already over the limit, as LibreOffice permits.
    if len(text) > _MAX_HEADER_LENGTH >= len(element.text or ""):
        raise UnwritableTargetError(f"a header or footer holds at most {_MAX_HEADER_LENGTH} characters")
    element.text = text


def _write_message(rule: Element, name: str, text: str) -> None:
    limit = _MESSAGE_LIMITS.get(name, _MAX_TOOLTIP_LENGTH)
    if len(text) > limit >= len(unescape_text(rule.get(name, ""))):
        raise UnwritableTargetError(f"this message holds at most {limit} characters")
    rule.set(name, escape_text(text).replace("\n", "_x000a_"))
