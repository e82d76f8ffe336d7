"""Choosing the source text that a plural form is checked against."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from app.qa.check_input import CheckInput
from app.qa.finding import Violation
from tm.records.segment import NO_REMARKS, PluralForm, Side
from tm.text.tagged import TaggedText
lazy from app.qa.placeholders import check_placeholders, list_placeholders

# An integer conversion, Qt's count, or a name that frameworks give the count.
_COUNT = re.compile(
    r"%(?:\d+\$|\(\w+\))?[-+#'\d.]*(?:hh?|ll?|[zjtqL])?[diun]"
    r"|[%$]?[{(]+ ?(?:n|\w*(?i:count|num|number|total|quantity)\w*) ?[})]+s?"
)
_NEXT_WORD = re.compile(r"\W*(\w*)")


def check_either_source(run: Callable[[CheckInput], Iterable[Violation]], pair: CheckInput) -> Iterable[Violation]:
    """Return the violations of `run`, unless the target passes against the message's plural source."""
    form = pair.segment.remarks.plural
    if not (form and form.plural):
        return run(pair)
    violations = list(run(pair))
    return violations if violations and any(run(_replace_source(pair, form.plural))) else []


def check_form_placeholders(pair: CheckInput) -> list[Violation]:
    """Check placeholders as gettext does: a form for many counts must have those of the plural source."""
    form = pair.segment.remarks.plural
    if form is None:
        return list(check_placeholders(pair))
    language, plural = pair.segment.languages.source, form.plural or pair.source
    for code in pair.segment.target.codes:  # Android's `xliff:g` holds a placeholder in a tag.
        plural = plural.replace(code.data, "\ufffc") if list_placeholders(code.data, language) else plural
    violations = list(check_placeholders(pair))
    if form.implies_count:
        sources = [plural, *(_remove_count(text, form, pair) for text in (pair.source, plural))]
        passes = not violations or any(not any(check_placeholders(_replace_source(pair, s))) for s in sources)
        return [] if passes else violations
    if {*list_placeholders(plural, language)} <= {*list_placeholders(pair.source, language)}:
        return violations
    # The source that is shown lacks a placeholder, so there is nothing to underline in it.
    return [
        violation._replace(side=None, start=0, end=0) if violation.side is Side.SOURCE else violation
        for violation in check_placeholders(_replace_source(pair, plural))
    ]


def _replace_source(pair: CheckInput, source: str) -> CheckInput:
    return CheckInput(replace(pair.segment, source=TaggedText.of(source), remarks=NO_REMARKS), pair.references)


def _remove_count(source: str, form: PluralForm, pair: CheckInput) -> str:
    """Return `source` without the count's placeholder, if the other arguments keep their positions."""
    if any(placeholder in source for placeholder in pair.count_placeholders):
        return re.sub("|".join(map(re.escape, pair.count_placeholders)), "", source)
    placeholders = list_placeholders(source, pair.segment.languages.source)
    counts = [p for p in placeholders if _COUNT.fullmatch(p)] or [p for p in placeholders if _precedes_noun(p, form)]
    if not counts:
        return source
    is_sequential = re.fullmatch(r"%[^$(]*[a-mo-zA-Z@]|\{\}", counts[0]) is not None
    if is_sequential and counts[0] != placeholders[-1]:
        # The later placeholders must be numbered, which the check then verifies.
        return source.replace(counts[0], "", 1) if "$" in pair.target else source
    return "".join(source.rsplit(counts[0], 1))


def _precedes_noun(placeholder: str, form: PluralForm) -> bool:
    """Return whether the word after `placeholder` differs between the singular and plural sources."""
    words = {_NEXT_WORD.findall(text.partition(placeholder)[2])[0] for text in (form.singular, form.plural)}
    return len(words) == 2
