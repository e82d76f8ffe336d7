"""The texts that reach a formula through cells, other formulas, defined names and drop-down lists."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, reduce
from itertools import product
from math import prod

from app.formats.monolingual.office.formula_evaluation import (
    compose_text,
    generate_text,
    iter_substrings,
    joins_array,
    make_unknown_text,
)
from app.formats.monolingual.office.formula_syntax import (
    MAX_COLUMN,
    MAX_ROW,
    Area,
    Node,
    NodeKind,
    is_overlapping,
    merge_areas,
    parse_area,
    parse_integer,
    unquote_name,
)
from app.formats.monolingual.office.formula_texts import (
    NUMBER,
    PLACEHOLDER,
    UNKNOWN,
    Groups,
    TextGroup,
    WorkBudget,
    find_changed_text,
    get_identity,
    is_number,
    list_texts,
    make_computed_text,
)
from app.formats.monolingual.office.formula_usage import Value, ValueKind, Values
from app.formats.monolingual.office.xlsx_formulas import Formula, FormulaSet, Referent, Scope, get_columns
from app.formats.monolingual.office.xlsx_texts import CellIndex, Text

_MAX_DEPTH = 40  # Of nested evaluations, to stay below Python's recursion limit.
_MAX_GROUP_COUNT = 8  # More groups than this are merged into one.
_MIN_RUNNING_ROWS = 100
_ANY_NUMBER = make_computed_text(NUMBER)
_COLUMN_TEMPLATE = re.compile(rf"\$?([A-Za-z]{{1,3}})\$?[0-9{NUMBER}]+(?::\$?([A-Za-z]{{1,3}})\$?[0-9{NUMBER}]+)?")
_NAME_TEMPLATE = re.compile(rf"[^\W\d]{{4}}|[_{UNKNOWN}]")  # It may be a name, which can refer to any sheet.

type _Item = Text | TextGroup | Area


class TextResolver:
    """Finds a superset of the texts that a value can be. Use it only once all translations are set.

    A composed text with more than `max_combinations` combinations of inputs counts as unknown. With
    `follows_lists`, a cell can have any text of its drop-down list.
    """

    def __init__(self, formulas: FormulaSet, budget: WorkBudget, max_combinations: int, follows_lists: bool) -> None:
        self._formulas, self.budget, self._max_combinations = formulas, budget, max_combinations
        self._follows_lists = follows_lists
        self._area_groups: dict[tuple[Area, bool], Groups] = {}
        self._small_groups: dict[tuple[object, ...], TextGroup] = {}
        self._composed_groups: dict[tuple[object, ...], TextGroup] = {}  # By function and arguments.
        self._active_keys: set[object] = set()  # The areas and values that are being evaluated.

    def collect_texts(self, scope: Scope, values: Values, *, with_numbers: bool = False) -> Groups:
        """Return the texts of `values`. `with_numbers` adds what numbers and blank cells are converted to."""
        return self._collect_groups(self._iter_items(scope, values, False, with_numbers), False)

    def collect_origins(self, scope: Scope, values: Values) -> Groups:
        """Return the texts of `values`, with each composed text replaced by those from which it is built."""
        return self._collect_groups(self._iter_items(scope, values, True), True)

    def list_areas(self, scope: Scope, values: Values) -> list[Area]:
        return [item for item in self._iter_items(scope, values, True) if isinstance(item, Area)]

    def may_hold_text(self, area: Area) -> bool:
        has_list = any(is_overlapping(cells, area) for cells, _ in self._drop_down_lists[area.sheet])
        return has_list or bool(self._formulas.index.count_items(area) or self._formula_cells.count_items(area))

    def has_only_text_cells(self, area: Area) -> bool:
        return self._formulas.index.count_items(area) >= area.cell_count

    def list_constant_texts(self, scope: Scope, values: Values) -> list[Text] | None:
        """Return the texts of a single row or column in cell order, or None if `values` are anything else."""
        area = self._find_direct_area(scope, values)
        if not area or (area.first_row != area.last_row and area.first_column != area.last_column):
            return None
        self.budget.spend_steps(self._formulas.index.count_items(area))
        return None if self._formula_cells.count_items(area) else list(self._formulas.index.iter_items(area))

    def make_group(self, texts: Iterable[Text]) -> TextGroup:
        """Return a group of `texts`. Equal small groups are one object, so their comparisons are cached."""
        group = TextGroup(texts)
        if len(group) > _MAX_GROUP_COUNT:
            return group
        return self._small_groups.setdefault(tuple((get_identity(t), t.get_passage()) for t in group.texts), group)

    def _find_direct_area(self, scope: Scope, values: Values) -> Area | None:
        """Return the area if `values` are a single reference, or a name for one."""
        if len(values) != 1 or values[0].kind is not ValueKind.OPERAND or values[0].wrapper:
            return None
        match list(self._formulas.iter_referents(scope, values[0])):
            case [Area() as area]:
                return area
        return None

    def _collect_groups(self, items: Iterable[_Item], only_origins: bool) -> Groups:
        texts: list[Text] = []
        groups: dict[TextGroup, None] = {}
        visited_areas: set[Area] = set()
        pending = deque(items)
        while pending:
            self.budget.spend_steps(1)
            if isinstance(item := pending.popleft(), Text):
                texts.append(item)
            elif isinstance(item, TextGroup):
                groups[item] = None
            elif item not in visited_areas:
                visited_areas.add(item)
                key = item, only_origins
                if key not in self._area_groups and self._can_activate_key(key):
                    with self._activate_key(key):
                        self._area_groups[key] = self._collect_groups([item], only_origins)
                if key in self._area_groups:
                    groups |= dict.fromkeys(self._area_groups[key])
                else:  # It is in a cycle or a long chain, or is the area for which this call was made.
                    pending += self._iter_cell_items(item, only_origins)
        if len(groups) > _MAX_GROUP_COUNT:
            self.budget.spend_steps(sum(map(len, groups)))
            return [self.make_group([*texts, *list_texts(list(groups))])]
        return [self.make_group(texts), *groups] if texts else list(groups)

    def _can_activate_key(self, key: object) -> bool:
        return key not in self._active_keys and len(self._active_keys) < _MAX_DEPTH

    @contextmanager
    def _activate_key(self, key: object) -> Iterator[None]:
        self._active_keys.add(key)
        try:
            yield
        finally:
            self._active_keys.remove(key)

    def _iter_cell_items(self, area: Area, only_origins: bool) -> Iterator[_Item]:
        """Yield the texts in `area`, and what its formulas and drop-down lists can put there."""
        yield from self._formulas.index.iter_items(area)
        scopes = list(dict.fromkeys(self._formula_cells.iter_items(area)))
        lists = self._drop_down_lists[area.sheet]
        self.budget.spend_steps(len(lists) // 10)
        scopes += [scope for cells, scope in lists if is_overlapping(cells, area)]
        for scope in scopes:
            yield from self._iter_items(scope, scope.formula.usage.results, only_origins)

    def _iter_items(
        self, scope: Scope, values: Values, only_origins: bool, with_numbers: bool = False
    ) -> Iterator[_Item]:
        pending, visited_keys = deque((scope, value) for value in values), set()
        while pending:
            scope, value = pending.popleft()
            if (key := (value.node, value.column, value.row)) in visited_keys:
                continue
            visited_keys.add(key)
            self.budget.spend_steps(2)
            if value.kind is ValueKind.COMPOSED and only_origins:
                pending += ((scope, input_value) for inputs in value.inputs for input_value in inputs)
                continue
            for item in self._resolve_value(scope, value, with_numbers):
                if isinstance(item, Area):
                    yield _extend_running_range(item, scope)
                    yield from [_ANY_NUMBER] * (with_numbers and not self.has_only_text_cells(item))
                elif isinstance(item, Text | TextGroup):
                    yield item
                else:
                    pending += ((Scope(item.formula, scope.cells), result) for result in item.values)

    def _resolve_value(self, scope: Scope, value: Value, with_numbers: bool) -> Iterable[Text | TextGroup | Referent]:
        match value.kind:
            case ValueKind.STRING:
                return scope.get_string_texts(value.node)
            case ValueKind.OPERAND if value.node.text.isdecimal():
                return [make_computed_text(value.node.text)] * with_numbers
            case ValueKind.OPERAND:
                return self._resolve_reference(scope, value) or [_ANY_NUMBER] * with_numbers
            case ValueKind.NUMBER:
                return [_ANY_NUMBER] * with_numbers
            case ValueKind.GENERATED:
                return [generate_text(value.node)]
            case ValueKind.RULE_CELLS:
                return scope.formula.rule_areas
            case ValueKind.ALL_CELLS:
                return self._list_sheet_areas()
        if not self._can_activate_key(key := (value.node, scope.cells)):
            if value.kind is ValueKind.COMPOSED:
                return [self._make_unknown_text(scope, value)]
            return [make_computed_text(UNKNOWN)] if value.kind is ValueKind.SUBSTRING else self._list_sheet_areas()
        with self._activate_key(key):
            if value.kind is ValueKind.COMPOSED:
                return self._compose_texts(scope, value)
            if value.kind is ValueKind.REFERENCE:
                return self._compute_areas(scope, value)
            texts = list_texts(self.collect_texts(scope, value.inputs[0], with_numbers=True))
            self.budget.spend_steps(len(texts))
            if value.kind is ValueKind.SUBSTRING:
                return list(iter_substrings(value.node, texts))
            return [*self._resolve_address(scope, value.node, text.source) for text in texts]

    def _resolve_reference(self, scope: Scope, value: Value) -> list[Text | Referent]:
        if value.node.text.lstrip("'").startswith("[") and "!" in value.node.text:  # A cell of another workbook.
            return [make_computed_text(UNKNOWN)]
        return list(self._formulas.iter_referents(scope, value))

    def _resolve_address(self, scope: Scope, call: Node, address: str) -> Sequence[Text | Referent]:
        """Return the cells to which the INDIRECT `call` may refer by `address`, which may be a template."""
        prefix, _, reference = address.rpartition("!")
        if not PLACEHOLDER.search(address) and len(call.children) == 1:
            # The address is not relative to the cells over which the formula is filled.
            fixed_scope = scope._replace(cells=scope.formula.anchor._replace(sheet=scope.cells.sheet))
            return self._resolve_reference(fixed_scope, Value(ValueKind.OPERAND, Node(NodeKind.OPERAND, address)))
        if is_number(address) and ":" not in address:
            return []
        sheet = unquote_name(prefix).casefold() or scope.cells.sheet
        if not sheet or PLACEHOLDER.search(prefix) or (not prefix and _NAME_TEMPLATE.search(reference)):
            return self._list_sheet_areas()
        columns = _COLUMN_TEMPLATE.fullmatch(reference) if len(call.children) == 1 else None
        area = parse_area(f"{columns[1]}:{columns[2] or columns[1]}", sheet) if columns else None
        return [area or Area(sheet, 1, 1, MAX_ROW, MAX_COLUMN)]

    def _compute_areas(self, scope: Scope, value: Value) -> list[Area]:
        areas = self.list_areas(scope, value.inputs[0])
        if value.node.kind is NodeKind.RANGE:
            sheets = {area.sheet for area in areas}
            return [reduce(merge_areas, [area for area in areas if area.sheet == sheet]) for sheet in sorted(sheets)]
        rows, columns, height, width = [*map(parse_integer, value.node.children[1:]), 0, 0, 0, 0][:4]
        results = []
        for area in areas:
            top, bottom = _offset_axis(area.first_row, area.last_row, rows, height, MAX_ROW)
            left, right = _offset_axis(area.first_column, area.last_column, columns, width, MAX_COLUMN)
            results.append(Area(area.sheet, top, left, bottom, right))
        return results

    def _compose_texts(self, scope: Scope, value: Value) -> Sequence[Text | TextGroup]:
        call, groups = value.node, []
        if joins_array(call):
            return [self._make_unknown_text(scope, value)]
        options = [(node.kind, node.text, parse_integer(node)) for node in call.children[len(value.inputs) :]]
        for arguments in self._iter_argument_sets(scope, value):
            combination_count = prod(sum(map(len, argument)) for argument in arguments)
            if combination_count > self._max_combinations:
                return [self._make_unknown_text(scope, value)]
            if (key := (call.text, *options, *map(tuple, arguments))) not in self._composed_groups:
                self.budget.spend_steps(combination_count * (len(arguments) + 2))
                texts = (compose_text(call, combination) for combination in product(*map(list_texts, arguments)))
                self._composed_groups[key] = self.make_group(texts)
            groups.append(self._composed_groups[key])
        return groups

    def _iter_argument_sets(self, scope: Scope, value: Value) -> Iterator[list[Groups]]:
        """Yield the texts of each input of `value`. Inputs that are parallel columns are combined row by row."""
        columns = {}
        for index, values in enumerate(value.inputs):
            if (area := self._find_direct_area(scope, values)) and area.cell_count > 1:
                columns[index] = area
        shapes = {(a.sheet, a.first_row, a.last_row, a.last_column - a.first_column) for a in columns.values()}
        if len(columns) < 2 or len(shapes) > 1 or shapes.pop()[-1]:
            columns = {}
        arguments = [
            () if index in columns else self.collect_texts(scope, values, with_numbers=True)
            for index, values in enumerate(value.inputs)
        ]
        if not columns:
            yield arguments
            return
        indexes: tuple[CellIndex[Text] | CellIndex[Scope], ...] = self._formulas.index, self._formula_cells
        rows = {*index.iter_rows(area) for index in indexes for area in columns.values()}
        for row in sorted({*rows, next(iter(columns.values())).last_row}):  # The last row may stand for blank ones.
            for index, area in columns.items():
                cell = area._replace(first_row=row, last_row=row)
                arguments[index] = self._collect_groups(
                    [cell, *[_ANY_NUMBER] * (not self.has_only_text_cells(cell))], False
                )
            yield arguments

    def _make_unknown_text(self, scope: Scope, value: Value) -> Text:
        origin = find_changed_text(self.collect_origins(scope, [value]))
        return make_unknown_text([origin] if origin else [])

    def _list_sheet_areas(self) -> list[Area]:
        return [Area(sheet, 1, 1, MAX_ROW, MAX_COLUMN) for sheet in self._formulas.sheets]

    @cached_property
    def _formula_cells(self) -> CellIndex[Scope]:
        """The scope of the formula that computes each cell, except those that return only numbers."""
        index = CellIndex[Scope]()
        for formula in filter(_may_return_text, self._formulas.formulas):
            for row, column, _ in formula.cells:
                scope = Scope(formula, Area(formula.area.sheet, row, column, row, column))
                index.add_item(formula.area.sheet, row, column, scope)
            for row, column in formula.array_cells:
                index.add_item(formula.area.sheet, row, column, formula.scope)
        return index

    @cached_property
    def _drop_down_lists(self) -> defaultdict[str, list[tuple[Area, Scope]]]:
        """By sheet, the cells with a drop-down list. Equal lists in the same columns are merged."""
        merged_lists: dict[object, tuple[Area, Scope]] = {}
        for formula in self._formulas.formulas:
            if formula.is_list and self._follows_lists:
                choices = formula.element.text, *self._formulas.list_displayed_areas(formula, formula.usage.results)
                is_computed = any(value.inputs for value in formula.usage.results)
                for area in formula.rule_areas:
                    key = get_columns(area), choices, is_computed and formula
                    cells, scope = merged_lists.get(key, (area, formula.scope))
                    merged_lists[key] = merge_areas(cells, area), scope
        lists = defaultdict(list)
        for cells, scope in merged_lists.values():
            lists[cells.sheet].append((cells, scope))
        return lists


def _may_return_text(formula: Formula) -> bool:
    return any(value.kind is not ValueKind.NUMBER for value in formula.usage.results)


def _extend_running_range(area: Area, scope: Scope) -> Area:
    """Extend a long range that ends beside its formula, such as `A$1:A999`, so that all rows share one area."""
    is_long = area.last_row - area.first_row > _MIN_RUNNING_ROWS
    is_running = is_long and scope.cells.cell_count == 1 and 0 <= scope.cells.last_row - area.last_row <= 1
    return area._replace(last_row=MAX_ROW) if is_running else area


def _offset_axis(first: int, last: int, offset: int | None, size: int | None, maximum: int) -> tuple[int, int]:
    """Apply the `offset` and `size` of OFFSET to the coordinates of one axis. None stands for any number."""
    if offset is None or size is None or size < 0:
        return 1, maximum
    return max(first + offset, 1), min(last + offset + max(size - 1, 0), maximum)
