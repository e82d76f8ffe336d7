"""The error score, and where a marked span is after later edits."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

from app.review.typology import Typology
from tm.records.review import ErrorMark
from tm.records.segment import Segment, Side
from tm.text.edits import diff_words
from tm.text.tagged import TaggedText


@dataclass(frozen=True, slots=True)
class Score:
    """1,000 × Σ(type's weight × severity's multiplier) / source words. Lower is better."""

    words: float
    points: Mapping[str, float]  # By class.

    @staticmethod
    def pool_scores(scores: Iterable[Score]) -> Score:
        """Return total points over total words, not a mean of `scores`."""
        words, points = 0.0, Counter[str]()
        for score in scores:
            words += score.words
            points.update(score.points)
        return Score(words, dict(points))

    @property
    def total(self) -> float:
        return sum(self.points.values())

    def per_thousand(self, class_name: str | None = None) -> float | None:
        points = self.total if class_name is None else self.points.get(class_name, 0)
        return 1000 * points / self.words if self.words else None

    @property
    def out_of_100(self) -> float | None:
        """MQM's raw quality score."""
        return 100 - 100 * self.total / self.words if self.words else None

    def grade(self, typology: Typology) -> str:
        score = self.per_thousand()
        return "" if score is None else typology.get_grade(score)


def compute_penalties(typology: Typology, marks: Iterable[ErrorMark]) -> dict[int, float]:
    """Return one document's points by mark id. Repeats may count only at the most severe."""
    points, most_severe = {}, dict[Hashable, int]()
    for mark in marks:
        points[mark.id] = typology.compute_points(mark.type, mark.severity)
        if typology.repeats_count_once and mark.span:
            repeat_key = mark.type, mark.side, str(mark.span), mark.comment
            other_id = most_severe.setdefault(repeat_key, mark.id)
            if other_id != mark.id:
                counted_id, waived_id = (
                    (mark.id, other_id) if points[mark.id] > points[other_id] else (other_id, mark.id)
                )
                most_severe[repeat_key], points[waived_id] = counted_id, 0
    return points


def compute_score(typology: Typology, marks: Iterable[ErrorMark], words: float) -> Score:
    """Score the `marks` of one document, or of one participant's part of it."""
    by_id = {mark.id: mark for mark in marks}
    points: dict[str, float] = {}
    for mark_id, penalty in compute_penalties(typology, by_id.values()).items():
        name = typology.get_mark_type(by_id[mark_id].type).class_name
        points[name] = points.get(name, 0) + penalty
    return Score(words, points)


def is_mark_intact(mark: ErrorMark, segment: Segment) -> bool:
    return locate_mark(mark, segment.source if mark.side is Side.SOURCE else segment.target) is not None


def locate_mark(mark: ErrorMark, current_text: TaggedText) -> tuple[int, int] | None:
    """Return the marked span in `current_text`, or None if the marked words have changed."""
    if str(current_text) == str(mark.text):
        return mark.start, mark.end
    if not mark.span:
        return None
    shift = 0
    for edit in diff_words(mark.text, current_text):
        if edit.offset >= mark.end:
            break
        if edit.offset + len(edit.removed) > mark.start:
            return None
        shift += len(edit.inserted) - len(edit.removed)
    return mark.start + shift, mark.end + shift
