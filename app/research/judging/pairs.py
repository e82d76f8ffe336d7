"""The results of pairwise questions. The earlier system of a pair is its baseline."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from app.metrics.statistics import MIN_VOTES, compute_margin, is_winner, run_sign_test
from app.reports.table import COUNT, P_VALUE, SHARE, Column, Table
from app.research.judging.task import SystemPair
from app.research.judging.votes import Vote, VoteSet, group_by_item, list_vote_values

_FIRST, _SAME, _SECOND = -1, 0, 1
_PAIR_COLUMNS = (Column("question", "Question"), Column("first", "First"), Column("second", "Second"))


def build_pair_tables(votes: VoteSet) -> Iterator[Table]:
    groups = [
        ((question.name, pairing.first, pairing.second), pairing, group)
        for question in votes.key.variant.questions
        for pairing in votes.key.pairings
        if (group := _filter_by_pairing(votes.list_first_votes(question), pairing))
    ]
    yield Table(
        "weak",
        "Weak test: all votes pooled",
        (
            *_PAIR_COLUMNS,
            *_build_count_columns("for_first", "same", "for_second"),
            Column("share", "Second’s share", SHARE),
            Column("margin", "±", SHARE),
            Column("sign_p", "Sign test p", P_VALUE),
            Column("winner", "Winner"),
        ),
        [(*names, *_run_weak_test(pairing, group)) for names, pairing, group in groups],
        "A system wins if its share of the preferences, less the 95% margin, is over a half.",
    )
    yield Table(
        "strong",
        "Strong test: sentence by sentence",
        (
            *_PAIR_COLUMNS,
            *_build_count_columns("won_by_first", "tied", "won_by_second", "undecided"),
            Column("share", "Second’s share", SHARE),
            Column("margin", "±", SHARE),
            Column("winner", "Winner"),
        ),
        [(*names, *_run_strong_test(pairing, group)) for names, pairing, group in groups],
        f"The same test decides each sentence, which takes at least {MIN_VOTES} judges,"
        " and is then run on the decided sentences.",
    )
    yield Table(
        "consensus",
        "Sentences on which three quarters of the judges agree",
        (
            *_PAIR_COLUMNS,
            *_build_count_columns("worse", "same", "better", "sentences"),
            Column("share_better", "Share better", SHARE),
        ),
        [(*names, *_compute_consensus(pairing, group)) for names, pairing, group in groups],
        "The second against the first. Identical translations, unseen, count as the same.",
    )
    yield Table(
        "improvement",
        "Effect on the whole text",
        (
            *_PAIR_COLUMNS,
            *(Column(key, key.title(), SHARE) for key in ("affected", "improved", "overall", "net")),
            Column("points_first", "First’s points", ",.1f"),
            Column("points_second", "Second’s points", ",.1f"),
        ),
        [(*names, *_compute_improvement(pairing, group)) for names, pairing, group in groups],
        "Overall is the share of sentences that differ, times the share of votes for the second."
        " Net subtracts the votes for the first. Points are per judge.",
    )


def _build_count_columns(*keys: str) -> list[Column]:
    return [Column(key, key.replace("_", " ").capitalize(), COUNT) for key in keys]


def _filter_by_pairing(votes: Sequence[Vote], pairing: SystemPair) -> list[Vote]:
    return [vote for vote in votes if vote.item.systems == (pairing.first, pairing.second)]


def _count_sides(votes: Sequence[Vote]) -> Counter[int]:
    return Counter((value > 0) - (value < 0) for value in list_vote_values(votes))


def _compute_share(hits: int, count: int) -> tuple[float | None, float | None]:
    return (hits / count, compute_margin(hits / count, count)) if count else (None, None)


def _find_winner(pairing: SystemPair, first: int, second: int, tied: int = 0) -> str:
    if is_winner(first, second + tied):
        return pairing.first
    return pairing.second if is_winner(second, first + tied) else "neither"


def _run_weak_test(pairing: SystemPair, votes: Sequence[Vote]) -> Sequence[Any]:
    sides = _count_sides(votes)
    first, second = sides[_FIRST], sides[_SECOND]
    tests = run_sign_test(first, second), _find_winner(pairing, first, second)
    return first, sides[_SAME], second, *_compute_share(second, first + second), *tests


def _decide_item(sides: Counter[int]) -> int | None:
    if is_winner(sides[_SAME], sides[_FIRST] + sides[_SECOND]):
        return _SAME
    return next((side for side in (_FIRST, _SECOND) if is_winner(sides[side], sides[-side])), None)


def _run_strong_test(pairing: SystemPair, votes: Sequence[Vote]) -> Sequence[Any]:
    decisions = Counter(_decide_item(_count_sides(group)) for group in group_by_item(votes).values())
    first, tied, second = decisions[_FIRST], decisions[_SAME], decisions[_SECOND]
    share = _compute_share(second, first + tied + second)
    return first, tied, second, decisions[None], *share, _find_winner(pairing, first, second, tied)


def _compute_consensus(pairing: SystemPair, votes: Sequence[Vote]) -> Sequence[Any]:
    items = group_by_item(votes)
    agreed = Counter(
        side for group in items.values() for side, count in _count_sides(group).items() if 4 * count >= 3 * len(group)
    )
    # For a sample, the number of identical lines is scaled by the sampling fraction.
    identical_count = round((pairing.lines - pairing.differing) * len(items) / pairing.differing)
    agreed[_SAME] += identical_count
    better = _compute_share(agreed[_SECOND], agreed.total())[0]
    return agreed[_FIRST], agreed[_SAME], agreed[_SECOND], len(items) + identical_count, better


def _compute_improvement(pairing: SystemPair, votes: Sequence[Vote]) -> Sequence[Any]:
    sides, values, judge_count = (_count_sides(votes), list_vote_values(votes), len({vote.judge for vote in votes}))
    affected = pairing.differing / pairing.lines
    improved, worsened = sides[_SECOND] / len(votes), sides[_FIRST] / len(votes)
    points = (sum(max(side * value, 0) for value in values) / judge_count for side in (_FIRST, _SECOND))
    return affected, improved, affected * improved, affected * (improved - worsened), *points
