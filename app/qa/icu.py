"""Checks of ICU messages: their syntax, and the sentence of each branch."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from app.qa.check_input import CheckInput
from app.qa.finding import Severity, Violation
from tm.records.segment import PluralForm, Remarks, Side
from tm.text.icu.branches import Sentence, build_sentence, iter_branch_paths, list_missing_categories
from tm.text.tagged import Code, CodeKind, TaggedText
lazy from tm.text.icu.parser import (
    PLURAL_KINDS,
    Argument,
    Arguments,
    Branch,
    MessageSyntaxError,
    parse_message,
    walk_arguments,
)
lazy from tm.text.icu.validation import find_message_errors, find_source_arguments
lazy from tm.text.plural_rules import group_counts, is_implied_category

_MAX_CHECKED_BRANCHES = 100  # Each one's sentence can be as long as the message.
_QUOTING_APOSTROPHE = re.compile(r"(?<!')(?:'')*+'(?=[{}#])")


@dataclass(frozen=True, slots=True)
class BranchPair:
    """The sentence of a target branch, with that of the corresponding source branch."""

    pair: CheckInput
    source: Sentence
    target: Sentence
    argument_placeholders: frozenset[str]  # Of the whole source. Any branch may show any of them.

    def map_violation(self, violation: Violation) -> Violation:
        """Return `violation` with offsets into the whole message."""
        if violation.side is None:
            return violation
        sentence = self.source if violation.side is Side.SOURCE else self.target
        start, end = sentence.map_span(violation.start, violation.end)
        return violation._replace(start=start, end=end)


def check_message(pair: CheckInput) -> Iterator[Violation]:
    segment = pair.segment
    if "{" not in pair.source or (source_arguments := find_source_arguments(segment.source, segment.target)) is None:
        return
    errors = find_message_errors(source_arguments, segment.target)
    for cause, start, end in errors:
        yield Violation(f"Invalid ICU message: {cause}.", Side.TARGET, start, end, Severity.ERROR, cause)
    if errors:
        return
    arguments = list(walk_arguments(parse_message(segment.target)))
    for argument in arguments:
        yield from _check_completeness(argument, source_arguments, segment.languages.target)
    yield from _check_dropped_selections(source_arguments, arguments, segment.languages.target)
    if not _QUOTING_APOSTROPHE.search(pair.source) and (match := _QUOTING_APOSTROPHE.search(pair.target)):
        message = "In ICU, an apostrophe before { } or # quotes the text after it. Type ’ instead."
        yield pair.flag_target(message, match.end() - 1, match.end())


def _check_completeness(argument: Argument, source_arguments: Arguments, language: str) -> Iterator[Violation]:
    if not argument.branches:
        return
    head = argument.start, argument.branches[0].start
    if missing := _list_conflated_categories(argument, language):
        message = f"The plural {argument.name} needs a branch for {', '.join(f'“{name}”' for name in missing)}."
        yield Violation(message, Side.TARGET, *head, subject=argument.name)
    empty_branches = [branch for branch in argument.branches if branch.body_start == branch.body_end]
    if empty_branches and not any(
        b.body_start == b.body_end for a in walk_arguments(source_arguments) for b in a.branches
    ):
        branch = empty_branches[0]
        message = f"The branch “{branch.selector}” is empty."
        yield Violation(message, Side.TARGET, branch.start, branch.body_end + 1, subject=branch.selector)


def _list_conflated_categories(argument: Argument, language: str) -> list[str]:
    """Return the missing categories, unless `other` has no integers of its own and replaces just one."""
    missing = list_missing_categories(argument, language)
    is_other_free = "other" not in group_counts(language, argument.kind == "selectordinal")
    # A lone `other` is deliberate: the wording does not depend on the count.
    return [] if len(argument.branches) == 1 or (is_other_free and len(missing) == 1) else missing


def _check_dropped_selections(source_arguments: Arguments, arguments: Arguments, language: str) -> Iterator[Violation]:
    """Report each source argument with several branches for which the target does not branch."""
    names = {argument.name for argument in arguments if argument.branches}
    for argument in walk_arguments(source_arguments):
        is_needed = argument.kind == "select" or len(group_counts(language, argument.kind == "selectordinal")) > 1
        if len(argument.branches) > 1 and is_needed and argument.name not in names:
            names.add(argument.name)
            message = f"The target has no branches for {argument.name}."
            yield Violation(message, Side.SOURCE, argument.start, argument.branches[0].start, subject=argument.name)


def check_branches(run: Callable[[CheckInput], Iterable[Violation]], branches: Iterable[BranchPair]) -> list[Violation]:
    """Return the violations of `run` in any of `branches`. One in text that they share is returned once."""
    violations = (
        branch.map_violation(violation)
        for branch in branches
        if branch.target.text
        for violation in run(branch.pair)
        if not (violation.side is Side.TARGET and violation.subject in branch.argument_placeholders)
    )
    return list(dict.fromkeys(violations))


def split_branches(pair: CheckInput) -> list[BranchPair] | None:
    """Return a pair for each target branch, none if the target is invalid, or None if it is no ICU message."""
    segment = pair.segment
    if "{" not in pair.source or (source_arguments := find_source_arguments(segment.source, segment.target)) is None:
        return None
    try:
        arguments = parse_message(segment.target)
    except MessageSyntaxError:
        return []
    paths = list(islice(iter_branch_paths(arguments), _MAX_CHECKED_BRANCHES)) or [()]
    return [_build_branch_pair(pair, source_arguments, arguments, path) for path in paths]


def _build_branch_pair(
    pair: CheckInput, source_arguments: Arguments, arguments: Arguments, path: tuple[tuple[Argument, Branch], ...]
) -> BranchPair:
    segment, language = pair.segment, pair.segment.languages.target
    selection = {argument.name: (branch.selector,) for argument, branch in path}
    source_selection = {argument.name: _list_source_selectors(branch.selector) for argument, branch in path}
    source = build_sentence(segment.source, source_arguments, source_selection)
    target = build_sentence(segment.target, arguments, selection)
    form, count_names = None, []
    if plurals := [(argument, branch) for argument, branch in path if argument.kind in PLURAL_KINDS]:
        count_names = [
            argument.name
            for argument, branch in plurals
            if branch.selector.startswith("=")
            or is_implied_category(language, branch.selector, argument.kind == "selectordinal")
        ]
        general_selection = source_selection | {argument.name: () for argument, _ in plurals}
        general_source = build_sentence(segment.source, source_arguments, general_selection).text
        form = PluralForm(plurals[-1][1].selector, bool(count_names), source.text.plain, general_source.plain)
    # A branch may use the tags of any other.
    imported, target_text = segment.source + segment.imported, _match_codes(target.text, source.text)
    sentence = replace(segment, source=source.text, target=target_text, imported=imported, remarks=Remarks(plural=form))
    branch_pair = CheckInput(sentence, pair.references)
    branch_pair.count_placeholders = tuple(f"{{{name}}}" for name in count_names)
    placeholders = frozenset(f"{{{argument.name}}}" for argument in walk_arguments(source_arguments))
    return BranchPair(branch_pair, source, target, placeholders)


def _match_codes(target: TaggedText, source: TaggedText) -> TaggedText:
    """Replace each code of another branch in `target` with an unused one of `source` that has the same markup."""
    source_codes, target_codes = set(source.codes), set(target.codes)
    unused_codes: dict[tuple[CodeKind, str], list[Code]] = {}
    for code in reversed(source.codes):
        if code.markup and code not in target_codes:
            unused_codes.setdefault((code.kind, code.markup), []).append(code)

    def match_code(code: Code) -> Code:
        candidates = None if code in source_codes else unused_codes.get((code.kind, code.markup))
        return candidates.pop() if candidates else code

    return target.map_codes(match_code)


def _list_source_selectors(selector: str) -> tuple[str, ...]:
    return {"one": ("one", "=1"), "=1": ("=1", "one")}.get(selector, (selector,))
