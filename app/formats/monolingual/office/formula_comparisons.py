"""Rewriting the comparisons, lookups and searches of a formula so that they match the same cells after translation."""

from collections.abc import Sequence

from app.formats.monolingual.office.formula_dates import may_match_dates
from app.formats.monolingual.office.formula_edits import MAX_FORMULA_LENGTH, FormulaEditor, format_string
from app.formats.monolingual.office.formula_functions import ADDITIVE_FUNCTIONS, CRITERIA_FUNCTIONS, MODE_ARGUMENTS
from app.formats.monolingual.office.formula_matching import (
    Conflict,
    ConflictFinder,
    Pattern,
    format_pattern,
    get_sort_key,
    parse_pattern,
)
from app.formats.monolingual.office.formula_syntax import Node, NodeKind
from app.formats.monolingual.office.formula_texts import (
    ComputedText,
    Groups,
    fill_template,
    is_number,
    is_template,
    is_unknown,
    list_texts,
    make_computed_text,
)
from app.formats.monolingual.office.formula_usage import (
    Comparison,
    Matching,
    TextTest,
    Value,
    ValueKind,
    Values,
    list_displayed_strings,
)
from app.formats.monolingual.office.xlsx_formulas import MAX_STRING_LENGTH
from app.formats.monolingual.office.xlsx_texts import Text, TextIndex
from tm.text.languages import LanguagePair

_MAX_ARGUMENTS = 255  # Excel's limit for one call.
_WHOLE_TEXT_MATCHINGS = (Matching.EQUAL, Matching.EXACT, Matching.PATTERN, Matching.CRITERION)

type _Translations = dict[Node, tuple[str, Text]]  # A string's replacement, and the text from which it is taken.


