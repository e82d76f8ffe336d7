"""Checks that the user defines with regular expressions."""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import regex

from app.qa.check_input import CheckInput, quote_excerpt
from app.qa.finding import Severity, Violation
from tm.errors import CaesuraError
from tm.text.substitution import RegexMatch, compile_pattern, convert_regex_errors
lazy from tm.text.user_patterns import TIMEOUT_SECONDS, share_timeout

_MAX_FINDINGS = 20  # Per check and segment.
_GROUP_REFERENCE = regex.compile(r"\\.|\$([1-9])", regex.DOTALL)
_compile_pattern = lru_cache(maxsize=512)(compile_pattern)


class RegexCondition(StrEnum):
    FOUND = "found"  # The target pattern matches; with a source pattern, only where that matches too.
    MISSING = "missing"  # The source pattern matches, and the target pattern does not.
    COUNT = "count"  # The patterns match a different number of times.


class RegexCheck(NamedTuple):
    name: str
    source: str = ""
    target: str = ""  # `$1` to `$9` stand for the text of the source pattern's groups.
    condition: RegexCondition = RegexCondition.FOUND
    severity: Severity = Severity.WARNING
    match_case: bool = False


def validate_regex_checks(checks: Sequence[RegexCheck]) -> None:
    """Raise CaesuraError, naming the check, for the first of `checks` that cannot run."""
    for index, check in enumerate(checks):
        if not check.name.strip():
            raise CaesuraError(f"Regex check {index + 1} needs a name.")
        if any(other.name == check.name for other in checks[:index]):
            raise CaesuraError(f"There are two regex checks named “{check.name}”.")
        try:
            _validate_patterns(check)
        except CaesuraError as error:
            raise CaesuraError(f"“{check.name}”: {error}") from error


def _validate_patterns(check: RegexCheck) -> None:
    if not check.target or not (check.source or check.condition is RegexCondition.FOUND):
        raise CaesuraError(f"It needs a {'source' if check.target else 'target'} pattern.")
    group_count = _compile_pattern(check.source, check.match_case).groups
    for number in filter(None, _GROUP_REFERENCE.findall(check.target)):
        if check.condition is RegexCondition.COUNT:
            raise CaesuraError(f"A check that compares counts cannot use ${number}.")
        if int(number) > group_count:
            raise CaesuraError(f"The source pattern has no group for ${number}.")
    _compile_pattern(_expand_groups(check.target, None), check.match_case)


class RegexChecker:
    """Runs `checks`. One that fails or times out is reported once, and then skipped."""

    def __init__(self, checks: Iterable[RegexCheck]) -> None:
        self._checks = tuple(checks)

    def find_violations(self, pair: CheckInput) -> Iterator[Violation]:
        for check in self._checks:
            try:
                with convert_regex_errors(), share_timeout(TIMEOUT_SECONDS):
                    violations = list(islice(_iter_violations(check, pair), _MAX_FINDINGS))
            except CaesuraError as error:
                self._checks = tuple(other for other in self._checks if other != check)
                violations = [Violation(f"{error} The check stopped here.", severity=Severity.ERROR)]
            for violation in dict.fromkeys(violations):
                message, subject = f"{check.name}: {violation.message}", f"{check.name}: {violation.subject}"
                yield violation._replace(message=message, subject=subject)


def _iter_violations(check: RegexCheck, pair: CheckInput) -> Iterator[Violation]:
    def find_matches(pattern: str, text: str) -> Iterator[RegexMatch]:
        return _compile_pattern(pattern, check.match_case).finditer(text)

    if check.condition is RegexCondition.COUNT:
        source_count = sum(1 for _ in find_matches(check.source, pair.source))
        target_count = sum(1 for _ in find_matches(check.target, pair.target))
        if source_count != target_count:
            message = f"The source has {source_count:,} and the target has {target_count:,}."
            yield Violation(message, severity=check.severity)
        return
    for source_match in find_matches(check.source, pair.source) if check.source else [None]:
        matches = find_matches(_expand_groups(check.target, source_match), pair.target)
        if check.condition is RegexCondition.FOUND:
            for match in matches:
                yield pair.flag_target(f"The target has {quote_excerpt(match[0])}.", *match.span(), check.severity)
        elif source_match and next(matches, None) is None:
            message = f"The target has no counterpart of {quote_excerpt(source_match[0])}."
            yield pair.flag_source(message, *source_match.span(), check.severity)


def _expand_groups(pattern: str, source_match: RegexMatch | None) -> str:
    """Replace each `$n` in `pattern` with the escaped text of that group of `source_match`."""

    def expand_reference(reference: RegexMatch) -> str:
        if not reference[1]:
            return reference[0]
        return f"(?:{regex.escape((source_match and source_match[int(reference[1])]) or '')})"

    return _GROUP_REFERENCE.sub(expand_reference, pattern)
