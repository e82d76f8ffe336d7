"""The order in which findings are shown: errors, tag warnings, other warnings, then spelling."""

from collections import Counter
from collections.abc import Iterable

from app.qa.finding import SPELLING, Finding, Severity
from tm.text.plurals import format_count

_ERROR_RANK, _TAG_RANK, _WARNING_RANK, _SPELLING_RANK = range(4)
_WARNING_RANKS = {"tags": _TAG_RANK, SPELLING: _SPELLING_RANK}


def get_rank(finding: Finding) -> int:
    return _ERROR_RANK if finding.severity is Severity.ERROR else _WARNING_RANKS.get(finding.check, _WARNING_RANK)


def rank_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Return `findings` by descending severity. Those of equal rank keep their order."""
    return sorted(findings, key=get_rank)


def summarise_findings(findings: Iterable[Finding]) -> str:
    return summarise_ranks(Counter(map(get_rank, findings)))


def summarise_ranks(rank_counts: Counter[int]) -> str:
    """Return a sentence such as "1 error, 3 warnings, 12 spelling findings."."""
    counts = {
        "error": rank_counts[_ERROR_RANK],
        "warning": rank_counts[_TAG_RANK] + rank_counts[_WARNING_RANK],
        "spelling finding": rank_counts[_SPELLING_RANK],
    }
    return (", ".join(format_count(count, noun) for noun, count in counts.items() if count) or "No findings") + "."
