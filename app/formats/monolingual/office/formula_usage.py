"""What an Excel formula does with text, from its syntax alone: which values it returns, compares or takes apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from app.formats.monolingual.office import formula_functions as functions
from app.formats.monolingual.office.formula_syntax import Node, NodeKind, parse_formula, parse_integer

_MAX_VARIABLE_VALUES = 100  # Each variable of LET can double the values of the one before.


class ValueKind(Enum):
    STRING = auto()
    OPERAND = auto()  # A reference, name, number or Boolean.
    NUMBER = auto()  # The result of a call or operator that returns no text.
    COMPOSED = auto()  # Text that is built from the whole texts of its inputs.
    SUBSTRING = auto()  # A part of the source of its input.
    GENERATED = auto()  # Text that no translation changes.
    REFERENCE = auto()  # The cells that OFFSET or the range operator computes from its input.
    INDIRECT = auto()  # The cells whose address is the source of its input.
    RULE_CELLS = auto()  # The cells to which a conditional format applies.
    ALL_CELLS = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Value:
    """One of the values that an expression can have."""

    kind: ValueKind
    node: Node
    inputs: tuple[Values, ...] = ()  # By argument.
    column: int = 0  # If not 0, only this column or row of the reference is used.
    row: int = 0
    # The outermost call or variable that passes it on, if `node` itself cannot be replaced by an expression.
    wrapper: Node | None = None


type Values = Sequence[Value]


class Matching(Enum):
    EQUAL = auto()
    EXACT = auto()  # Case-sensitive.
    ORDER = auto()
    PATTERN = auto()  # The left side may have wildcards.
    CRITERION = auto()  # It may also start with an operator.
    PREFIX = auto()  # A criterion that matches the start of a text.
    CONTAINS = auto()  # A pattern that matches any part of a text.


@dataclass(frozen=True, slots=True)
class Comparison:
    left: Values
    right: Values
    matching: Matching = Matching.EQUAL
    restorable_side_count: int = 0  # 1 if `left` can be replaced by an expression; 2 if `right` can too.
    call: Node | None = None  # The lookup or criteria function.
    is_sorted: bool = False  # It finds the nearest match.


@dataclass(frozen=True, slots=True)
class TextTest:
    """A test of whether `value` contains (SEARCH, FIND), starts with (LEFT) or ends with (RIGHT) a string."""

    function: str
    value: Value
    string: str
    nodes: Sequence[Node]  # The string's occurrences, if another string can replace it.


@dataclass(slots=True)
class FormulaUsage:
    results: Values = ()
    comparisons: list[Comparison] = field(default_factory=list)
    tests: list[TextTest] = field(default_factory=list)
    # The arguments whose characters are read, each with whether the function converts it to text.
    inspected: list[tuple[Values, bool]] = field(default_factory=list)
    converted: list[Values] = field(default_factory=list)  # The arguments that are converted to numbers or Booleans.
    pivot_labels: list[Value] = field(default_factory=list)
    unknown_uses: list[tuple[str, Values]] = field(default_factory=list)  # Each with the function or construct.
    addresses: list[Node] = field(default_factory=list)  # Strings that are all or part of a reference.
    builds_addresses: bool = False  # A sheet name may be computed.


EMPTY_STRING = Value(ValueKind.STRING, Node(NodeKind.STRING))
RULE_CELLS = Value(ValueKind.RULE_CELLS, Node(NodeKind.OPERAND))
_ALL_CELLS = Value(ValueKind.ALL_CELLS, Node(NodeKind.OPERAND))


def analyse_formula(text: str) -> FormulaUsage:
    """Return the usage of the formula `text`. If it cannot be parsed, it may use any cell in any way."""
    analyser = _Analyser()
    if root := parse_formula(text):
        analyser.usage.results = analyser.trace_values(root)
    else:
        analyser.usage.unknown_uses.append(("an expression that cannot be parsed", [_ALL_CELLS]))
    return analyser.usage


def iter_displayed_values(values: Values) -> Iterator[Value]:
    """Yield each of `values`, and the inputs whose text it includes, once and in the order of the arguments."""
    pending, visited = list(reversed(values)), set()
    while pending:
        if (key := ((value := pending.pop()).node, value.column, value.row)) in visited:
            continue
        visited.add(key)
        yield value
        if value.kind in (ValueKind.COMPOSED, ValueKind.REFERENCE):
            inputs = value.inputs[::2] if value.node.text == "SUBSTITUTE" else value.inputs
            pending += reversed([*values for values in inputs])


def list_displayed_strings(values: Values) -> list[Node]:
    return [value.node for value in iter_displayed_values(values) if value.kind is ValueKind.STRING]


def tests_emptiness(comparison: Comparison) -> bool:
    """Return True if `comparison` compares with the empty string."""
    right = comparison.right
    is_empty = all(value.kind is ValueKind.STRING and not value.node.text for value in right)
    return is_empty and comparison.matching in (Matching.EQUAL, Matching.ORDER)


class _Analyser:
    def __init__(self) -> None:
        self.usage = FormulaUsage()
        self._variables: dict[str, Values] = {}

    def trace_values(self, node: Node) -> Values:
        """Record how `node` uses text, and return the values that it can have."""
        match node.kind:
            case NodeKind.STRING:
                return [Value(ValueKind.STRING, node)]
            case NodeKind.OPERAND if (values := self._variables.get(node.text.casefold())) is not None:
                return _set_wrapper(values, node)
            case NodeKind.OPERAND:
                return [Value(ValueKind.OPERAND, node)]
            case NodeKind.CALL:
                return self._trace_call(node)
            case NodeKind.CONCATENATION:
                return [Value(ValueKind.COMPOSED, node, tuple(map(self.trace_values, node.children)))]
            case NodeKind.RANGE:
                return [Value(ValueKind.REFERENCE, node, (self._trace_all(node.children),))]
            case NodeKind.INTERSECTION:
                self.usage.unknown_uses.append(("an intersection", self._trace_all(node.children)))
                return [Value(ValueKind.GENERATED, node)]
            case NodeKind.COMPARISON:
                self._trace_comparison(node)
            case NodeKind.ARITHMETIC:
                self._convert_all(node.children)
        return [Value(ValueKind.NUMBER, node)]

    def _trace_all(self, nodes: Sequence[Node]) -> list[Value]:
        return [*self.trace_values(node) for node in nodes]

    def _convert_all(self, nodes: Sequence[Node]) -> None:
        for values in map(self.trace_values, nodes):
            if any(value.kind is not ValueKind.NUMBER and parse_integer(value.node) is None for value in values):
                self.usage.converted.append(values)

    def _select_arguments(self, call: Node, selection: slice) -> list[Values]:
        """Return the values of each argument in `selection`. The others are converted to numbers."""
        indexes = range(len(call.children))[selection]
        self._convert_all([node for index, node in enumerate(call.children) if index not in indexes])
        return [self.trace_values(call.children[index]) for index in indexes]

    def _trace_comparison(self, node: Node) -> None:
        left, right, *others = node.children  # `others` are compared with a Boolean.
        self._trace_all(others)
        if _is_call(left, "LEN") and parse_integer(right) == 0:
            self._add_comparison(self._trace_all(left.children), [EMPTY_STRING])
        elif node.text in ("=", "<>") and (test := self._parse_affix_test(left, right)):
            self.usage.tests.append(test)
        else:
            matching = Matching.EQUAL if node.text in ("=", "<>") else Matching.ORDER
            self._add_comparison(self.trace_values(left), self.trace_values(right), matching)

    def _add_comparison(self, left: Values, right: Values, matching: Matching = Matching.EQUAL) -> None:
        if all(any(value.kind is not ValueKind.NUMBER for value in side) for side in (left, right)):
            self.usage.comparisons.append(Comparison(left, right, matching, 2))

    def _parse_affix_test(self, call: Node, string: Node) -> TextTest | None:
        """Parse `LEFT(A1,3)="abc"` or `RIGHT(A1,LEN("abc"))="abc"`."""
        if not (_is_call(call, "LEFT", "RIGHT") and len(call.children) == 2 and string.kind is NodeKind.STRING):
            return None
        operand, length = call.children
        if not self._is_reference(operand):
            return None
        value = Value(ValueKind.OPERAND, operand)
        if _is_call(length, "LEN") and [(n.kind, n.text) for n in length.children] == [(string.kind, string.text)]:
            return TextTest(call.text, value, string.text, [string, *length.children])
        return TextTest(call.text, value, string.text, ()) if parse_integer(length) == len(string.text) else None

    def _is_reference(self, node: Node) -> bool:
        return node.kind is NodeKind.OPERAND and node.text.casefold() not in self._variables

    def _trace_call(self, call: Node) -> Values:
        name, arguments = call.text, call.children
        if name in functions.BRANCH_ARGUMENTS:
            return [*values for values in self._select_arguments(call, functions.BRANCH_ARGUMENTS[name])]
        if name in functions.ARRAY_ARGUMENTS:
            return _set_wrapper(self._trace_array_call(call), call)
        if name in functions.COMPOSED_ARGUMENTS:
            return [self._trace_composing_call(call)]
        if name in functions.MODE_ARGUMENTS and len(arguments) > 1:
            return _set_wrapper(self._trace_lookup(call), call)
        if name in functions.SUBSTRING_FUNCTIONS:
            return [Value(ValueKind.SUBSTRING, call, (self._inspect_arguments(call, 1)[0],))]
        if name in functions.GENERATING_FUNCTIONS:
            self.usage.builds_addresses |= name == "ADDRESS" and len(arguments) > 4
            self._inspect_arguments(call, 0)
            return [Value(ValueKind.GENERATED, call)]
        if (values := self._trace_special_call(call)) is not None:
            return values
        if self._trace_numeric_call(call):
            return [Value(ValueKind.NUMBER, call)]
        self.usage.unknown_uses.append((name, self._trace_all(arguments)))
        return [Value(ValueKind.GENERATED, call)]

    def _trace_numeric_call(self, call: Node) -> bool:
        """Trace a function that returns no text. Return False, and trace nothing, if `call` is not one."""
        name, arguments = call.text, call.children
        if name in ("ISNUMBER", "ISERROR", "ISERR") and len(arguments) == 1 and self._trace_search(arguments[0]):
            pass
        elif name in functions.RANGE_ARGUMENTS:
            for values in self._select_arguments(call, functions.RANGE_ARGUMENTS[name]):
                if composed := [value for value in values if value.kind is ValueKind.COMPOSED and not value.wrapper]:
                    self.usage.converted.append(composed)
        elif name in functions.MEASURING_FUNCTIONS:
            self._inspect_arguments(call, 2)
        elif name in functions.PARSING_FUNCTIONS and not (name == "SHEET" and self._is_reference(arguments[0])):
            self.usage.builds_addresses |= name == "SHEET" and parse_integer(arguments[0]) is None
            self._inspect_arguments(call, 0)
        elif name in functions.CRITERIA_FUNCTIONS:
            traced = list(map(self.trace_values, arguments))[functions.CRITERIA_FUNCTIONS[name] :]
            for cells, criterion in zip(traced[::2], traced[1::2], strict=False):
                self.usage.comparisons.append(Comparison(criterion, cells, Matching.CRITERION, 1, call))
        elif name == "EXACT":
            self._add_comparison(self.trace_values(arguments[0]), self._trace_all(arguments[1:]), Matching.EXACT)
        elif name == "GETPIVOTDATA":
            self.usage.pivot_labels += self._trace_all([arguments[0], *arguments[2:]])
        else:
            return name == "SHEET"
        return True

    def _trace_special_call(self, call: Node) -> Values | None:
        """Return the values of a function that has a rule of its own, or None for another function."""
        name, arguments = call.text, call.children
        if name == "LET":
            outer_variables = dict(self._variables)
            for variable, expression in zip(arguments[:-1:2], arguments[1::2], strict=False):
                if len(values := self.trace_values(expression)) > _MAX_VARIABLE_VALUES:
                    self.usage.unknown_uses.append((name, values))
                    values = [Value(ValueKind.GENERATED, expression)]
                self._variables[variable.text.casefold()] = values
            values, self._variables = self.trace_values(arguments[-1]), outer_variables
            return values
        if name == "SWITCH":
            self._add_comparison(self.trace_values(arguments[0]), self._trace_all(arguments[1:-1:2]))
            return self._trace_all([*arguments[2::2], *(arguments[-1:] if len(arguments) % 2 == 0 else ())])
        if name == "OFFSET":
            return [Value(ValueKind.REFERENCE, call, tuple(self._select_arguments(call, slice(1))))]
        if name == "INDIRECT":
            self._convert_all(arguments[1:])
            return [Value(ValueKind.INDIRECT, call, (self._trace_address(arguments[0]),))]
        if name == "HYPERLINK":
            self._trace_address(arguments[0])
            return self._trace_all(arguments[1:]) or [Value(ValueKind.GENERATED, call)]
        if name in functions.DATABASE_FUNCTIONS and len(arguments) == 3:
            cells, column_name, criteria = map(self.trace_values, arguments)
            headings = self._select_line(arguments[0], cells, row=1)
            self.usage.comparisons.append(Comparison(column_name, headings, Matching.EQUAL, 1))
            self.usage.comparisons.append(Comparison(criteria, cells, Matching.PREFIX))
            return _set_wrapper(cells, call) if name == "DGET" else [Value(ValueKind.NUMBER, call)]
        info_type = arguments[0].text.lower() if name == "CELL" and arguments[0].kind is NodeKind.STRING else ""
        if name == "FORMULATEXT" or info_type not in ("", "contents"):
            self.usage.builds_addresses |= info_type == "filename"  # It ends with the sheet's name.
            self._trace_all(arguments)
            return [Value(ValueKind.GENERATED, call)]
        return None

    def _trace_array_call(self, call: Node) -> Values:
        name, arguments = call.text, call.children
        if name == "SORTBY":
            values, *keys = map(self.trace_values, arguments)
            self.usage.comparisons += [Comparison(key, key, Matching.ORDER) for key in keys[::2]]
            return values
        values = [*values for values in self._select_arguments(call, functions.ARRAY_ARGUMENTS[name])]
        if name == "INDEX" and len(arguments) == 3:
            return self._select_line(arguments[0], values, column=parse_integer(arguments[2]) or 0)
        if name == "UNIQUE":
            self.usage.comparisons.append(Comparison(values, values))
        elif name == "SORT":
            # Without an index, only the first column is compared; with `by_col`, a row is.
            index = parse_integer(arguments[1]) if len(arguments) > 1 else 0
            key = self._select_line(arguments[0], values, 0 if index is None or len(arguments) > 3 else index or 1)
            self.usage.comparisons.append(Comparison(key, key, Matching.ORDER))
        return values

    def _trace_composing_call(self, call: Node) -> Value:
        if call.text == "TEXT":
            values, *formats = map(self.trace_values, call.children)
            self.usage.converted.append(values)
            self.usage.inspected += [(number_format, True) for number_format in formats]
            return Value(ValueKind.COMPOSED, call, (values,))
        inputs = self._select_arguments(call, functions.COMPOSED_ARGUMENTS[call.text])
        return Value(ValueKind.COMPOSED, call, tuple(inputs))

    def _trace_lookup(self, call: Node) -> Values:
        name, (key, table, *others) = call.text, call.children
        keys, cells = self.trace_values(key), self.trace_values(table)
        result_count = {"XLOOKUP": 2, "LOOKUP": 1}.get(name, 0)
        results: Values = self._trace_all(others[:result_count])
        self._convert_all(others[result_count:])
        if name in ("VLOOKUP", "HLOOKUP"):
            index = (parse_integer(others[0]) or 0) if others else 0
            lines = [(line, 0) if name == "VLOOKUP" else (0, line) for line in (index, 1)]
            results, cells = (self._select_line(table, cells, *line) for line in lines)
        elif name == "LOOKUP" and not others:
            results = cells
        modes = [_parse_mode(mode) for mode in call.children[functions.MODE_ARGUMENTS[name] :]]
        if name.startswith("X"):
            match_mode, search_mode = [*modes, 0, 0][:2]
            is_sorted = match_mode in (1, -1) or search_mode not in (0, 1, -1)
            matching = Matching.PATTERN if match_mode == 2 else Matching.EQUAL
            if match_mode not in (0, 1, -1, 2):
                self.usage.unknown_uses.append((f"{name} with this match mode", [*keys, *cells]))
        else:
            is_sorted, matching = modes[:1] != [0], Matching.EQUAL if name == "LOOKUP" else Matching.PATTERN
        self.usage.comparisons.append(Comparison(keys, cells, matching, 1, call, is_sorted))
        return results or [Value(ValueKind.NUMBER, call)]

    def _select_line(self, table: Node, values: Values, column: int = 0, row: int = 0) -> Values:
        """Return a column or row of `values`. Return all of them if `table` is computed, so its shape is unknown."""
        if not self._is_reference(table):
            return values
        return [replace(value, column=max(column, 0), row=max(row, 0)) for value in values]

    def _trace_search(self, call: Node) -> bool:
        """Trace a search whose position is not used. Return False, and trace nothing, if `call` is not one."""
        if not _is_call(call, "SEARCH", "FIND") or len(call.children) != 2:
            return False
        string, operand = call.children
        if string.kind is NodeKind.STRING and self._is_reference(operand):
            self.usage.tests.append(TextTest(call.text, Value(ValueKind.OPERAND, operand), string.text, [string]))
        elif call.text == "SEARCH":
            self._add_comparison(self.trace_values(string), self.trace_values(operand), Matching.CONTAINS)
        else:
            return False
        return True

    def _inspect_arguments(self, call: Node, text_argument_count: int) -> list[Values]:
        arguments = list(map(self.trace_values, call.children))
        self.usage.inspected += [(values, index < text_argument_count) for index, values in enumerate(arguments)]
        return arguments

    def _trace_address(self, argument: Node) -> Values:
        values = self.trace_values(argument)
        self.usage.inspected.append((values, True))
        pieces = [value for value in iter_displayed_values(values) if value.kind is not ValueKind.COMPOSED]
        strings = [value.node for value in pieces if value.kind is ValueKind.STRING]
        self.usage.addresses += strings
        # A sheet name is complete only if it is in the first string.
        self.usage.builds_addresses |= any("!" in string.text for string in strings if string is not pieces[0].node)
        return values


def _set_wrapper(values: Values, wrapper: Node) -> Values:
    return [replace(value, wrapper=wrapper) for value in values]


def _is_call(node: Node, *names: str) -> bool:
    return node.kind is NodeKind.CALL and node.text in names


def _parse_mode(node: Node) -> int | None:
    is_boolean = node.kind in (NodeKind.OPERAND, NodeKind.CALL) and node.text.upper() in ("FALSE", "TRUE")
    return int(node.text.upper() == "TRUE") if is_boolean else parse_integer(node)
