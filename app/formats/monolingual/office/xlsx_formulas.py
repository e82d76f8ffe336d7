"""A workbook's formulas, conditional formats and validation rules, and the text that they display."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import product
from typing import NamedTuple

from app.formats.monolingual.inline_content import validate_xml_text
from app.formats.monolingual.office.formula_syntax import (
    MAX_COLUMN,
    MAX_ROW,
    Area,
    Node,
    is_overlapping,
    merge_areas,
    parse_area,
    split_range,
)
from app.formats.monolingual.office.formula_usage import (
    RULE_CELLS,
    Comparison,
    FormulaUsage,
    Matching,
    Value,
    ValueKind,
    Values,
    analyse_formula,
    iter_displayed_values,
    list_displayed_strings,
)
from app.formats.monolingual.office.parts import contains_word, make_plain_unit
from app.formats.monolingual.office.xlsx_extras import format_address
from app.formats.monolingual.office.xlsx_texts import CellIndex, Text, TextIndex
from app.formats.monolingual.text_units import TextUnit
from tm.exchange.ooxml import unescape_text
from tm.exchange.xml import Element, get_local_name
from tm.limits import MAX_XML_ELEMENTS, check_item_count

MAX_STRING_LENGTH = 255  # Excel's limit for a string in a formula.
# Arithmetic on references and these functions, which is most of a typical workbook, returns no text.
_NUMERIC_FORMULA = re.compile(
    r"(?=.*?(?:[-*/]|[\w)] *\+|\w\())(?:(?:SUM|AVERAGE|ROUND|MIN|MAX|ABS)\(|[\w$:!.,]++(?!\()|[-+*/^%() ])*+"
)
_NAMED_OPERAND = re.compile(r"(?<![\w$:!.])(?![\d.]++(?![\w:]))[\w$:!.]++(?!\()")  # Of a numeric formula.
_QUOTE = re.compile('"')
_ADDRESS_CALL = re.compile(r"(?:INDIRECT|HYPERLINK|ADDRESS|CELL|SHEET)\(", re.IGNORECASE)
_INDIRECT_CALL = re.compile(r"INDIRECT\(", re.IGNORECASE)
_TABLE_REFERENCE = re.compile(r"([\w.\\]*)(\[.*\])", re.DOTALL)
_TABLE_SPECIFIER = re.compile(r"\[((?:'.|[^\[\]'@])(?:'.|[^\[\]'])*+)\]", re.DOTALL)


@dataclass(slots=True, eq=False)
class Formula:
    part: str
    key: str  # Unique in `part`, if the formula can display text.
    element: Element
    anchor: Area  # The cell from which its relative references start.
    area: Area  # The cells to which it applies. The sheet is empty for a defined name.
    location: str
    is_visible: bool = True
    rule: Element | None = None  # Its conditional format or validation rule.
    rule_areas: Sequence[Area] = ()
    parsed_usage: FormulaUsage | None = None
    is_template: bool = False  # It only fills a table's new rows, so it has no result.
    # The row, column and element of each cell that has it, which are several for a shared formula.
    cells: list[tuple[int, int, Element]] = field(default_factory=list)
    array_area: Area | None = None  # The cells that an array formula fills.
    array_results: list[Element] = field(default_factory=list)  # The stored texts of all but the first.
    # The displayed texts in each string: one, or the choices of a list.
    texts: dict[Node, list[Text]] = field(default_factory=dict)

    @property
    def usage(self) -> FormulaUsage:
        """Analysed at first use, since an import needs it for few formulas."""
        if self.parsed_usage is None:
            self.parsed_usage = analyse_formula(self.element.text or "")
        return self.parsed_usage

    @property
    def is_list(self) -> bool:
        return self.rule is not None and self.rule.get("type") == "list"

    @property
    def scope(self) -> Scope:
        return Scope(self, self.area)

    @property
    def array_cells(self) -> Iterable[tuple[int, int]]:
        if not (area := self.array_area):
            return ()
        return product(range(area.first_row, area.last_row + 1), range(area.first_column, area.last_column + 1))


class Scope(NamedTuple):
    """A formula as it is computed for `cells`."""

    formula: Formula
    cells: Area
    strings: Mapping[Node, Text] | None = None  # The strings that are rewritten though they are not displayed.

    def get_string_texts(self, node: Node) -> list[Text]:
        if self.strings and node in self.strings:
            return [self.strings[node]]
        return self.formula.texts.get(node) or [Text(node.text, "", "")]


class NameValues(NamedTuple):
    """The values of a defined name that is not a plain reference."""

    formula: Formula
    values: Values


type Referent = Area | NameValues


class _Table(NamedTuple):
    area: Area
    header_row_count: int
    totals_row_count: int
    columns: dict[str, int]  # By case-folded name.


class FormulaSet:
    """The formulas that may involve text. Add the cells in order, then call `link_texts`."""

    def __init__(self, index: TextIndex, sheets: Iterable[str]) -> None:
        self.index = index
        self.sheets = [sheet.casefold() for sheet in sheets]
        self.formulas: list[Formula] = []
        self._shared: dict[tuple[str, str], Formula] = {}
        self._numeric_cells: list[tuple[str, str, Element, int, int]] = []
        self._array_formulas: dict[tuple[str, int, int], Formula] = {}  # By the sheet, row and column of each cell.
        self._strings = CellIndex[Text]()  # The strings that each cell's formula displays.
        self._names: defaultdict[str, list[Formula]] = defaultdict(list)  # Case-folded; a name may be in each sheet.
        self._tables: dict[str, _Table] = {}

    def add_cell(self, part: str, sheet: str, element: Element, row: int, column: int, is_visible: bool) -> None:
        text = element.text
        if _NUMERIC_FORMULA.fullmatch(text) if text else (part, element.get("si", "")) not in self._shared:
            self._numeric_cells.append((part, sheet, element, row, column))
        else:
            self._analyse_cell(part, sheet, element, row, column, is_visible)

    def add_array_result(self, sheet: str, element: Element, row: int, column: int) -> bool:
        """Add the stored text `element` of a cell without a formula. Return False if no array formula fills it."""
        formula = self._array_formulas.get((sheet.casefold(), row, column))
        if formula:
            formula.array_results.append(element)
        return bool(formula)

    @property
    def has_numeric_formulas(self) -> bool:
        return bool(self._numeric_cells)

    def analyse_numeric_formulas(self, may_hold_text: Callable[[Area], bool]) -> None:
        """Add those of the formulas that `add_cell` skipped which may convert a cell's text to a number."""
        for part, sheet, element, row, column in self._numeric_cells:
            areas = (parse_area(operand, sheet) for operand in _NAMED_OPERAND.findall(element.text or ""))
            if element.get("t") == "shared" or any(
                not area or ":" in area.sheet or may_hold_text(area) for area in areas
            ):
                self._analyse_cell(part, sheet, element, row, column, is_visible=False)
        self._numeric_cells.clear()

    def _analyse_cell(self, part: str, sheet: str, element: Element, row: int, column: int, is_visible: bool) -> None:
        cell, shared_id = Area(sheet.casefold(), row, column, row, column), (part, element.get("si", ""))
        if element.text:
            location = f"{sheet}!{format_address(row, column)}"
            formula = Formula(part, f"formula {row}.{column}", element, cell, cell, location, is_visible)
            self.formulas.append(formula)
            if element.get("t") == "shared":
                self._shared[shared_id] = formula
            elif element.get("t") == "array":
                formula.array_area = parse_area(element.get("ref", ""), sheet) or cell
                cell_count = len(self._array_formulas) + formula.array_area.cell_count
                check_item_count(cell_count, MAX_XML_ELEMENTS, "cells in array formulas")
                self._array_formulas |= {(cell.sheet, *position): formula for position in formula.array_cells}
        elif shared_id in self._shared:
            formula = self._shared[shared_id]
            formula.area = merge_areas(formula.area, cell)
            formula.is_visible |= is_visible
        else:
            return
        formula.cells.append((row, column, element))

    def add_rules(self, part: str, sheet: str, root: Element, is_visible: bool) -> None:
        """Add the conditional formats and validation rules of a sheet, including those in extensions."""
        for number, rule in enumerate(root.iter("{*}cfRule", "{*}dataValidation"), 1):
            owner = next(rule.iterancestors("{*}conditionalFormatting"), rule)
            ranges = (owner.get("sqref") or owner.findtext("{*}sqref", "")).split()
            areas = [area for reference in ranges if (area := parse_area(reference, sheet))]
            area = reduce(merge_areas, areas) if areas else Area(sheet.casefold(), 1, 1, 1, 1)
            anchor = area._replace(last_row=area.first_row, last_column=area.first_column)
            for element, usage in _iter_rule_usages(rule):
                key, location = f"rule {number}.{get_local_name(element)}", f"{sheet}!{' '.join(ranges[:3])}"
                self.formulas.append(
                    Formula(part, key, element, anchor, area, location, is_visible, rule, areas, usage)
                )

    def add_names(self, part: str, workbook: Element) -> None:
        anchor, area = Area("", 1, 1, 1, 1), Area("", 1, 1, MAX_ROW, MAX_COLUMN)
        for element in workbook.iterfind("{*}definedNames/{*}definedName"):
            name = element.get("name", "")
            formula = Formula(part, f"name {name}", element, anchor, area, f"the name {name}", False)
            self.formulas.append(formula)
            self._names[name.casefold()].append(formula)

    def add_table(self, part: str, sheet: str, table: Element) -> None:
        if not (area := parse_area(table.get("ref", ""), sheet)):
            return
        name, columns = table.get("displayName", ""), dict[str, int]()
        has_header, has_totals = table.get("headerRowCount") != "0", table.get("totalsRowCount", "0") != "0"
        self._tables[name.casefold()] = _Table(area, int(has_header), int(has_totals), columns)
        for index, column in enumerate(table.iter("{*}tableColumn"), area.first_column):
            columns[unescape_text(column.get("name", "")).casefold()] = index
            anchor = Area(area.sheet, first_row := area.first_row + has_header, index, first_row, index)
            cells, location = anchor._replace(last_row=max(area.last_row, first_row)), f"the table {name}"
            for element in column.iterchildren("{*}calculatedColumnFormula", "{*}totalsRowFormula"):
                formula = Formula(part, f"column {index}", element, anchor, cells, location, False, is_template=True)
                self.formulas.append(formula)

    def iter_referents(self, scope: Scope, value: Value) -> Iterator[Referent]:
        """Yield what the operand `value` refers to from any cell of `scope`."""
        text = value.node.text.strip(":")
        areas = self._parse_areas(scope, text)
        for formula in () if areas else self._names.get(text.rpartition("!")[2].casefold(), ()):
            results = formula.usage.results
            is_plain = len(results) == 1 and results[0].kind is ValueKind.OPERAND and not results[0].wrapper
            name_areas = self._parse_areas(Scope(formula, scope.cells), results[0].node.text) if is_plain else []
            areas += name_areas
            if not name_areas:
                yield NameValues(formula, results)
        if not areas and len(ends := split_range(text)) > 1:  # Such as `First:Last`, between two names.
            referents = (*self.iter_referents(scope, Value(value.kind, replace(value.node, text=end))) for end in ends)
            corners = [referent for referent in referents if isinstance(referent, Area)]
            areas = [reduce(merge_areas, corners)] if corners else []
        for area in areas:
            if value.column:
                yield area._replace(first_column=(column := area.first_column + value.column - 1), last_column=column)
            elif value.row:
                yield area._replace(first_row=(row := area.first_row + value.row - 1), last_row=row)
            else:
                yield area

    def _parse_areas(self, scope: Scope, reference: str) -> list[Area]:
        """Return the areas of an A1, 3-D or structured `reference`."""
        anchor, cells = scope.formula.anchor, scope.cells
        row_shifts = cells.first_row - anchor.first_row, cells.last_row - anchor.first_row
        column_shifts = cells.first_column - anchor.first_column, cells.last_column - anchor.first_column
        if not (area := parse_area(reference, cells.sheet, row_shifts, column_shifts)):
            return self._parse_table_areas(cells, reference) if self._tables else []
        if area.sheet and ":" not in area.sheet:
            return [area]
        indexes = [self.sheets.index(sheet) for sheet in area.sheet.split(":") if sheet in self.sheets]
        if area.sheet and len(indexes) < 2:  # As in `A1:Sheet!B2`.
            return []
        sheets = self.sheets[min(indexes) : max(indexes) + 1] if indexes else self.sheets
        return [area._replace(sheet=sheet) for sheet in sheets]

    def _parse_table_areas(self, cells: Area, reference: str) -> list[Area]:
        match = _TABLE_REFERENCE.fullmatch(reference := reference.removeprefix("[0]!"))
        name, brackets = match.groups() if match else (reference, "")
        enclosing_tables = (table for table in self._tables.values() if is_overlapping(table.area, cells))
        if not (table := self._tables.get(name.casefold()) if name else next(enclosing_tables, None)):
            return []
        escaped_names = _TABLE_SPECIFIER.findall(brackets.replace("[@", "[", 1).casefold())
        area, specifiers = table.area, [name for name in escaped_names if name.startswith("#")]
        if columns := [
            table.columns[n] for name in escaped_names if (n := re.sub("'(.)", r"\1", name)) in table.columns
        ]:
            area = area._replace(first_column=min(columns), last_column=max(columns))
        first_row, last_row = area.first_row + table.header_row_count, area.last_row - table.totals_row_count
        if "#this row" in specifiers or brackets.startswith("[@"):
            first_row, last_row = max(first_row, cells.first_row), min(last_row, cells.last_row)
        elif specifiers == ["#headers"]:
            first_row = last_row = area.first_row
        elif specifiers not in ([], ["#data"]):
            first_row, last_row = area.first_row, area.last_row
        return [area._replace(first_row=first_row, last_row=max(first_row, last_row))]

    def list_displayed_areas(self, formula: Formula, values: Values) -> list[Area]:
        """Return the areas whose text is in `values`, directly or through defined names."""
        areas, visited_names = [], {formula}
        pending = [(formula.scope, values)]
        while pending:
            scope, values = pending.pop()
            operands = (value for value in iter_displayed_values(values) if value.kind is ValueKind.OPERAND)
            for referent in (*self.iter_referents(scope, value) for value in operands):
                if isinstance(referent, Area):
                    areas.append(referent)
                elif referent.formula not in visited_names:
                    visited_names.add(referent.formula)
                    pending.append((Scope(referent.formula, scope.cells), referent.values))
        return areas

    def link_texts(self, chart_areas: Sequence[Area], has_hidden_cells: bool) -> None:
        """Index the strings that formulas display, and mark the hidden text that they or charts show as visible."""
        for formula in self._find_formulas(_QUOTE):
            for string_number, node in enumerate(list_displayed_strings(formula.usage.results), 1):
                sources = [choice.strip() for choice in node.text.split(",")] if formula.is_list else [node.text]
                key = f"{formula.part}#{formula.key}.{string_number}"
                formula.texts[node] = [
                    Text(source, f"{key}.{number}", formula.location, formula.is_visible)
                    for number, source in enumerate(sources, 1)
                ]
                for row, column, _ in formula.cells:
                    self._strings.add_item(formula.area.sheet, row, column, formula.texts[node][0])
        if not has_hidden_cells and all(formula.is_visible for formula in self.formulas if formula.cells):
            return
        areas = [*self.list_displayed_areas(f, f.usage.results) for f in self.formulas if f.is_visible]
        for text in self._iter_texts(merge_by_columns([*areas, *chart_areas], only_overlapping=True)):
            text.is_visible = True

    def _find_formulas(self, pattern: re.Pattern[str]) -> list[Formula]:
        return [formula for formula in self.formulas if pattern.search(formula.element.text or "")]

    def _iter_texts(self, areas: Iterable[Area]) -> Iterator[Text]:
        return (*index.iter_items(area) for area in areas for index in (self.index, self._strings))

    def list_units(self) -> list[TextUnit]:
        """Return a unit for each displayed string. It is offered unless a cell or an earlier one has its text."""
        units = []
        for formula in self.formulas:
            kind = "Choice in the drop-down list of" if formula.is_list else "Result of the formula in"
            for text in (*texts for texts in formula.texts.values()):
                if is_offered := text.is_visible and contains_word(text.source):
                    self.index.passages.append(text)
                    is_offered = self.index.find_passage(text.source) is text
                write = partial(_set_translation, text, formula.is_list)
                unit = make_plain_unit(text.key, text.source, write, f"{kind} {formula.location}")
                units.append(replace(unit, is_offered=is_offered))
        for text in self._iter_displayed_texts():
            if (leader := self.index.find_passage(text.source)) and leader is not text and leader.source == text.source:
                text.leader = leader
        return units

    @property
    def builds_addresses(self) -> bool:
        """True if a formula may compute a sheet's name, so that renaming the sheet would break it."""
        if any(formula.usage.builds_addresses for formula in self._find_formulas(_ADDRESS_CALL)):
            return True
        formulas = self._find_formulas(_INDIRECT_CALL)
        areas = [*self.list_displayed_areas(f, values) for f in formulas for values, _ in f.usage.inspected]
        return any("!" in text.source for text in self._iter_texts(merge_by_columns(areas)))

    def _iter_displayed_texts(self) -> Iterator[Text]:
        for formula in self.formulas:
            yield from (*texts for texts in formula.texts.values())