class ComparisonRewriter:
    def __init__(
        self, editor: FormulaEditor, finder: ConflictFinder, index: TextIndex, languages: LanguagePair
    ) -> None:
        self._editor, self._resolver, self._finder, self._index = editor, editor.resolver, finder, index
        self._languages = languages
        self._has_array_criterion: set[Node] = set()  # By call.

    def keep_comparison(self, comparison: Comparison) -> None:
        """Translate the compared strings. If that changes a match, compare the sources instead."""
        editor = self._editor
        translations = self._choose_translations(comparison) if comparison.matching in _WHOLE_TEXT_MATCHINGS else {}
        left, right = self._collect_sides(comparison, _make_strings(translations))
        conflict = self._finder.find_conflict(left, right, comparison.matching)
        if conflict and not comparison.is_sorted and self._expand_pattern(comparison, right):
            return
        conflict = conflict or self._find_date_criterion(comparison, left)
        if not conflict and comparison.is_sorted:
            conflict = self._finder.find_conflict(left, right, Matching.ORDER) or self._find_wildcard_key(left)
            conflict = None if conflict and self._request_exact_match(comparison, left) else conflict
        if conflict and self._compare_sources(comparison):
            return
        for node, (string, text) in translations.items():
            editor.translate_string(node, string, text)
        self._fix_strings(comparison)
        if conflict:
            editor.report_change(*_describe_conflict(conflict, comparison))

    def keep_test(self, test: TextTest) -> None:
        """Search for a translation of the string, or in the sources, or list the texts whose result would change."""
        groups = self._resolver.collect_texts(self._editor.scope, [test.value])
        if not any(group.changed for group in groups):
            return
        texts = list_texts(groups)
        self._resolver.budget.spend_steps(4 * len(texts))
        results = [_apply_test(test.function, text.source, test.string) for text in texts]
        is_known = not any(is_unknown(text) and (text.is_changed or test.nodes) for text in texts)
        translation = self._index.get_target(test.string) if test.nodes and is_known else test.string
        for string in (translation, test.string):
            is_valid = len(string) <= MAX_STRING_LENGTH and not any(is_unknown(t) and t.is_changed for t in texts)
            if is_valid and results == [_apply_test(test.function, text.target, string) for text in texts]:
                for node in test.nodes:
                    self._editor.replace_string(node, string, ())
                return
        if (text := self._editor.restore_sources([test.value], is_text=True)) and not self._list_exceptions(
            test, texts
        ):
            self._editor.report_change(text, f"searches for “{test.string}” in too many translated or computed texts")

    def _list_exceptions(self, test: TextTest, texts: Sequence[Text]) -> bool:
        """Replace each of `texts` whose result would change by a string with its former result."""
        exceptions: dict[bool, list[Text]] = {True: [], False: []}
        results: dict[str, bool] = {}
        for text in texts:
            result = _apply_test(test.function, text.source, test.string)
            is_changed = result != _apply_test(test.function, text.target, test.string)
            if results.setdefault(text.target, result) != result or (text.is_changed and is_template(text)):
                return False
            exceptions[result] += [text] * is_changed

        def wrap_expression(operand: str) -> str:
            expression = operand
            for result, result_texts in exceptions.items():
                if conditions := ",".join(f"EXACT({operand},{format_string(t.target)})" for t in result_texts):
                    expression = f"IF(OR({conditions}),{format_string(result_texts[0].source * result)},{expression})"
            return expression

        formula = self._editor.formula
        areas = self._resolver.list_areas(self._editor.scope._replace(cells=formula.anchor), [test.value])
        length = len(formula.element.text or "") + len(wrap_expression(test.value.node.text))
        is_too_long = length > MAX_FORMULA_LENGTH or max(map(len, exceptions.values())) > _MAX_ARGUMENTS
        if is_too_long or any(area.cell_count > 1 for area in areas):  # OR would merge the cells of a range.
            return False
        self._editor.wrap_node(test.value.node, wrap_expression)
        return True

    def _collect_sides(self, comparison: Comparison, strings: dict[Node, Text]) -> tuple[Groups, Groups]:
        scope = self._editor.scope._replace(strings={**self._editor.strings, **strings})
        right = self._resolver.collect_texts(scope, comparison.right)
        # As a criterion, the number 12 also matches the text "12".
        with_numbers = comparison.matching in (Matching.CRITERION, Matching.CONTAINS) and any(
            group.has_changed_number for group in right
        )
        return self._resolver.collect_texts(scope, comparison.left, with_numbers=with_numbers), right

    def _is_replaceable(self, node: Node) -> bool:
        return bool(node.text) and node not in self._editor.formula.texts and node not in self._editor.strings

    def _fix_strings(self, comparison: Comparison) -> None:
        """Prevent another comparison from replacing the strings of `comparison`, which a variable may share."""
        for node in filter(self._is_replaceable, list_displayed_strings([*comparison.left, *comparison.right])):
            self._editor.strings[node] = Text(node.text, "", "")

    def _choose_translations(self, comparison: Comparison) -> _Translations:
        """Return a replacement for each string that matches translated cells."""
        translations: _Translations = {}
        sides = comparison.left, comparison.right
        # A part of a composed text must stay equal to the same part of the texts that other formulas display.
        pieces = list_displayed_strings([value for side in sides for value in side if value.kind is ValueKind.COMPOSED])
        for values, others in (sides, sides[::-1]):
            nodes = [value.node for value in values if value.kind is ValueKind.STRING]
            for node in filter(self._is_replaceable, pieces):
                origins = self._resolver.collect_origins(self._editor.scope, others)
                if text := _find_by_source([group for group in origins if group.changed], node.text):
                    translations[node] = text.target, text
            if nodes := list(filter(self._is_replaceable, nodes)):
                scope = self._editor.scope._replace(strings=self._editor.strings | _make_strings(translations))
                cells = [value for value in others if value.kind is not ValueKind.STRING or self._is_displayed(value)]
                groups = self._resolver.collect_texts(scope, cells)
                matching = comparison.matching if values is comparison.left else Matching.EQUAL
                for node in nodes:
                    if translation := self._translate_string(node.text, matching, cells, groups):
                        translations[node] = translation
        return translations

    def _is_displayed(self, value: Value) -> bool:
        return value.node in self._editor.formula.texts

    def _translate_string(
        self, string: str, matching: Matching, cells: Values, groups: Groups
    ) -> tuple[str, Text] | None:
        """Return the string that matches the translations of those `groups` that `string` matches, if it differs."""
        pattern = parse_pattern(string, matching)
        if pattern.is_ordering or not pattern.body:
            return None
        if pattern.has_wildcards:
            return self._translate_wildcards(string, pattern, matching, groups)
        source = pattern.literal
        text = _find_by_source(groups, source)
        target = text.target if text else None
        for template in () if text else (*group.templates.changed for group in groups):
            self._resolver.budget.spend_steps(2)
            if (target := fill_template(template, source)) is not None:
                text = template
                break
        is_input = any(value.kind not in (ValueKind.STRING, ValueKind.NUMBER) for value in cells)
        if not text and is_input and not any(group.has_computed_text for group in groups):
            text = self._index.find_passage(source)  # The user may type it into the cells later.
            target = text.target if text and not is_number(source) else None
        if not (text and text.is_changed and target) or (matching is Matching.EXACT and not _is_exact(text, source)):
            return None
        return format_pattern(pattern.operator, target, matching), text

    def _translate_wildcards(
        self, string: str, pattern: Pattern, matching: Matching, groups: Groups
    ) -> tuple[str, Text] | None:
        key = self._resolver.make_group([Text(string, "", "")])
        if not (conflict := self._finder.find_conflict([key], groups, matching)):
            return None
        matches = self._list_matches(pattern, groups)
        if len(matches) > 1 or any(isinstance(text, ComputedText) for text in matches):
            return None
        # If it matches nothing, it does so again with its wildcards escaped.
        target = matches[0].target if matches else pattern.body
        return format_pattern(pattern.operator, target, matching), _get_changed_text(conflict)

    def _list_matches(self, pattern: Pattern, groups: Groups) -> list[Text]:
        """Return a text for each translation of the texts that `pattern` matches."""
        self._resolver.budget.spend_steps(2 * sum(map(len, groups)))
        matches: dict[str, Text] = {}
        for text in list_texts(groups):
            if pattern.matches(text.source) or is_unknown(text):
                matches.setdefault(text.target.casefold(), text)
        return list(matches.values())

    def _expand_pattern(self, comparison: Comparison, groups: Groups) -> bool:
        """Replace a string with wildcards by its first match in a lookup, or by all of them in a sum."""
        editor, call, node = self._editor, comparison.call, comparison.left[0].node
        is_string = len(comparison.left) == 1 and node.kind is NodeKind.STRING and self._is_replaceable(node)
        pattern = parse_pattern(node.text, comparison.matching)
        if not (call and is_string and node in call.children and pattern.has_wildcards) or pattern.operator.strip("="):
            return False
        matches = self._list_matches(pattern, groups)
        if call.text in MODE_ARGUMENTS:
            texts = self._resolver.list_constant_texts(editor.scope, comparison.right) or ()
            is_forward = len(call.children) <= MODE_ARGUMENTS[call.text] + 1 and editor.formula.area.cell_count == 1
            matches = [text for text in texts if pattern.matches(text.source)][:1] * is_forward
        elif call.text not in ADDITIVE_FUNCTIONS or not self._may_take_array(call):
            return False
        equal_texts = (*group.find_equal_texts(text) for text in matches for group in groups)
        if not matches or any(isinstance(t, ComputedText) or not pattern.matches(t.source) for t in equal_texts):
            return False
        patterns = [format_pattern(pattern.operator, text.target, comparison.matching) for text in matches]
        if sum(len(string) + len('"",') for string in patterns) + len(editor.formula.element.text or "") > (
            MAX_FORMULA_LENGTH - len("SUMPRODUCT({})")
        ):
            return False
        strings = ",".join(editor.quote_target(string, matches) for string in patterns)
        editor.replace_range(node.start, node.end, f"{{{strings}}}" if len(matches) > 1 else strings)
        if len(matches) > 1:
            self._has_array_criterion.add(call)
            editor.wrap_node(call, "SUMPRODUCT({})".format)
        return True

    def _may_take_array(self, call: Node) -> bool:
        """Return True if no criterion of `call` is an array, and the formula allows array constants."""
        criteria = call.children[CRITERIA_FUNCTIONS[call.text] + 1 :: 2]
        text = self._editor.formula.element.text or ""
        has_array = any(
            node.kind is not NodeKind.STRING and set(text[node.start : node.end]) & set(":{")
            for criterion in criteria
            for node in (criterion, *criterion.children)
        )
        return not (has_array or call in self._has_array_criterion) and self._editor.formula.rule is None

    def _find_date_criterion(self, comparison: Comparison, criteria: Groups) -> Conflict | None:
        """A criterion such as "March 2027" also equals dates, but only in the language of the computer's locale."""
        if comparison.matching not in (Matching.CRITERION, Matching.PREFIX):
            return None
        self._resolver.budget.spend_steps(sum(len(group.changed_numbers) for group in criteria))
        for text in (*group.changed_numbers for group in criteria):
            if any(may_match_dates(string, self._languages) for string in (text.source, text.target)):
                areas = self._resolver.list_areas(self._editor.scope, comparison.right)
                return (
                    Conflict(text, text, Matching.CRITERION) if any(map(self._index.may_hold_number, areas)) else None
                )
        return None

    def _find_wildcard_key(self, keys: Groups) -> Conflict | None:
        """LibreOffice does not search by order for a key with wildcards, so a translation must not add or lose any."""
        self._resolver.budget.spend_steps(sum(len(group.changed) for group in keys))
        for text in (*group.changed for group in keys):
            if len({parse_pattern(s, Matching.PATTERN).has_wildcards for s in (text.source, text.target)}) > 1:
                return Conflict(text, text, Matching.ORDER)
        return None

    def _has_gaps(self, values: Values) -> bool:
        """Return True if a blank cell or a number may be between the texts of the row or column `values`."""
        for area in self._resolver.list_areas(self._editor.scope, values):
            rows = list(self._index.iter_rows(area))
            if not (rows and rows[-1] - rows[0] + 1 == len(rows)) and not self._resolver.has_only_text_cells(area):
                return True
        return False

    def _request_exact_match(self, comparison: Comparison, keys: Groups) -> bool:
        """Make a sorted lookup search for an exact match, if that finds the same cell for each of `keys`."""
        editor, resolver, call = self._editor, self._resolver, comparison.call
        if not call or call.text not in ("VLOOKUP", "HLOOKUP", "MATCH"):
            return False
        modes = call.children[MODE_ARGUMENTS[call.text] :]
        may_be_number = any(map(is_template, list_texts(keys))) or not (
            all(value.kind in (ValueKind.STRING, ValueKind.OPERAND) for value in comparison.left)
            and all(map(resolver.has_only_text_cells, resolver.list_areas(editor.scope, comparison.left)))
        )
        if may_be_number or (modes and modes[0].text.upper() not in ("TRUE", "1")):
            return False
        texts = resolver.list_constant_texts(editor.scope, comparison.right) or ()
        sources = [get_sort_key(text.source) for text in texts]
        unique_sources = set(sources)
        is_sorted = len(unique_sources) == len(sources) and sources[1:] == sorted(sources[1:])  # After a heading.
        key_sources = (get_sort_key(key.source) for key in list_texts(keys))
        has_all_keys = all(source in unique_sources and sources[0] <= source for source in key_sources)
        if not (is_sorted and has_all_keys) or self._has_gaps(comparison.right):
            return False
        editor.replace_range(*((modes[0].start, modes[0].end, "0") if modes else (call.end - 1, call.end - 1, ",0")))
        return True

    def _compare_sources(self, comparison: Comparison) -> bool:
        """Restore the source of the left side, or of both sides. Return False if neither keeps the result."""
        editor, finder = self._editor, self._finder
        if not comparison.restorable_side_count:
            return False
        left, right = self._collect_sides(comparison, {})
        self._resolver.budget.spend_steps(sum(map(len, left)))
        sources = [self._resolver.make_group(make_computed_text(text.source) for text in list_texts(left))]
        matchings = [comparison.matching, *[Matching.ORDER] * comparison.is_sorted]
        if not any(finder.find_conflict(sources, right, matching) for matching in matchings):
            values = comparison.left
        elif comparison.restorable_side_count == 2:
            values = [*comparison.left, *comparison.right]
        else:
            return False
        if editor.restore_sources(values, is_text=comparison.matching in (Matching.EXACT, Matching.CONTAINS)):
            return False
        self._fix_strings(comparison)
        return True


