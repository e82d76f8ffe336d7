"""The syntax of Excel formulas: expression trees, cell ranges and sheet names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from tm.exchange.ooxml import parse_column

MAX_ROW, MAX_COLUMN = 1_048_576, 16_384
_MAX_DEPTH = 100  # Excel allows 64 levels of functions.
_STRING = r'"(?:[^"]|"")*+"'
_BRACKETS = r"\[(?:'.|[^\[\]']|\[(?:'.|[^\[\]'])*+\])*+\]"
_QUOTED_NAME = r"'(?:[^']|'')++'"
_NAME = r"""[^\s'"!(),;:{}\[\]+\-*/^&=<>%]++"""
_TOKEN = re.compile(
    rf"(?P<string>{_STRING})|(?P<open>(?:{_NAME})?\(|\{{)|(?P<close>[)}}])|(?P<comma>[,;])"
    rf"|(?P<operand>(?:{_QUOTED_NAME}|{_BRACKETS}|{_NAME}(?!\()|[!:])++)|(?P<operator>[<>=]++|\S)"
)
_SHEET_PREFIX = re.compile(
    rf"{_STRING}|{_BRACKETS}(?:{_NAME}(?::{_NAME})?!)?|({_QUOTED_NAME})(!)?|({_NAME}(?::{_NAME})?)!|{_NAME}"
)
_RANGE_END = re.compile(rf"(?:{_QUOTED_NAME}|{_BRACKETS}|[^:])++")
_FUNCTION_PREFIX = re.compile(r"^(?:_XLFN\.|_XLWS\.)+")
_CORNER = re.compile(r"(\$?)([A-Z]{1,3})?(\$?)([0-9]{1,7})?", re.IGNORECASE)


class NodeKind(Enum):
    STRING = auto()
    OPERAND = auto()  # A reference, name, number or Boolean.
    CALL = auto()  # A function call. Parentheses have the name "", and an array constant has "{".
    RANGE = auto()  # The range operator beside a call, as in `A1:INDEX(A:A,9)`.
    INTERSECTION = auto()  # Expressions without an operator between them.
    COMPARISON = auto()
    CONCATENATION = auto()
    ARITHMETIC = auto()


@dataclass(slots=True, eq=False)
class Node:
    kind: NodeKind
    text: str = ""  # A string's value, an operand, a function's upper-case name, or the first operator.
    start: int = 0  # Offsets in the formula; not set for comparisons, concatenations and arithmetic.
    end: int = 0
    children: list[Node] = field(default_factory=list)


class Area(NamedTuple):
    """A range of cells. Rows and columns are 1-based and inclusive."""

    sheet: str  # Case-folded.
    first_row: int
    first_column: int
    last_row: int
    last_column: int

    @property
    def cell_count(self) -> int:
        return (self.last_row - self.first_row + 1) * (self.last_column - self.first_column + 1)


type Shifts = tuple[int, int]  # The least and greatest offset of a relative coordinate.


def parse_formula(text: str) -> Node | None:
    """Return the expression tree of `text`, or None if its brackets are unbalanced or too deep."""
    stack: list[tuple[Node, list[Node | str]]] = [(Node(NodeKind.CALL), [])]
    for token in _TOKEN.finditer(text):
        kind, (call, items) = token.lastgroup or "", stack[-1]
        if kind == "string":
            items.append(Node(NodeKind.STRING, token[0][1:-1].replace('""', '"'), *token.span()))
        elif kind == "operand":
            items.append(Node(NodeKind.OPERAND, token[0], *token.span()))
        elif kind == "open":
            name = _FUNCTION_PREFIX.sub("", token[0].removesuffix("(").upper())
            stack.append((Node(NodeKind.CALL, name, token.start()), []))
        elif kind in ("comma", "close"):
            call.children.append(_build_expression(items))
            items.clear()
            if kind == "close":
                call.end = token.end()
                stack.pop()
                if not stack:
                    return None
                stack[-1][1].append(call)
        else:
            items.append(token[0])
        if len(stack) > _MAX_DEPTH:
            return None
    if len(stack) > 1:
        return None
    root, items = stack[0]
    root.children.append(_build_expression(items))
    root.end = len(text)
    return root if len(root.children) > 1 else root.children[0]  # A defined name may be a list of ranges.


def _build_expression(items: list[Node | str]) -> Node:
    """Return the node for operands and operators, split at the operator of lowest precedence."""
    if len(items) == 1 and isinstance(items[0], Node):
        return items[0]
    operators = [item for item in items if isinstance(item, str)]
    for characters, kind in (("<>=", NodeKind.COMPARISON), ("&", NodeKind.CONCATENATION)):
        if operator := next((operator for operator in operators if operator[0] in characters), None):
            operands: list[list[Node | str]] = [[]]
            for item in items:
                if isinstance(item, str) and item[0] in characters:
                    operands.append([])
                else:
                    operands[-1].append(item)
            return Node(kind, operator, children=list(map(_build_expression, operands)))
    sequences = groupby(items, lambda item: isinstance(item, Node))
    children = [_join_nodes([n for n in nodes if isinstance(n, Node)]) for is_node, nodes in sequences if is_node]
    if len(children) == 1 and set(operators) <= {"+"}:  # Unary plus returns text unchanged.
        return children[0]
    return Node(NodeKind.ARITHMETIC, "".join(operators[:1]), children=children)


def _join_nodes(nodes: list[Node]) -> Node:
    """Return the node for consecutive `nodes` that have no operator token between them."""
    if len(nodes) == 1:
        return nodes[0]
    is_range = any(node.kind is NodeKind.OPERAND and node.text != node.text.strip(":") for node in nodes)
    return Node(NodeKind.RANGE if is_range else NodeKind.INTERSECTION, "", nodes[0].start, nodes[-1].end, nodes)


def parse_integer(node: Node) -> int | None:
    """Return the value of `node` if it is an integer constant. An omitted argument is 0."""
    if node.kind is NodeKind.OPERAND:
        return int(node.text) if node.text.isdecimal() and len(node.text) < 10 else None
    if node.kind is NodeKind.ARITHMETIC and not node.children:
        return 0
    is_negation = node.kind is NodeKind.ARITHMETIC and node.text == "-" and len(node.children) == 1
    return -magnitude if is_negation and (magnitude := parse_integer(node.children[0])) is not None else None


def split_range(reference: str) -> list[str]:
    """Split `reference` at its range operators."""
    return _RANGE_END.findall(reference)


def quote_string(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


@lru_cache(MAX_COLUMN)
def format_column(number: int) -> str:
    quotient, remainder = divmod(number - 1, 26)
    return (format_column(quotient) if quotient else "") + chr(ord("A") + remainder)


def parse_area(reference: str, sheet: str, row_shifts: Shifts = (0, 0), column_shifts: Shifts = (0, 0)) -> Area | None:
    """Return the range of an A1 `reference` on `sheet`, or None if it is something else.

    Relative coordinates cover all offsets in `row_shifts` and `column_shifts`.
    """
    prefix, _, address = reference.rpartition("!")
    corners = [_CORNER.fullmatch(corner) for corner in address.split(":")]
    rows: list[int] = []
    columns: list[int] = []
    for corner in corners:
        if not corner or not (corner[2] or corner[4]) or (len(corners) == 1 and not (corner[2] and corner[4])):
            return None
        row, column = int(corner[4] or 0), parse_column(corner[2] or "")
        if column > MAX_COLUMN or ("!" in prefix and not prefix.endswith("'")):
            return None
        rows += _shift_coordinate(row, (0, 0) if corner[3 if column else 1] else row_shifts, MAX_ROW)
        columns += _shift_coordinate(column, (0, 0) if corner[1] else column_shifts, MAX_COLUMN)
    return Area((unquote_name(prefix) or sheet).casefold(), min(rows), min(columns), max(rows), max(columns))


def _shift_coordinate(coordinate: int, shifts: Shifts, maximum: int) -> tuple[int, int]:
    """Return the least and greatest shifted `coordinate`, which wraps at `maximum`. 0 stands for the whole axis."""
    first, last = (coordinate + shifts[0] - 1) % maximum + 1, (coordinate + shifts[1] - 1) % maximum + 1
    return (first, last) if coordinate and first <= last else (1, maximum)


def is_overlapping(first: Area, second: Area) -> bool:
    return (
        first.sheet == second.sheet
        and max(first.first_row, second.first_row) <= min(first.last_row, second.last_row)
        and max(first.first_column, second.first_column) <= min(first.last_column, second.last_column)
    )


def merge_areas(first: Area, second: Area) -> Area:
    """Return the smallest area that contains both, which are on one sheet."""
    top, left = min(first.first_row, second.first_row), min(first.first_column, second.first_column)
    return Area(
        first.sheet, top, left, max(first.last_row, second.last_row), max(first.last_column, second.last_column)
    )


def rename_sheets(formula: str, new_names: Mapping[str, str]) -> str:
    """Return `formula` with its references to this workbook's sheets renamed.

    `new_names` has every sheet's new or unchanged name, by its case-folded old name.
    """

    def replace_prefix(match: re.Match[str]) -> str:
        prefix = match[3] or (match[2] and match[1])
        names = unquote_name(prefix or "").split(":")
        # In `A1:Sheet!B2`, the first name is a cell.
        range_start = names.pop(0) + ":" if len(names) > 1 and match[3] and names[0].casefold() not in new_names else ""
        renamed = [new_names.get(name.casefold(), name) for name in names]
        return match[0] if renamed == names else range_start + "'" + ":".join(renamed).replace("'", "''") + "'!"

    return _SHEET_PREFIX.sub(replace_prefix, formula) if "!" in formula else formula


def unquote_name(name: str) -> str:
    return name[1:-1].replace("''", "'") if name.startswith("'") else name
