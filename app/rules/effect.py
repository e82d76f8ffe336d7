"""The effect of a rule or term change on a sample of MT."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import sqrt

from app.metrics.ter import count_untokenised_edits, sum_edit_counts
from app.metrics.wer import EditCount
from tm.text.tagged import TaggedText


class ChangeRating(StrEnum):
    UNCHANGED = "unchanged"
    BETTER = "better"
    WORSE = "worse"
    SAME = "same"  # Changed, and neither closer to the confirmed translation nor further from it.
    UNJUDGED = "unjudged"  # Changed, with no confirmed translation to compare with.


@dataclass(frozen=True, slots=True)
class Retranslation:
    source: TaggedText
    old: TaggedText
    new: TaggedText
    edits: tuple[EditCount, EditCount] | None  # From old and new to a confirmed translation.
    number: int | None = None  # The segment's; None for a memory's unit.

    @staticmethod
    def from_texts(
        source: TaggedText, old: TaggedText, new: TaggedText, confirmed: TaggedText | None, number: int | None = None
    ) -> Retranslation:
        if confirmed is None:
            return Retranslation(source, old, new, None, number)
        before = _count_edits(old, confirmed)
        after = before if new == old else _count_edits(new, confirmed)
        return Retranslation(source, old, new, (before, after), number)

    @property
    def rating(self) -> ChangeRating:
        if self.old == self.new:
            return ChangeRating.UNCHANGED
        if self.edits is None:
            return ChangeRating.UNJUDGED
        before, after = (e.edits for e in self.edits)
        if before == after:
            return ChangeRating.SAME
        return ChangeRating.BETTER if after < before else ChangeRating.WORSE


@dataclass(frozen=True, slots=True)
class Effect:
    """The measures of a dictionary update loop. A fraction is None if it is undefined."""

    segments: int
    changed: int
    better: int
    worse: int
    same: int
    ter_without: float | None  # Over the segments that have a confirmed translation.
    ter_with: float | None

    @staticmethod
    def from_retranslations(rows: Sequence[Retranslation]) -> Effect:
        ratings = [row.rating for row in rows]
        scored = [row.edits for row in rows if row.edits]
        return Effect(
            len(rows),
            len(rows) - ratings.count(ChangeRating.UNCHANGED),
            ratings.count(ChangeRating.BETTER),
            ratings.count(ChangeRating.WORSE),
            ratings.count(ChangeRating.SAME),
            sum_edit_counts(e[0] for e in scored).rate if scored else None,
            sum_edit_counts(e[1] for e in scored).rate if scored else None,
        )

    @property
    def judged(self) -> int:
        return self.better + self.worse + self.same

    @property
    def affected(self) -> float | None:
        """Changed / all segments."""
        return self.changed / self.segments if self.segments else None

    @property
    def improved(self) -> float | None:
        """Better / the changed segments that could be judged."""
        return self.better / self.judged if self.judged else None

    @property
    def worsened(self) -> float | None:
        return self.worse / self.judged if self.judged else None

    @property
    def overall(self) -> float | None:
        """Affected × improved. On held-out text, this is the carry-over."""
        return self._extrapolate_fraction(self.better)

    @property
    def net(self) -> float | None:
        """Affected × (improved − worsened)."""
        return self._extrapolate_fraction(self.better - self.worse)

    @property
    def margin(self) -> float | None:
        """Two standard errors of `overall`: 2 √(p (1 − p) / n).

        n is all segments, or the same part of them as could be judged of the changed ones.
        """
        if (p := self.overall) is None:
            return None
        n = self.segments * (self.judged / self.changed if self.changed else 1)
        return 2 * sqrt(p * (1 - p) / n)

    def _extrapolate_fraction(self, count: int) -> float | None:
        if not self.changed:
            return self.affected
        return self.changed / self.segments * count / self.judged if self.judged else None


def _count_edits(text: TaggedText, confirmed: TaggedText) -> EditCount:
    return count_untokenised_edits(text.plain, confirmed.plain)