def _make_strings(translations: _Translations) -> dict[Node, Text]:
    return {node: make_computed_text(node.text, string, [text]) for node, (string, text) in translations.items()}


def _find_by_source(groups: Groups, source: str) -> Text | None:
    """Return a text of `groups` that equals `source`, preferably in the same case."""
    matches = [*group.find_by_source(source) for group in groups]
    return min(matches, key=lambda text: text.source != source, default=None)


def _is_exact(text: Text, source: str) -> bool:
    return text.source == source or is_template(text)


def _apply_test(function: str, text: str, string: str) -> bool:
    if function == "FIND":
        return string in text
    if function == "SEARCH":
        return parse_pattern(string, Matching.CONTAINS).matches(text)
    return (text[: len(string)] if function == "LEFT" else text[-len(string) :]).casefold() == string.casefold()


def _get_changed_text(conflict: Conflict) -> Text:
    """Return the translated text of `conflict`, preferably that of a cell."""
    texts = conflict.left, conflict.right
    return min(texts, key=lambda text: (not text.is_changed, isinstance(text, ComputedText)))


def _describe_conflict(conflict: Conflict, comparison: Comparison) -> tuple[Text, str]:
    text = _get_changed_text(conflict)
    other = conflict.right if text is conflict.left else conflict.left
    if conflict.matching is Matching.ORDER:
        action = "finds the nearest match" if comparison.is_sorted else "sorts it or compares it with other text"
        return text, f"{action}, which depends on alphabetical order"
    if conflict.matching is Matching.CRITERION:
        return text, "uses it as a criterion that can also match dates or numbers"
    if is_template(text) or is_template(other):
        return text, "compares it with text that cannot be predicted"
    if conflict.matching is Matching.PATTERN:
        return text, f"no longer has the same result for the pattern “{conflict.left.source}”"
    was_equal = text.source.casefold() == other.source.casefold()
    if (origin := other.get_passage()) and origin.source.casefold() == other.source.casefold():
        requirement = "the same translation" if was_equal else "different translations"
        return text, f"compares it with “{origin.source}” in {origin.location}, so they need {requirement}"
    return text, f"compares it with “{other.source}”, which it {'no longer equals' if was_equal else 'now equals'}"
