"""Reading a workbook's cell values as a stream, so that its first rows take time only for those."""

import io
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from typing import override
from zipfile import ZipFile

lazy from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
lazy from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601

from tm.errors import InputError
from tm.exchange.archives import check_xml_members, open_archive, translate_archive_errors
from tm.exchange.ooxml import PartIndex, get_relationship_id, parse_column, parse_index, unescape_text
from tm.exchange.xml import Element, parse_xml, stream_elements
from tm.limits import MAX_WORKBOOK_CELLS, check_item_count


@contextmanager
def open_workbook(data: bytes) -> Iterator[WorkbookReader]:
    with open_archive(io.BytesIO(data)) as archive:
        check_xml_members(archive)
        with closing(WorkbookReader(archive)) as workbook:
            yield workbook


class WorkbookReader(PartIndex):
    """Reads only the parts and attributes that values depend on, so that invalid formatting is no error."""

    def __init__(self, archive: ZipFile) -> None:
        super().__init__(archive.namelist())
        self._archive = archive
        self._main = self.find_main_part("workbook", "an Excel workbook")
        self._root, sheets = self.get_root(self._main), self.find_related(self._main, "worksheet")
        links = ((get_relationship_id(element), element.get("name", "")) for element in self._root.iter("{*}sheet"))
        self.sheet_titles = {sheets[link]: title for link, title in links if link in sheets}  # By part name.
        self._strings: list[str] = []
        string_parts = list(self.find_related(self._main, "sharedStrings").values())[:1]
        self._unread_strings = (*self._stream_elements(part, "si") for part in string_parts)
        self._cell_count = 0

    def close(self) -> None:
        self._unread_strings.close()

    @override
    def get_root(self, name: str) -> Element:
        with translate_archive_errors():
            data = self._archive.read(self.resolve_name(name))
        return parse_xml(data, allow_invalid_names=True)

    def iter_rows(self, sheet_part: str) -> Iterator[tuple[int, list[str]]]:
        """Yield the number and values of each stored row. A formula gives its stored result."""
        row_number = 0
        for row in self._stream_elements(sheet_part, "row"):
            row_number, column, values = parse_index(row.get("r")) or row_number + 1, 0, dict[int, str]()
            for cell in row.iterchildren("{*}c"):
                column = parse_column(cell.get("r", "").rstrip("0123456789")[:3]) or column + 1
                values[column] = self._format_value(cell)
            self._cell_count += (width := max([0, *values]))
            check_item_count(self._cell_count, MAX_WORKBOOK_CELLS, "cells")
            yield row_number, [values.get(column, "") for column in range(1, width + 1)]

    def _stream_elements(self, part: str, name: str) -> Generator[Element]:
        with translate_archive_errors(), self._archive.open(self.resolve_name(part)) as file:
            yield from stream_elements(file, name)

    def _format_value(self, cell: Element) -> str:
        kind = cell.get("t", "n")
        if kind == "inlineStr":
            return "".join(map(_get_string_text, cell.iterchildren("{*}is")))
        value = "".join([element.text or "" for element in cell.iterchildren("{*}v")])
        if kind == "s":
            return self._get_shared_string(value.strip(), cell.get("r", ""))
        with suppress(ValueError, OverflowError):  # An invalid value is read as it is stored.
            if kind == "n":
                number = float(value) if {".", "e", "E"} & set(value) else int(value)
                return self._format_number(number, parse_index(cell.get("s")))
            if kind == "b":
                return str(bool(int(value)))
            if kind == "d" and value:
                return str(from_ISO8601(value))
        return unescape_text(value)

    def _get_shared_string(self, key: str, address: str) -> str:
        if not key.isdecimal():
            return ""
        index = int(key[:10])
        while index >= len(self._strings):
            if (element := next(self._unread_strings, None)) is None:
                raise InputError(f"the text of cell {address} is missing from the workbook")
            self._strings.append(_get_string_text(element))
        return self._strings[index]

    def _format_number(self, number: float, style_index: int) -> str:
        if (is_duration := self._date_styles.get(style_index)) is None:
            return str(number)
        settings = self._root.find("{*}workbookPr")
        is_1904 = settings is not None and settings.get("date1904") in ("1", "true")
        return str(from_excel(number, MAC_EPOCH if is_1904 else WINDOWS_EPOCH, is_duration))

    @cached_property
    def _date_styles(self) -> dict[int, bool]:
        """By the index of each cell style that displays a number as a date or time: whether it is a duration."""
        date_styles = {}
        for styles in map(self.get_root, self.find_related(self._main, "styles").values()):
            codes = {e.get("numFmtId"): e.get("formatCode") for e in styles.iterfind("{*}numFmts/{*}numFmt")}
            for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
                format_id = style.get("numFmtId", "0")
                code = codes.get(format_id) or (format_id != "0" and BUILTIN_FORMATS.get(parse_index(format_id)))
                if code and is_date_format(code):
                    date_styles[index] = is_timedelta_format(code)
        return date_styles


def _get_string_text(string: Element) -> str:
    """Return the text of a shared or inline `string`, without its phonetic readings."""
    owners = (string, *string.iterchildren("{*}r"))
    return "".join([unescape_text(text.text or "") for owner in owners for text in owner.iterchildren("{*}t")])
