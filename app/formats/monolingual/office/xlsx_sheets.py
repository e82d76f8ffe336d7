"""Reading the cells of a workbook's sheets, and indexing their strings and formulas."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from app.formats.monolingual.office.formula_syntax import MAX_COLUMN, Area, format_column, parse_area
from app.formats.monolingual.office.parts import (
    OfficePackage,
    get_namespace,
)
from app.formats.monolingual.office.xlsx_formulas import FormulaSet
from app.formats.monolingual.office.xlsx_strings import CellString, StringTable
from tm.exchange.ooxml import parse_column, parse_index
from tm.exchange.xml import Element

# A sheet with none of these holds only numbers and shared strings, so its tree need not be kept.
_EDITABLE_TAGS = [
    f"{{*}}{name}"
    for name in (
        "is", "f", "hyperlink", "headerFooter", "dataValidation", "cfRule", "filter", "customFilter", "controlPr",
        "dataRef",
    )
]  # fmt: skip


@dataclass(slots=True)
class Cell:
    """A cell with a string, or for display only, with another `value`."""

    sheet: str
    address: str
    row: int
    column: int
    is_visible: bool
    string: CellString | None = None
    style: str = ""
    value: str = ""
    value_type: str | None = None


class SheetReader:
    def __init__(self, parts: OfficePackage, strings: StringTable, formulas: FormulaSet) -> None:
        self._parts, self._strings, self._formulas = parts, strings, formulas
        self.cached_sheets: list[str] = []  # Those with more than numbers and shared strings.
        self.used_styles: set[str] = set()  # Of the visible cells.

    def read_sheet(self, name: str, title: str, is_sheet_visible: bool, with_all_cells: bool) -> Iterator[Cell]:
        """Index the strings and formulas of the sheet in part `name`, and yield its cells."""
        parts, strings, columns = self._parts, self._strings, dict(self._iter_table_columns(name))
        root = parts.get_root(name, cache=False)
        s = get_namespace(root)
        if next(root.iter(*_EDITABLE_TAGS), None) is not None:
            parts.cache_root(name, root)
            self.cached_sheets.append(name)
        tables = {table: parts.get_root(table) for table in parts.find_related(name, "table").values()}
        filters = [*owner.iterfind("{*}autoFilter[{*}filterColumn]") for owner in (root, *tables.values())]
        filtered_areas = [area for element in filters if (area := parse_area(element.get("ref", ""), title))]
        formula_tag, value_tag, index = s + "f", s + "v", self._formulas.index
        folded_title, excludes_hidden = title.casefold(), parts.excludes_hidden
        number_columns = index.number_columns[folded_title]
        for number, (cell, address, row, column, is_hidden) in enumerate(_iter_cells(root, s, filtered_areas), 1):
            if not len(cell):
                continue
            kind, style, child, string = cell.get("t"), cell.get("s", "0"), cell[0], None
            if is_visible := is_sheet_visible and not (is_hidden and excludes_hidden):
                self.used_styles.add(style)
            if (tag := child.tag) == formula_tag:
                self._formulas.add_cell(name, title, child, row, column, is_visible)
            if kind == "s":
                key = (child.text if tag == value_tag else cell.findtext("{*}v")) or ""
                string = strings.get_shared_string(key.strip(), title, address)
            elif kind == "inlineStr" and (element := next(cell.iterchildren("{*}is"), None)) is not None:
                string = strings.add_string(CellString(name, element), str(number), title, address)
            # Some generators store text as the result of no formula. The cells of an array formula look the same.
            elif kind == "str" and tag == value_tag and not self._formulas.add_array_result(title, child, row, column):
                string = strings.add_string(CellString(name, child), str(number), title, address)
                if name not in self.cached_sheets[-1:]:
                    parts.cache_root(name, root)
                    self.cached_sheets.append(name)
            if string:
                string.is_visible |= is_visible
                index.add_item(folded_title, row, column, string)
                if address in columns:
                    string.table_columns += (columns[address],)
                yield Cell(title, address, row, column, is_visible, string, style)
                continue
            number_columns[column] |= kind != "str"
            if with_all_cells and (value := cell.findtext(value_tag)):
                yield Cell(title, address, row, column, is_visible, value=value, value_type=kind)
        self._formulas.add_rules(name, title, root, is_sheet_visible)
        for table_name, table in tables.items():
            self._formulas.add_table(table_name, title, table)

    def _iter_table_columns(self, sheet: str) -> Iterator[tuple[str, tuple[str, Element]]]:
        """Yield each header cell's address with its table part name and column element."""
        for name in self._parts.find_related(sheet, "table").values():
            table = self._parts.get_root(name)
            corner = re.match(r"([A-Z]{1,3})(\d+)", table.get("ref", ""))
            if corner and table.get("headerRowCount") != "0":
                first_index = parse_column(corner[1])
                for index, column in enumerate(table.iter("{*}tableColumn"), first_index):
                    yield format_column(index) + corner[2], (name, column)


def _iter_cells(
    sheet: Element, namespace: str, filtered_areas: list[Area]
) -> Iterator[tuple[Element, str, int, int, bool]]:
    """Yield each cell of `sheet` with its stated address, its row, its column and whether either is hidden.

    A row in one of `filtered_areas` does not count as hidden, since the next filter may show it.
    """
    hidden_columns = {
        *range(parse_index(group.get("min")), min(parse_index(group.get("max")), MAX_COLUMN) + 1)
        for group in sheet.iterfind("{*}cols/{*}col")
        if _is_hidden(group)
    }
    row = column = 0
    row_tag, row_digits, is_row_hidden = namespace + "row", "", False
    for element in sheet.iter(row_tag, namespace + "c"):
        address = element.get("r", "")
        letters = address.rstrip("0123456789")
        if not letters and element.tag == row_tag:
            row, column, row_digits = parse_index(address) or row + 1, 0, ""
            is_row_hidden = _is_hidden(element) and not any(a.first_row <= row <= a.last_row for a in filtered_areas)
            continue
        if (digits := address[len(letters) :]) != row_digits:
            row, row_digits = parse_index(digits) or row, digits
        column = parse_column(letters[:3]) or column + 1
        yield element, address, row, column, is_row_hidden or column in hidden_columns


def _is_hidden(element: Element) -> bool:
    return element.get("hidden") in ("1", "true")
