"""Rewriting a workbook's formulas so that they compute the same results from translated cells."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

lazy from openpyxl.formula.tokenizer import TokenizerError
lazy from openpyxl.formula.translate import Translator, TranslatorError

from app.formats.monolingual.office.formula_comparisons import ComparisonRewriter
from app.formats.monolingual.office.formula_dataflow import TextResolver
from app.formats.monolingual.office.formula_edits import MAX_FORMULA_LENGTH, FormulaEditor
from app.formats.monolingual.office.formula_matching import ConflictFinder
from app.formats.monolingual.office.formula_results import update_cached_results
from app.formats.monolingual.office.formula_syntax import Area, rename_sheets
from app.formats.monolingual.office.formula_texts import (
    CHANGED,
    NUMBER,
    UNKNOWN,
    Groups,
    TextGroup,
    WorkBudget,
    WorkLimitError,
    find_changed_text,
    is_unknown,
    list_texts,
    may_be_converted,
)
from app.formats.monolingual.office.formula_usage import (
    Value,
    ValueKind,
    analyse_formula,
    iter_displayed_values,
    list_displayed_strings,
    tests_emptiness,
)
from app.formats.monolingual.office.xlsx_extras import format_address
from app.formats.monolingual.office.xlsx_formulas import Formula, FormulaSet, merge_by_columns
from app.formats.monolingual.office.xlsx_texts import Text
from tm.text.languages import LanguagePair

_MAX_COMBINATIONS = 20_000
# A step takes about a microsecond.
_BASE_STEPS, _STEPS_PER_TEXT, _STEPS_PER_FORMULA = 5_000_000, 20, 500


@dataclass(slots=True)
class RewriteFailures:
    """Causes by passage key."""

    invalid_targets: dict[str, str] = field(default_factory=dict)  # Excel would not open the file.
    changed_results: dict[str, str] = field(default_factory=dict)  # A formula may compute another result.
    pivot_results: dict[str, str] = field(default_factory=dict)  # The same, if a pivot table is not translated.


def rewrite_formulas(
    formulas: FormulaSet, sheet_names: Mapping[str, str], languages: LanguagePair, on_change: Callable[[str], None]
) -> RewriteFailures:
    """Rewrite `formulas` for the translated texts and `sheet_names`. `on_change` receives each modified part."""
    rewriter = _Rewriter(formulas, sheet_names, languages, on_change)
    rewriter.rewrite_all()
    return rewriter.failures


class _Rewriter:
    def __init__(
        self,
        formulas: FormulaSet,
        sheet_names: Mapping[str, str],
        languages: LanguagePair,
        on_change: Callable[[str], None],
    ) -> None:
        self._formulas, self._sheet_names, self._on_change = formulas, sheet_names, on_change
        self._budget = WorkBudget(_BASE_STEPS + _STEPS_PER_TEXT * len(formulas.index.passages))
        self._resolver = TextResolver(formulas, self._budget, _MAX_COMBINATIONS, follows_lists=True)
        self._stored_value_resolver = TextResolver(formulas, self._budget, _MAX_COMBINATIONS, follows_lists=False)
        self._conflict_finder = ConflictFinder(self._budget)
        self._languages = languages
        self._lost_searches: dict[tuple[TextGroup, str, str, bool], Text | None] = {}
        # No other function can make a translation empty unless its source is.
        self._has_substitutions = any("SUBSTITUTE" in (f.element.text or "").upper() for f in formulas.formulas)
        self.failures = RewriteFailures()

    def rewrite_all(self) -> None:
        formulas = self._formulas
        self._link_hidden_keys()
        if formulas.has_numeric_formulas and self._may_convert_translations():
            formulas.analyse_numeric_formulas(self._resolver.may_hold_text)
        for formula in formulas.formulas:
            editors = [self._plan_edits(formula)]
            if len(formula.cells) > 1 and editors[0].depends_on_cells:
                editors = list(map(self._plan_edits, self._unshare_formula(formula))) or editors
            for editor in editors:
                self._apply_edits(editor)
        update_cached_results(formulas, self._on_change)

    def _link_hidden_keys(self) -> None:
        """Give each hidden text that is compared with cells the translation of the visible text that it equals."""
        formulas, areas = self._formulas, list[Area]()
        for formula in formulas.formulas:
            for comparison in formula.usage.comparisons:
                sides = [formulas.list_displayed_areas(formula, side) for side in (comparison.left, comparison.right)]
                areas += [*side for side in sides] * all(sides)
        for text in (*formulas.index.iter_items(area) for area in merge_by_columns(areas)):
            if not (text.is_visible or text.leader) and (passage := formulas.index.find_passage(text.source)):
                text.leader = passage if passage.is_changed else None

    def _may_convert_translations(self) -> bool:
        """Return False if no translation, and no text that is built from one, can be converted to a number."""
        results = (*formula.usage.results for formula in self._formulas.formulas)
        return any(value.kind is ValueKind.COMPOSED for value in results) or any(
            may_be_converted(text) and text.is_changed for text in self._formulas.index.passages
        )

    def _unshare_formula(self, formula: Formula) -> list[Formula]:
        """Give each cell of a shared formula its own copy, and return the copies; none if that is not possible."""
        try:
            translator = Translator(f"={formula.element.text}", format_address(*formula.cells[0][:2]))
            cell_texts = [translator.translate_formula(format_address(*cell[:2]))[1:] for cell in formula.cells]
        except TokenizerError, TranslatorError:
            return []
        copies, sheet = [], formula.location.rpartition("!")[0]
        for (row, column, element), text in zip(formula.cells, cell_texts, strict=True):
            element.text = text
            for name in ("t", "si", "ref"):
                element.attrib.pop(name, "")
            usage, area = analyse_formula(text), Area(formula.area.sheet, row, column, row, column)
            copy = replace(
                formula, element=element, anchor=area, area=area, parsed_usage=usage, cells=[(row, column, element)]
            )
            copy.location = f"{sheet}!{format_address(row, column)}"
            copy.texts = dict(zip(list_displayed_strings(usage.results), formula.texts.values(), strict=False))
            copies.append(copy)
        self._on_change(formula.part)
        return copies

    def _plan_edits(self, formula: Formula) -> FormulaEditor:
        editor = self._build_editor(formula, self._resolver)
        if not editor.changed_results:
            return editor
        # If the user accepts the failure, the result may still be kept for the choices that the cells now have.
        fallback = self._build_editor(formula, self._stored_value_resolver)
        fallback.changed_results = fallback.changed_results or {
            key: f"{cause}, for another choice of a drop-down list" for key, cause in editor.changed_results.items()
        }
        return fallback

    def _build_editor(self, formula: Formula, resolver: TextResolver) -> FormulaEditor:
        editor = FormulaEditor(formula, resolver)
        for node, texts in formula.texts.items():
            if any(text.is_changed for text in texts):
                if formula.is_list and (invalid := next((text for text in texts if "," in text.target), None)):
                    editor.reject_target(
                        invalid, f"it is a choice in the list of {formula.location}, which allows no comma"
                    )
                editor.replace_string(node, ",".join(text.target for text in texts), texts)
        for node in formula.usage.addresses:
            prefix = "#" * node.text.startswith("#")
            editor.replace_string(node, prefix + rename_sheets(node.text.removeprefix(prefix), self._sheet_names), ())
        self._budget.add_steps(_STEPS_PER_FORMULA)
        try:
            self._keep_results(editor)
        except WorkLimitError:
            text = next((text for text in self._formulas.index.passages if text.is_changed), None)
            editor.report_change(text, "depends on too many cells to verify that it computes the same")
        return editor

    def _keep_results(self, editor: FormulaEditor) -> None:
        usage, resolver = editor.formula.usage, editor.resolver
        comparisons = ComparisonRewriter(editor, self._conflict_finder, self._formulas.index, self._languages)
        for comparison in usage.comparisons:
            if self._has_substitutions or not tests_emptiness(comparison):
                comparisons.keep_comparison(comparison)
        for test in usage.tests:
            comparisons.keep_test(test)
        for value in usage.pivot_labels:
            self._keep_pivot_label(editor, value)
        for values, is_text in usage.inspected:
            if text := editor.restore_sources(values, is_text=is_text):
                editor.report_change(text, "depends on the characters of its source")
        for values in usage.converted:
            is_changed = any(group.changed_numbers for group in resolver.collect_texts(editor.scope, values))
            if is_changed and (text := editor.restore_sources(values, only_numbers=True)):
                editor.report_change(text, "converts it to a number or date")
        for name, values in usage.unknown_uses:
            text = find_changed_text(resolver.collect_origins(editor.scope, values))
            editor.report_change(text, f"passes it to {name}, whose use of text is not known")
        for value in iter_displayed_values(usage.results):
            if value.kind is ValueKind.COMPOSED and value.node.text == "SUBSTITUTE" and len(value.inputs) == 3:
                self._check_substitution(editor, value)

    def _keep_pivot_label(self, editor: FormulaEditor, value: Value) -> None:
        """Require an argument of GETPIVOTDATA to have the translation that the pivot table's labels take."""
        index, formula = self._formulas.index, editor.formula
        if value.kind is ValueKind.STRING and (passage := index.find_passage(value.node.text)) and passage.is_changed:
            editor.translate_string(value.node, passage.target, passage)
        for text in list_texts(editor.resolver.collect_texts(editor.scope, [value])):
            if CHANGED in text.target or text.target.casefold() != index.get_target(text.source).casefold():
                origin = text if text.is_changed else index.find_passage(text.source)
                editor.report_change(origin, "reads a pivot table by a label that has another translation")
            elif text.is_changed and (passage := text.get_passage()):
                cause = f"the formula in {formula.location} reads a pivot table whose labels cannot be translated"
                self.failures.pivot_results.setdefault(passage.key, cause)

    def _check_substitution(self, editor: FormulaEditor, call: Value) -> None:
        """Require each translation in which a displayed SUBSTITUTE replaces a text to contain that text."""
        groups = editor.resolver.collect_texts(editor.scope, call.inputs[0])
        if any(CHANGED in text.target for group in groups for text in group.unknown_texts):
            groups = editor.resolver.collect_origins(editor.scope, call.inputs[0])
        searches = list_texts(editor.resolver.collect_texts(editor.scope, call.inputs[1], with_numbers=True))
        for text, search in self._iter_lost_searches(groups, searches, len(call.node.children) > 3):
            name = "a computed text" if is_unknown(search) or NUMBER in search.target else f"“{search.target}”"
            editor.report_change(
                text if text.is_changed else search, f"replaces {name}, which the translation must keep"
            )

    def _iter_lost_searches(
        self, groups: Groups, searches: list[Text], is_counted: bool
    ) -> Iterator[tuple[Text, Text]]:
        for group, search in ((group, search) for group in groups for search in searches):
            if (key := (group, search.source, search.target, is_counted)) not in self._lost_searches:
                texts = group.texts if search.is_changed else group.changed
                self._budget.spend_steps(len(texts))
                self._lost_searches[key] = next((t for t in texts if _loses_search(t, search, is_counted)), None)
            if text := self._lost_searches[key]:
                yield text, search

    def _apply_edits(self, editor: FormulaEditor) -> None:
        formula, text = editor.formula, editor.build_text()
        original = formula.element.text or ""
        if len(text) > MAX_FORMULA_LENGTH >= len(original):
            cause = f"the formula in {formula.location} would exceed {MAX_FORMULA_LENGTH:,} characters"
            editor.reject_target(editor.first_translation, cause)
        for key, cause in editor.invalid_targets.items():
            self.failures.invalid_targets.setdefault(key, cause)
        for key, cause in () if formula.is_template else editor.changed_results.items():
            self.failures.changed_results.setdefault(key, cause)
        if text != original:
            formula.element.text = text
            self._on_change(formula.part)
            if formula.rule is not None and formula.rule.attrib.pop("text", None) is not None:
                # Excel would regenerate the formula from this attribute.
                formula.rule.attrib.pop("operator", "")
                formula.rule.set("type", "expression")


def _loses_search(text: Text, search: Text, is_counted: bool) -> bool:
    """Return True if the source of `text` may contain `search`, and its translation does not."""
    if UNKNOWN in search.source:
        return True
    if NUMBER in search.source:
        return [c for c in text.source if c.isdecimal()] != [c for c in text.target if c.isdecimal()]
    # Where a translation has spaces and line breaks is not part of its meaning.
    if not (source_count := text.source.count(search.source)) or not search.source.strip():
        return False
    return text.target.count(search.target) < (source_count if is_counted else 1)
