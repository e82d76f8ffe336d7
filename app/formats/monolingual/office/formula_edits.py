"""The edits to one formula: translated strings, and expressions that turn translations back into their sources."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from app.formats.monolingual.office.formula_dataflow import TextResolver
from app.formats.monolingual.office.formula_evaluation import joins_array
from app.formats.monolingual.office.formula_functions import ARRAY_ARGUMENTS
from app.formats.monolingual.office.formula_syntax import Node, NodeKind, parse_integer, quote_string
from app.formats.monolingual.office.formula_texts import (
    Groups,
    find_changed_text,
    is_template,
    is_unknown,
    list_texts,
    make_computed_text,
    may_be_converted,
)
from app.formats.monolingual.office.formula_usage import Value, ValueKind, Values
from app.formats.monolingual.office.xlsx_formulas import MAX_STRING_LENGTH, Formula, Scope
from app.formats.monolingual.office.xlsx_texts import Text

MAX_FORMULA_LENGTH = 8192
_MAX_SUBSTITUTIONS = 50  # Excel nests at most 64 functions.
_MAX_CALL_OVERHEAD = len('SUBSTITUTE(,"","")')


@dataclass(slots=True)
class _Restoration:
    sources: dict[str, str] = field(default_factory=dict)  # By target.
    is_guarded: bool = False  # It leaves numbers and blank cells as they are.

    def wrap_expression(self, expression: str) -> str:
        targets = _sort_targets(self.sources)
        arguments = [f",{format_string(target)},{format_string(self.sources[target])})" for target in targets]
        text = "SUBSTITUTE(" * len(targets) + expression + "".join(arguments)
        return f"IF(ISTEXT({expression}),{text},{expression})" if self.is_guarded else text


class FormulaEditor:
    """Collects the edits to `formula`, and by passage key the cause of each failure."""

    def __init__(self, formula: Formula, resolver: TextResolver) -> None:
        self.formula, self.resolver = formula, resolver
        self.strings: dict[Node, Text] = {}
        self.scope = Scope(formula, formula.area, self.strings)
        self.invalid_targets: dict[str, str] = {}
        self.changed_results: dict[str, str] = {}
        self.first_translation: Text | None = None  # The first that an edit depends on.
        self._replacements: dict[tuple[int, int], str] = {}  # By range of the formula.
        self._wrappers: list[tuple[Node, Callable[[str], str]]] = []
        self._restorations: dict[Node, _Restoration] = {}

    @property
    def depends_on_cells(self) -> bool:
        """True if each cell of a shared formula should have its own edits."""
        return bool(self._wrappers or self.changed_results)

    def report_change(self, text: Text | None, predicate: str) -> None:
        """Record that translating `text` may change the result. `predicate` completes “the formula in A1 …”."""
        if text and (passage := text.get_passage()):
            self.changed_results.setdefault(passage.key, f"the formula in {self.formula.location} {predicate}")

    def reject_target(self, text: Text | None, cause: str) -> None:
        if text and (passage := text.get_passage()):
            self.invalid_targets.setdefault(passage.key, cause)

    def replace_range(self, start: int, end: int, replacement: str) -> None:
        self._replacements[start, end] = replacement

    def wrap_node(self, node: Node, wrap_expression: Callable[[str], str]) -> None:
        self._wrappers.append((node, wrap_expression))

    def replace_string(self, node: Node, string: str, texts: Sequence[Text]) -> None:
        """Replace the string `node` by `string`, which is made of the translations of `texts`."""
        if string != node.text:
            self.replace_range(node.start, node.end, self.quote_target(string, texts))

    def translate_string(self, node: Node, string: str, origin: Text) -> None:
        """Replace a string that is not displayed, and let the rest of the analysis see the replacement."""
        self.strings[node] = make_computed_text(node.text, string, [origin])
        self.replace_string(node, string, [origin])

    def quote_target(self, string: str, texts: Sequence[Text]) -> str:
        text = next((text for text in texts if text.is_changed), None)
        self.first_translation = self.first_translation or text
        if len(string) > MAX_STRING_LENGTH:
            location = self.formula.location
            self.reject_target(
                text, f"a string in the formula in {location} holds at most {MAX_STRING_LENGTH} characters"
            )
        return quote_string(string)

    def restore_sources(self, values: Values, *, is_text: bool = False, only_numbers: bool = False) -> Text | None:
        """Make `values` yield their sources. If that is not possible, edit nothing and return a text that prevents it.

        `is_text` states that the values are converted to text. `only_numbers` leaves other texts translated.
        """
        restorations: dict[Node, _Restoration] = {}
        length = len(self.formula.element.text or "")
        for node, (node_values, is_piece) in _group_by_replaceable_node(values).items():
            groups = self.resolver.collect_texts(self.scope, node_values)
            is_selective = only_numbers and not is_piece
            required = [*(group.changed_numbers if is_selective else group.changed)[:1] for group in groups]
            if not required:
                continue
            sources = self._find_substitutions(node_values, groups, is_selective)
            is_guarded = not (is_text or is_piece)
            if is_guarded and self._needs_array_evaluation(node, node_values):
                is_guarded = False
                areas = self.resolver.list_areas(self.scope, node_values)
                sources = sources if all(map(self.resolver.has_only_text_cells, areas)) else {}
            length += sum(len(target) + len(source) + _MAX_CALL_OVERHEAD for target, source in sources.items())
            if not sources or length > MAX_FORMULA_LENGTH:
                return required[0]
            restorations[node] = _Restoration(sources, is_guarded)
            self.first_translation = self.first_translation or find_changed_text(groups)
        for node, restoration in restorations.items():
            if node in self._restorations:
                self._restorations[node].sources |= restoration.sources
                self._restorations[node].is_guarded |= restoration.is_guarded
            else:
                self._restorations[node] = restoration
                self.wrap_node(node, restoration.wrap_expression)
        return None

    def _needs_array_evaluation(self, node: Node, values: Values) -> bool:
        """Return True if `node` may be a range, of which IF would see only one cell outside an array formula."""
        formula = self.formula
        if not formula.cells or formula.array_area:
            return False
        if node.kind is NodeKind.CALL:
            if node.text == "INDEX":
                return 0 in map(parse_integer, node.children[1:])
            if node.text == "INDIRECT":
                return ":" in (formula.element.text or "")[node.start : node.end]
            return node.text in ARRAY_ARGUMENTS or (node.text == "OFFSET" and len(node.children) > 3)
        areas = self.resolver.list_areas(self.scope._replace(cells=formula.anchor), values)
        return any(area.cell_count > 1 for area in areas)

    def _find_substitutions(self, values: Values, groups: Groups, only_numbers: bool) -> dict[str, str]:
        """Return sources by target whose substitution restores the texts of `groups`, or none if there are none."""
        # Replacing the parts of a composed text also works if a number in it changes later.
        origins = self.resolver.collect_origins(self.scope, values) if any(g.has_computed_text for g in groups) else ()
        for candidates in (origins, groups):
            selections = [g.changed_numbers if only_numbers and candidates is groups else g.changed for g in candidates]
            if any(len(selection) > _MAX_SUBSTITUTIONS for selection in selections):
                continue
            texts = [*selection for selection in selections]
            sources = {text.target: text.source for text in texts}
            if sources and len(sources) <= _MAX_SUBSTITUTIONS and not any(map(is_template, texts)):
                self.resolver.budget.spend_steps(sum(map(len, groups)) * (len(sources) // 10 + 1))
                targets = _sort_targets(sources)
                if all(_is_restored(text, targets, sources, only_numbers) for text in list_texts(groups)):
                    return sources
        return {}

    def build_text(self) -> str:
        """Return the formula with all edits applied."""
        text, replacements = self.formula.element.text or "", dict(self._replacements)
        for node, wrap_expression in sorted(self._wrappers, key=lambda wrapper: wrapper[0].end - wrapper[0].start):
            inner_spans = [span for span in replacements if node.start <= span[0] < node.end]
            expression = _apply_replacements(text, {span: replacements.pop(span) for span in inner_spans}, node)
            replacements[node.start, node.end] = wrap_expression(expression)
        return _apply_replacements(text, replacements)


def format_string(text: str) -> str:
    """Return an expression for `text`, which may be longer than a string can be."""
    return "&".join(quote_string(text[i : i + MAX_STRING_LENGTH]) for i in range(0, len(text) or 1, MAX_STRING_LENGTH))


def _group_by_replaceable_node(values: Values) -> dict[Node, tuple[list[Value], bool]]:
    """Return the values that each node yields, and whether it is a part of a composed text."""
    groups: dict[Node, tuple[list[Value], bool]] = {}
    for value, is_piece in _iter_pieces(values, False):
        groups.setdefault(value.wrapper or value.node, ([], is_piece))[0].append(value)
    return groups


def _iter_pieces(values: Values, is_piece: bool) -> Iterator[tuple[Value, bool]]:
    for value in values:
        if value.kind is ValueKind.COMPOSED and not (value.wrapper or joins_array(value.node)):
            for inputs in value.inputs:
                yield from _iter_pieces(inputs, value.node.text != "TEXT")  # TEXT also reads numbers.
        else:
            yield value, is_piece


def _sort_targets(targets: Iterable[str]) -> list[str]:
    return sorted(targets, key=len, reverse=True)


def _is_restored(text: Text, targets: Sequence[str], sources: dict[str, str], only_numbers: bool) -> bool:
    result = text.target
    for target in targets:
        result = result.replace(target, sources[target])
    if only_numbers and not may_be_converted(text):
        return result == text.target
    return result == text.source and not is_unknown(text)


def _apply_replacements(text: str, replacements: dict[tuple[int, int], str], node: Node | None = None) -> str:
    """Return `text`, or the part of it that is `node`, with `replacements` applied."""
    pieces, (offset, stop) = [], (node.start, node.end) if node else (0, len(text))
    for (start, end), replacement in sorted(replacements.items()):
        pieces += [text[offset:start], replacement]
        offset = end
    return "".join(pieces) + text[offset:stop]