def _iter_rule_usages(rule: Element) -> Iterator[tuple[Element, FormulaUsage]]:
    """Yield each formula of a conditional format or validation rule, or `rule` itself if its formula is implied."""
    if rule.get("type") in ("duplicateValues", "uniqueValues"):
        yield rule, FormulaUsage(comparisons=[Comparison([RULE_CELLS], [RULE_CELLS])])
    for element in rule.iter("{*}formula", "{*}formula1", "{*}formula2", "{*}f"):
        if element.text and not len(element):
            usage = analyse_formula(element.text)
            if rule.get("type") == "cellIs":
                matching = Matching.EQUAL if rule.get("operator") in ("equal", "notEqual") else Matching.ORDER
                usage.comparisons.append(Comparison(usage.results, [RULE_CELLS], matching, 1))
            if rule.get("type") != "list":
                usage.results = ()
            yield element, usage


def merge_by_columns(areas: Iterable[Area], only_overlapping: bool = False) -> list[Area]:
    """Merge the `areas` with the same columns, so that visiting them all takes linear time."""
    merged: list[Area] = []
    for area in sorted(set(areas), key=lambda a: (a.sheet, a.first_column, a.last_column, a.first_row)):
        last = merged[-1] if merged else None
        has_same_columns = last and get_columns(last) == get_columns(area)
        if last and has_same_columns and not (only_overlapping and area.first_row > last.last_row):
            merged[-1] = merge_areas(last, area)
        else:
            merged.append(area)
    return merged


def get_columns(area: Area) -> tuple[str, int, int]:
    return area.sheet, area.first_column, area.last_column


def _set_translation(text: Text, is_choice: bool, translation: str) -> None:
    validate_xml_text(translation)
    text.translation = translation.strip() if is_choice else translation
