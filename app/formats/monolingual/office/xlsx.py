"""Excel workbooks. Targets are written as strings, so they are never evaluated as formulas."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from app.formats.base import TagError, UnwritableTargetError
from app.formats.monolingual.inline_content import (
    InlineContent,
    Run,
)
from app.formats.monolingual.office import drawing
from app.formats.monolingual.office import xlsx_references as references
from app.formats.monolingual.office.appearance import OfficeAppearance, iter_picture_units
from app.formats.monolingual.office.formula_rewriting import rewrite_formulas
from app.formats.monolingual.office.formula_syntax import Area, parse_area
from app.formats.monolingual.office.parts import (
    OfficePackage,
    iter_alt_text_units,
    make_plain_unit,
)
from app.formats.monolingual.office.xlsx_extras import (
    describe_cell,
    iter_non_cell_units,
    iter_number_format_units,
    make_value_unit,
)
from app.formats.monolingual.office.xlsx_formulas import FormulaSet
from app.formats.monolingual.office.xlsx_sheets import Cell, SheetReader
from app.formats.monolingual.office.xlsx_strings import CellString, StringTable, write_runs
from app.formats.monolingual.office.xlsx_texts import TextIndex
from app.formats.monolingual.text_units import Document, TextUnit
from app.formats.result_changes import ChangedResultsError
from app.formats.structure import PARAGRAPH, BlockKind, Structure
from tm.exchange.ooxml import get_relationship_id
from tm.exchange.xml import Element
from tm.records.project import ReadOptions
from tm.records.segment import Note
from tm.text.languages import LanguagePair

_CHART_PART = re.compile(r"charts/chart[^/]*\.xml$", re.IGNORECASE)


def open_document(data: bytes, _: LanguagePair, options: ReadOptions) -> Document:
    workbook = _Workbook(parts := OfficePackage(data, options))
    iter_displayed_units = partial(workbook.iter_units, with_all_cells=True)
    iter_bare_units = partial(workbook.iter_units, with_context=False)
    return Document(
        workbook.iter_units(), workbook.save, OfficeAppearance(parts), iter_displayed_units, iter_bare_units
    )


class _Workbook:
    def __init__(self, parts: OfficePackage) -> None:
        self._parts = parts
        self._main = parts.find_main_part("workbook", "an Excel workbook")
        sheets = parts.find_related(self._main, "worksheet", "chartsheet")
        self._sheet_elements = list(parts.get_root(self._main).iter("{*}sheet"))
        elements = {sheets[link]: e for e in self._sheet_elements if (link := get_relationship_id(e)) in sheets}
        self._sheets = {name: element.get("name", "") for name, element in elements.items()}
        self._visible_sheets = {
            name: element
            for name, element in elements.items()
            if not parts.excludes_hidden or element.get("state", "visible") == "visible"
        }
        # By case-folded original name.
        self._sheet_names = {e.get("name", "").casefold(): e.get("name", "") for e in self._sheet_elements}
        self._renamed_sheets: dict[str, str] = {}  # The new names by passage key.
        for name in islice(self._sheets, 1):  # It is parsed beside the shared strings.
            parts.prefetch_root(name)
        self._strings = StringTable(parts, self._main)
        self._index = TextIndex()
        self._formulas = FormulaSet(self._index, self._sheet_names)
        self._reader = SheetReader(parts, self._strings, self._formulas)

    def iter_units(self, with_all_cells: bool = False, with_context: bool = True) -> Iterator[TextUnit]:
        """Yield the units. `with_all_cells` adds numbers, formula results and repeated strings.

        Without `with_context`, the units of cells lack their notes and structure.
        """
        parts, formulas = self._parts, self._formulas
        # Read all sheets before writing any unit: they share strings, and formulas show hidden cells.
        cells = [
            *self._reader.read_sheet(name, title, name in self._visible_sheets, with_all_cells)
            for name, title in self._sheets.items()
        ]
        formulas.add_names(self._main, parts.get_root(self._main))
        has_hidden_cells = not all(cell.is_visible for cell in cells)
        formulas.link_texts(list(self._iter_chart_areas()), has_hidden_cells)
        if has_hidden_cells:
            visible_strings = {cell.string for cell in cells if cell.is_visible}
            cells = [
                cell
                for cell in cells
                if cell.is_visible or (cell.string and cell.string.is_visible and cell.string not in visible_strings)
            ]
        self._index.passages += [cell.string for cell in cells if cell.string]
        formula_units, sheet_name_units = formulas.list_units(), list(self._iter_sheet_name_units())
        yield from self._iter_cell_units(cells, with_all_cells, with_context)
        for name in filter(self._visible_sheets.__contains__, self._reader.cached_sheets):
            yield from parts.bind_units(name, iter_non_cell_units(parts.get_root(name), self._sheets[name]))
        visited_parts: set[str] = set()
        for name in self._visible_sheets:
            yield from self._iter_attached_units(name, visited_parts)
        yield from formula_units
        for name in parts.find_related(self._main, "styles").values():
            yield from parts.bind_units(name, iter_number_format_units(parts.get_root(name), self._reader.used_styles))
        yield from sheet_name_units

    def save(self, languages: LanguagePair) -> bytes:
        parts = self._parts
        failures = rewrite_formulas(self._formulas, self._sheet_names, languages, parts.mark_modified)
        name_counts = Counter(name.casefold() for name in self._sheet_names.values())
        duplicates = (key for key, name in self._renamed_sheets.items() if name_counts[name.casefold()] > 1)
        errors = failures.invalid_targets | dict.fromkeys(duplicates, "another sheet has the same name")
        for string in self._strings.strings:
            if (leader := string.leader) and string.is_changed:
                try:
                    self._strings.write_string(string, [Run(leader.target)], languages)
                except UnwritableTargetError as error:
                    errors[leader.key] = str(error)
        if errors:
            raise TagError.from_failures(errors)
        tables = [*parts.find_related(sheet, "table").values() for sheet in self._sheets]
        formula_parts = [self._main, *self._reader.cached_sheets, *tables]
        for name in formula_parts if self._strings.column_renames else ():
            if references.rename_table_columns(parts.get_root(name), self._strings.column_renames):
                parts.mark_modified(name)
        if self._renamed_sheets:
            references.update_sheet_references(parts, formula_parts, self._sheet_names)
        pivot_parts = [*parts.find_related(sheet, "pivotTable").values() for sheet in self._sheets]
        pivot_parts += parts.find_related(self._main, "pivotCacheDefinition").values()
        charts = filter(_CHART_PART.search, parts.names)
        if not references.update_text_copies(parts, [*formula_parts[1:], *pivot_parts, *charts], self._index):
            failures.changed_results = failures.pivot_results | failures.changed_results
        self._request_recalculation()
        data = parts.save(languages)
        if failures.changed_results:
            raise ChangedResultsError.from_file(failures.changed_results, data)
        return data

    def _request_recalculation(self) -> None:
        """Make Excel recalculate on opening, since a stored result may have been built from the source text."""
        settings = self._parts.get_root(self._main).find("{*}calcPr")
        if settings is not None and any(formula.cells for formula in self._formulas.formulas):
            settings.set("fullCalcOnLoad", "1")
            self._parts.mark_modified(self._main)

    def _iter_cell_units(self, cells: list[Cell], with_all_cells: bool, with_context: bool) -> Iterator[TextUnit]:
        """Yield a unit for each string; for a shared string, only at its first use."""
        write_string, yielded_strings = self._strings.write_string, set[CellString | None]()
        structure, notes = PARAGRAPH, tuple[Note, ...]()
        for cell in cells:
            if (is_repetition := (string := cell.string) in yielded_strings) and not with_all_cells:
                continue
            if with_context:
                structure = describe_cell(cell.sheet, cell.address, cell.row, cell.column)
                notes = (Note(f"{cell.sheet}!{cell.address}"),)
            if not string:
                yield make_value_unit(cell.value, cell.value_type, structure)
                continue
            is_plain = string.text_element is not None
            content = InlineContent(
                [Run(string.source)] if is_plain else self._strings.list_runs(string.element, cell.style)
            )
            yield TextUnit(string.key, content, partial(write_string, string), notes, None, structure, is_repetition)
            yielded_strings.add(string)

    def _iter_attached_units(self, name: str, visited_parts: set[str]) -> Iterator[TextUnit]:
        """Yield the notes, pictures, shapes and charts of sheet `name`."""
        parts, title = self._parts, self._sheets[name]
        for part in parts.find_related(name, "comments").values():
            structure, notes = Structure(BlockKind.NOTE, section=title), (Note("Note on a cell"),)
            for number, comment in enumerate(parts.get_root(part).iterfind(".//{*}comment/{*}text"), 1):
                content, write = InlineContent(self._strings.list_runs(comment)), partial(write_runs, comment)
                yield from parts.bind_units(part, [TextUnit(str(number), content, write, notes, structure=structure)])
        for part in sorted(set(parts.find_related(name, "drawing").values()) - visited_parts):
            yield from parts.bind_units(part, iter_picture_units(parts.get_root(part), title))
            yield from parts.bind_units(part, iter_alt_text_units(drawing.list_shapes(parts, part)))
            for chart in sorted(set(parts.find_related(part, "chart").values()) - visited_parts):
                values = parts.get_root(chart).findall(".//{*}strLit/{*}pt/{*}v")
                yield from parts.bind_units(chart, drawing.iter_chart_label_units("category", values))
        yield from drawing.iter_graphic_units(parts, [name], visited_parts)

    def _iter_sheet_name_units(self) -> Iterator[TextUnit]:
        # Macros and computed references name a sheet in ways that cannot be updated.
        is_offered = not (self._formulas.builds_addresses or self._parts.find_related(self._main, "vbaProject"))
        for number, (name, element) in enumerate(self._visible_sheets.items(), 1):
            write = partial(self._rename_sheet, f"{self._main}#sheet {number}", element)
            unit = make_plain_unit(f"sheet {number}", self._sheets[name], write, "Name of a sheet")
            yield from self._parts.bind_units(
                self._main, [replace(unit, is_offered=is_offered, max_length=references.MAX_SHEET_NAME_LENGTH)]
            )

    def _rename_sheet(self, key: str, element: Element, name: str) -> None:
        if len(element.get("name", "")) <= references.MAX_SHEET_NAME_LENGTH:  # LibreOffice allows longer names.
            references.check_sheet_name(name)
        self._sheet_names[element.get("name", "").casefold()] = self._renamed_sheets[key] = name
        element.set("name", name)

    def _iter_chart_areas(self) -> Iterator[Area]:
        for sheet in self._visible_sheets:
            for name in self._parts.find_related(sheet, "drawing").values():
                for chart in map(self._parts.get_root, self._parts.find_related(name, "chart").values()):
                    yield from filter(None, (parse_area(formula.text or "", "") for formula in chart.iter("{*}f")))
