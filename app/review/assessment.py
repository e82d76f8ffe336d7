"""A project's review: its error marks, score and review configuration."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from app.projects.lifecycle import get_author_name
from app.review.config_files import ReviewConfig, find_review_config, parse_config, serialise_config
from app.review.scoring import Score, compute_penalties, compute_score, is_mark_intact
from app.review.specification import RubricRow, Specification, compute_rubric
from app.review.typology import DEFAULT_TYPOLOGY, Typology
from tm.errors import CaesuraError
from tm.records.review import ErrorMark, ReviewSettings, ScoredSegment
from tm.records.segment import Segment, Side
from tm.store import review as stored
from tm.store.database import Connection, Store
from tm.store.segments import get_segments, load_successors
from tm.store.settings import load_settings
from tm.text.plurals import format_count


def load_review_config[ConfigT: ReviewConfig](
    connection: Connection, project_id: int, config_type: type[ConfigT]
) -> ConfigT | None:
    table = stored.load_review_config(connection, project_id, config_type.KIND)
    return None if table is None else parse_config(config_type, table)


def load_typology(connection: Connection, project_id: int) -> Typology:
    return load_review_config(connection, project_id, Typology) or find_review_config(Typology, DEFAULT_TYPOLOGY)


def save_review_config(connection: Connection, project_id: int, config: ReviewConfig) -> None:
    """Store a copy of `config` in the project. A typology must cover all existing marks."""
    table = serialise_config(config)
    parse_config(type(config), table)  # Validate that it can be loaded again.
    if isinstance(config, Typology):
        _retype_marks(connection, project_id, config)
    stored.save_review_config(connection, project_id, config.KIND, table)


def _retype_marks(connection: Connection, project_id: int, typology: Typology) -> None:
    for mark in stored.list_project_marks(connection, project_id):
        try:
            names = (typology.get_mark_type(mark.type).name, typology.get_severity(mark.severity).name)
        except CaesuraError as error:
            raise CaesuraError(
                f"“{typology.title}” does not define the type or severity of the errors marked as "
                f"{mark.type}, {mark.severity}; change or delete them first."
            ) from error
        if names != (mark.type, mark.severity):  # The typology spells the names differently.
            stored.save_mark(connection, replace(mark, type=names[0], severity=names[1]))


def remove_review_config(connection: Connection, project_id: int, config_type: type[ReviewConfig]) -> None:
    stored.save_review_config(connection, project_id, config_type.KIND, None)
    if config_type is Specification:
        for grader in stored.load_grades(connection, project_id):
            stored.set_grades(connection, project_id, grader, {})


def create_draft_mark(segment: Segment, side: Side, start: int, end: int) -> ErrorMark:
    """Return a mark without a type. An empty span marks the whole target."""
    if start == end:
        side, start, end = Side.TARGET, 0, 0
    return ErrorMark(segment.id, segment.source, segment.target, side, start, end, "", "")


def save_mark(store: Store, project_id: int, mark: ErrorMark) -> ErrorMark:
    """Save a new or changed mark. The first one stores the typology in the project."""
    with store.begin_write() as connection:
        typology = load_typology(connection, project_id)
        severity = typology.get_severity(mark.severity) if mark.severity else typology.severities[0]
        mark = replace(mark, type=typology.get_mark_type(mark.type).name, severity=severity.name)
        if not mark.id:
            mark = replace(mark, reviewer=get_author_name(connection), time=int(time.time()))
        for other in stored.list_segment_marks(connection, mark.segment_id):
            if other.id != mark.id and _get_mark_key(other) == _get_mark_key(mark):
                raise CaesuraError(f"That is already marked as {mark.type}.")
        stored.save_review_config(connection, project_id, Typology.KIND, serialise_config(typology))
        return stored.save_mark(connection, mark)


def delete_error_marks(store: Store, project_id: int, mark_ids: Collection[int]) -> None:
    with store.begin_write() as connection:
        if unknown_ids := set(mark_ids) - {mark.id for mark in stored.list_project_marks(connection, project_id)}:
            raise CaesuraError(f"The project has no error {min(unknown_ids)}.")
        for mark_id in mark_ids:
            stored.delete_mark(connection, mark_id)


def _get_mark_key(mark: ErrorMark) -> tuple[object, ...]:
    comment = "" if mark.span else mark.comment  # A whole segment can have two omissions.
    return mark.side, mark.start, mark.end, mark.text, mark.type, comment


@dataclass(frozen=True)
class Review:
    typology: Typology
    settings: ReviewSettings
    is_started: bool  # A typology has been chosen, or an error marked.
    marks: Sequence[ErrorMark]
    live_segment_ids: Mapping[int, int]  # By mark id: its segment or live successor.
    reviewed_segments: Mapping[int, ScoredSegment]  # By segment.
    rubrics: Mapping[str, Sequence[RubricRow]]  # By grader.

    @property
    def scored(self) -> bool:
        """Whether the amount reviewed is known. Marks and rejections alone overstate errors."""
        is_extent_known = self.settings.all_read or any(s.reviewed for s in self.reviewed_segments.values())
        return is_extent_known and any(s.word_count for s in self.reviewed_segments.values())

    @cached_property
    def marks_by_segment(self) -> dict[int, list[ErrorMark]]:
        groups: dict[int, list[ErrorMark]] = {}
        for mark in self.marks:
            if mark.id in self.live_segment_ids:
                groups.setdefault(self.live_segment_ids[mark.id], []).append(mark)
        return groups

    @cached_property
    def segment_ids_by_document(self) -> dict[int, list[int]]:
        """The reviewed segment ids, by document id."""
        groups: dict[int, list[int]] = {}
        for segment in self.reviewed_segments.values():
            groups.setdefault(segment.document_id, []).append(segment.segment_id)
        return groups

    @cached_property
    def points(self) -> dict[int, float]:
        """The penalty points by mark id, excluding marks on removed segments."""
        per_document = map(self.compute_points, self.segment_ids_by_document.values())
        return {mark_id: penalty for penalties in per_document for mark_id, penalty in penalties.items()}

    @cached_property
    def score(self) -> Score:
        return Score.pool_scores(map(self.score_segments, self.segment_ids_by_document.values()))

    def compute_points(self, segment_ids: Sequence[int]) -> dict[int, float]:
        """Return the points by mark id for `segment_ids`, which must be in one document."""
        return compute_penalties(self.typology, self.list_marks(segment_ids))

    def score_segments(self, segment_ids: Sequence[int]) -> Score:
        """Return the score of `segment_ids`, which must be reviewed and in one document."""
        words = sum(self.reviewed_segments[i].word_count for i in segment_ids)
        return compute_score(self.typology, self.list_marks(segment_ids), words)

    @cached_property
    def summary(self) -> str:
        errors = format_count(sum(map(len, self.marks_by_segment.values())), "error")
        if not self.scored:
            return (
                f"{errors}. There is no score until segments are marked as reviewed,"
                " or all translated segments are counted."
            )
        score = self.score
        parts = (
            f"{errors} in {format_count(int(score.words), 'word')}"
            f" of {format_count(len(self.reviewed_segments), 'segment')}",
            f"{score.per_thousand():,.1f} points per 1,000 words",
            self.typology.out_of_100 and f"{score.out_of_100:.1f} out of 100",
            score.grade(self.typology),
        )
        return " · ".join(part for part in parts if part)

    def list_marks(self, segment_ids: Sequence[int]) -> list[ErrorMark]:
        return [*self.marks_by_segment.get(i, ()) for i in segment_ids]


def load_review(connection: Connection, project_id: int) -> Review:
    settings = load_settings(connection, ReviewSettings, project_id)
    marks, typology = (
        stored.list_project_marks(connection, project_id),
        load_review_config(connection, project_id, Typology),
    )
    successors = load_successors(connection, project_id) if marks else {}
    successor_ids = {mark.id: _find_live_successors(mark.segment_id, successors) for mark in marks}
    marked_ids = {*ids for ids in successor_ids.values()}
    reviewed = stored.list_reviewed_segments(connection, project_id, marked_ids, settings.all_read)
    return Review(
        typology or find_review_config(Typology, DEFAULT_TYPOLOGY),
        settings,
        typology is not None or settings.all_read,
        marks,
        _map_marks_to_segments(connection, marks, successor_ids),
        {segment.segment_id: segment for segment in reviewed},
        load_rubrics(connection, project_id),
    )


def get_review(store: Store, project_id: int) -> Review:
    with store.begin_read() as connection:
        return load_review(connection, project_id)


def load_rubrics(connection: Connection, project_id: int) -> dict[str, Sequence[RubricRow]]:
    """Return the rubric rows by grader."""
    specification = load_review_config(connection, project_id, Specification) or Specification()
    grades = stored.load_grades(connection, project_id) if specification.criteria else {}
    return {grader: compute_rubric(specification, grader_grades) for grader, grader_grades in grades.items()}


def _map_marks_to_segments(
    connection: Connection, marks: Sequence[ErrorMark], successor_ids: Mapping[int, Sequence[int]]
) -> dict[int, int]:
    """Map mark ids to live segment ids. After a split, use the part with the marked text."""
    split_ids = {*ids for ids in successor_ids.values() if len(ids) > 1}
    parts = {segment.id: segment for segment in get_segments(connection, split_ids)}
    return {
        mark.id: next((i for i in ids if i in parts and is_mark_intact(mark, parts[i])), ids[0])
        for mark in marks
        if (ids := successor_ids[mark.id])
    }


def _find_live_successors(segment_id: int, successors: Mapping[int, Sequence[int]]) -> list[int]:
    live_ids, stack, seen = [], [segment_id], set()
    while stack:
        if (current_id := stack.pop()) not in seen:
            seen.add(current_id)
            if current_id in successors:
                stack += reversed(successors[current_id])
            else:
                live_ids.append(current_id)
    return live_ids


class ReviewScorer:
    """Scores the open project in a worker, since it may have to count every segment."""

    def __init__(self, store: Store, project_id: int) -> None:
        self._store, self._project_id = store, project_id

    def compute_assessment(self) -> Assessment:
        review = get_review(self._store, self._project_id)
        removed = [mark for mark in review.marks if mark.id not in review.live_segment_ids]
        return Assessment(review.marks_by_segment, removed, review.points, review.summary)


@dataclass(frozen=True, slots=True)
class Assessment:
    marks: Mapping[int, Sequence[ErrorMark]]  # By live segment id.
    removed: Sequence[ErrorMark]  # Marks on removed segments.
    points: Mapping[int, float]  # By mark.
    summary: str
