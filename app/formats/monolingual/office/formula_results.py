"""Translating the stored results of formulas, which a spreadsheet program displays until it recalculates."""

import re
from collections.abc import Callable, Iterator

from app.formats.monolingual.office.formula_dataflow import TextResolver
from app.formats.monolingual.office.formula_syntax import Area
from app.formats.monolingual.office.formula_texts import (
    WorkBudget,
    WorkLimitError,
    fill_template,
    is_template,
    list_texts,
)
from app.formats.monolingual.office.formula_usage import iter_displayed_values
from app.formats.monolingual.office.xlsx_formulas import FormulaSet, Scope
from tm.exchange.ooxml import escape_text, unescape_text
from tm.exchange.xml import Element

_MAX_COMBINATIONS = 64
_MAX_CANDIDATES = 1000
_BASE_STEPS, _STEPS_PER_RESULT = 2_000_000, 500


def update_cached_results(formulas: FormulaSet, on_change: Callable[[str], None]) -> None:
    """Translate each stored text result. Remove one that cannot be translated, so that it is recalculated."""
    resolver = TextResolver(formulas, WorkBudget(_BASE_STEPS), _MAX_COMBINATIONS, follows_lists=False)
    for scope, result in _iter_results(formulas):
        resolver.budget.add_steps(_STEPS_PER_RESULT)
        source = unescape_text(result.text or "")
        try:
            target = _translate_result(resolver, scope, source)
        except WorkLimitError:
            target = None
        if target is None and (cell := result.getparent()) is not None:
            cell.remove(result)
        elif target is not None:
            result.text = escape_text(target) if target != source else result.text
        if target != source:
            on_change(scope.formula.part)


def _iter_results(formulas: FormulaSet) -> Iterator[tuple[Scope, Element]]:
    for formula in formulas.formulas:
        for row, column, element in formula.cells:
            cell, result = element.getparent(), element.getnext()
            if cell is not None and cell.get("t") == "str" and result is not None and result.text:
                yield Scope(formula, Area(formula.area.sheet, row, column, row, column)), result
        yield from ((formula.scope, result) for result in formula.array_results)


def _translate_result(resolver: TextResolver, scope: Scope, result: str) -> str | None:
    values = scope.formula.usage.results
    groups = resolver.collect_texts(scope, values)
    if not any(group.changed for group in groups):
        return result
    for text in (*group.find_by_source(result) for group in groups):
        if text.source == result:
            return text.target
    templates = list_texts([group.templates for group in groups if len(group.templates) <= _MAX_CANDIDATES])
    resolver.budget.spend_steps(len(templates))
    for template in sorted(templates, key=lambda text: len(text.source), reverse=True):
        if (target := fill_template(template, result)) is not None:
            return target
    if any(value.node.text in ("SUBSTITUTE", "UPPER", "LOWER", "PROPER") for value in iter_displayed_values(values)):
        return None
    # The result joins too many texts to list its values: translate those that it contains.
    origins = [group.changed for group in resolver.collect_origins(scope, values)]
    if sum(map(len, origins)) > _MAX_CANDIDATES:
        return None
    targets = {t.source: t.target for texts in origins for t in texts if t.source in result and not is_template(t)}
    pattern = "|".join(map(re.escape, sorted(targets, key=len, reverse=True)))
    return re.sub(pattern, lambda match: targets[match[0]], result) if targets else result
