"""A study's long-format tables. Each log is parsed and measured once, and all tables derive from that."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from app.research.gaze_tables.tables import GAZE_LEVELS, GazeTables
from app.research.interchange.tidy_csv import (
    ColumnBlock,
    TableStream,
    iter_event_blocks,
    list_event_columns,
    stream_rows,
    transpose_rows,
)
from app.research.log.model import Log
from app.research.measures.parameters import DEFAULT_PARAMETERS, MeasureParameters
from app.research.measures.segment_activity import SegmentActivity
from app.research.measures.tables import Cell, MeasureRow, MeasureTables
from app.research.measures.visits import FOCUS_KINDS
from app.research.package_file import PackageKind, read_returned_files
from app.research.productivity.mixed_model import MixedModel
from app.research.productivity.speed import DEFAULT_CUTOFFS
from app.research.productivity.speed_and_quality import Grouping, group_reviewed_activities
from app.research.studies.activities import mark_submitted
from app.research.studies.assignment import assign_group
from app.research.studies.blinding_key import StudyKey, read_study_key
from app.research.studies.copy_task import build_copy_columns
from app.research.studies.definition import StudyText
from app.research.studies.effects import TIME_OUTCOME, compute_log_time, fit_study_model, iter_effect_rows
from app.research.studies.log_project import load_corrected_links, use_corrected_gaze
from app.research.studies.participation import TEXT_QUESTIONS_STEP
from app.research.studies.result_file import ParticipantResult, list_merged_paths, parse_result
from app.research.studies.review_project import load_study_review
from app.research.tprdb.context import Columns
from app.research.tprdb.tables import TABLE_NAMES as TPRDB_TABLE_NAMES
from app.research.tprdb.tables import TprdbTables
from app.review.scoring import Score
from tm.errors import CaesuraError, add_path_to_errors
from tm.exchange.dictionary_columns import encode_rows, select_rows
from tm.progress import Progress, ignore_progress
from tm.records.event import EventKind
from tm.store.database import Store

KEY_COLUMNS = ("participant", "text", "segment", "condition", "item", "practice")
WORD_TABLES = {"source_words": "st", "target_words": "tt"}  # Their TPR-DB names.
TABLE_NAMES = (
    "items",
    "answers",
    "participants",
    "errors",
    "effects",
    "pauses",
    "units",
    "events",
    *WORD_TABLES,
    *GAZE_LEVELS,
)
ANSWER_PREFIXES = {"rating": "rating_", TEXT_QUESTIONS_STEP: "text_"}  # Of the items table's columns, by stage.

_ANSWER_COLUMNS = ("participant", "stage", "item", "question", "option", "answer", "text", "condition")
_SCORE_COLUMNS = ("errors", "error_points", "error_score")
_LOCATION_COLUMNS = {"participant", "document", "segment", "segment_id"}  # The keys replace these,
_TPRDB_LOCATION_COLUMNS = {"Study", "StudySession", "Text", "Part", "SegmentId"}  # and these.
# Segment columns that a study omits, and those that are valid for unvisited items too.
_OMITTED_COLUMNS = {*_LOCATION_COLUMNS, "task", "calibration", "best_match"}
_STATIC_COLUMNS = {"source_language", "target_language", "source", "source_words", "visits", "definitions"}


class _ScoredRows(NamedTuple):
    items: list[MeasureRow]
    errors: list[MeasureRow]


class _Participant:
    def __init__(self, result: ParticipantResult, parameters: MeasureParameters) -> None:
        self.result, self.measures = result, MeasureTables(result.log, parameters)
        mark_submitted(result, self.measures.activities)
        # The cells of `KEY_COLUMNS`, by segment id.
        self.keys: dict[Cell, tuple[Cell, ...]] = {None: (result.participant, *[None] * (len(KEY_COLUMNS) - 1))}
        for segment_id, trial in result.trials.items():
            text, condition = trial.text, trial.condition.name
            self.keys[segment_id] = result.participant, text.name, trial.segment, condition, trial.name, text.practice
        self.scored_rows: _ScoredRows | None = None  # Computed at first use.


class StudyTables:
    """The tables of the results added so far. Add all results before reading any table."""

    def __init__(self, store: Store, key: StudyKey, parameters: MeasureParameters = DEFAULT_PARAMETERS) -> None:
        """`store` may hold the study's review and its corrected word links and fixations."""
        self._store, self.key, self.parameters = store, key, parameters
        self._study_review, self._links = load_study_review(store, key), load_corrected_links(store, key)
        self.review = self._study_review.review if self._study_review else None
        self.paths: dict[str, Path] = {}  # Of the result files, by participant code.
        self._tprdb_tables: TprdbTables | None = None
        self._gaze_tables: GazeTables | None = None
        self._by_code: dict[str, _Participant] = {}
        self._conditions: dict[SegmentActivity, str] = {}  # Of each reported activity.
        self._review_segment_ids: dict[SegmentActivity, Sequence[int]] = {}
        self.grouping = Grouping(
            key.study.title, self._conditions.__getitem__, key.study.baseline.name, self._review_segment_ids.__getitem__
        )

    @property
    def results(self) -> list[ParticipantResult]:
        """The results, in the order of the study's participants."""
        return [participant.result for participant in self._participants]

    @property
    def reported_activities(self) -> list[SegmentActivity]:
        """The activities outside practice that were visited or submitted."""
        return list(self._conditions)

    @cached_property
    def time_model(self) -> MixedModel:
        return self.fit_model(TIME_OUTCOME)

    def add_result(self, result: ParticipantResult) -> None:
        self._by_code[result.participant] = participant = _Participant(result, self.parameters)
        for activity in participant.measures.activities:
            trial = result.trials[activity.segment.id]
            if (activity.visits or activity.submitted) and not trial.text.practice:
                self._conditions[activity] = trial.condition.name
                self._review_segment_ids[activity] = (
                    self._study_review.get_segment_ids(result, activity) if self._study_review else ()
                )

    def fit_model(self, outcome: str = TIME_OUTCOME) -> MixedModel:
        """Fit the mixed model to the numeric column `outcome` of the items table."""
        return fit_study_model(self.key.study, (*rows.items for rows in self._iter_scored_rows()), outcome)

    def build_table(self, name: str) -> Columns:
        """Return one of `TABLE_NAMES`, or any TPR-DB table with the study's keys. None is a missing value."""
        header, blocks = self.stream_table(name)
        columns: list[list[Cell]] = [[] for _ in header]
        for block in blocks:
            for column, cells in zip(columns, block, strict=True):
                column += cells
        return dict(zip(header, columns, strict=True))

    def stream_table(self, name: str, progress: Progress = ignore_progress) -> TableStream:
        """Like `build_table`, with rows that are computed as they are read."""
        participants = self._participants
        match name:
            case "items":
                return stream_rows((*rows.items for rows in self._iter_scored_rows(progress)), KEY_COLUMNS)
            case "errors":
                errors = (*rows.errors for rows in self._iter_scored_rows(progress))
                return stream_rows(errors, ("participant", "item", "condition"))
            case "answers":
                rows = (*_iter_answer_cells(p.result) for p in participants)
                return TableStream(_ANSWER_COLUMNS, transpose_rows(rows))
            case "participants":
                return stream_rows(map(self._build_participant_row, self.results), ("participant",))
            case "effects":
                return stream_rows(iter_effect_rows(self.time_model, TIME_OUTCOME), ("outcome", "condition"))
            case "pauses":
                return self._stream_measures(MeasureTables.iter_pause_rows, progress)
            case "units":
                return self._stream_measures(MeasureTables.iter_unit_rows, progress)
            case "events":
                logs = ((p.result.log, _drop_codes(p.keys)) for p in self._iter_participants(progress))
                return TableStream(list_event_columns(KEY_COLUMNS[1:]), (*iter_event_blocks(*pair) for pair in logs))
        if name in GAZE_LEVELS:
            return stream_rows(self._iter_gaze_rows(name, progress), KEY_COLUMNS)
        if name not in (*WORD_TABLES, *TPRDB_TABLE_NAMES):
            names = ", ".join((*TABLE_NAMES, *TPRDB_TABLE_NAMES))
            raise CaesuraError(f"Unknown study table “{name}”; expected one of {names}.")
        return self._stream_tprdb_table(WORD_TABLES.get(name, name), progress)

    @property
    def _participants(self) -> list[_Participant]:
        return [self._by_code[code] for code in self.key.study.participants if code in self._by_code]

    def _iter_participants(self, progress: Progress) -> Iterator[_Participant]:
        for done, participant in enumerate(self._participants):
            progress(done, len(self._by_code))
            yield participant

    def _iter_scored_rows(self, progress: Progress = ignore_progress) -> Iterator[_ScoredRows]:
        for participant in self._iter_participants(progress):
            if participant.scored_rows is None:
                rows = dict(zip(participant.measures.activities, self._iter_item_rows(participant), strict=True))
                participant.scored_rows = _ScoredRows(list(rows.values()), list(self._score_items(rows)))
            yield participant.scored_rows

    def _stream_measures(
        self, iter_rows: Callable[[MeasureTables], Iterator[MeasureRow]], progress: Progress
    ) -> TableStream:
        rows = (
            dict(zip(KEY_COLUMNS, participant.keys[row["segment_id"]], strict=True))
            | {name: cell for name, cell in row.items() if name not in _LOCATION_COLUMNS}
            for participant in self._iter_participants(progress)
            for row in iter_rows(participant.measures)
        )
        return stream_rows(rows, KEY_COLUMNS)

    def _stream_tprdb_table(self, name: str, progress: Progress) -> TableStream:
        """Rows of items without work are omitted, since their zeros would pass for measurements."""
        tables = self._get_tprdb_tables(progress)
        if not tables.sessions:
            return TableStream(KEY_COLUMNS, ())
        session_tables = (tables.build_session_columns(words, name) for words in tables.sessions)
        first_table = next(session_tables)
        header = [column for column in first_table if column not in _TPRDB_LOCATION_COLUMNS]
        skipped_ids = {
            code: {a.segment.id for a in participant.measures.activities if not (a.visits or a.submitted)}
            for code, participant in self._by_code.items()
        }

        def iter_blocks() -> Iterator[ColumnBlock]:
            for words, table in zip(tables.sessions, chain([first_table], session_tables), strict=True):
                code, segment_ids = words.session.participant, table["SegmentId"]
                keys = self._by_code[code].keys
                keys = keys | {None: (code, keys[words.segments[0].id][1], *keys[None][2:])}
                if segment_ids:
                    columns = [*encode_rows(segment_ids, keys.__getitem__), *(table[column] for column in header)]
                    yield select_rows(columns, [segment_id not in skipped_ids[code] for segment_id in segment_ids])

        return TableStream((*KEY_COLUMNS, *header), iter_blocks())

    def _iter_gaze_rows(self, level: str, progress: Progress) -> Iterator[MeasureRow]:
        """A row without a segment has those keys that all items of its text share."""
        if not self.key.study.gaze:
            return
        if self._gaze_tables is None:
            self._gaze_tables = GazeTables(self._get_tprdb_tables(progress).sessions)
        keys_by_session: dict[tuple[Cell, Cell], list[Cell]] = {}
        for words in (gaze.words for gaze in self._gaze_tables.sessions):
            code = words.session.participant
            item_keys = (self._by_code[code].keys[segment.id] for segment in words.segments)
            keys_by_session[code, words.session.name] = [
                values[0] if len(set(values)) == 1 and name not in ("segment", "item") else None
                for name, values in zip(KEY_COLUMNS, zip(*item_keys, strict=True), strict=True)
            ]
        for row in self._gaze_tables.iter_rows(level):
            code, segment_id = str(row["participant"]), row.get("segment_id")
            keys = keys_by_session[code, row["session"]] if segment_id is None else self._by_code[code].keys[segment_id]
            cells = {name: cell for name, cell in row.items() if name not in _OMITTED_COLUMNS}
            yield dict(zip(KEY_COLUMNS, keys, strict=True)) | cells

    def _get_tprdb_tables(self, progress: Progress) -> TprdbTables:
        if self._tprdb_tables is None:
            logs = [self._prepare_word_log(result.log) for result in self.results]
            self._tprdb_tables = TprdbTables.from_logs(logs, progress=progress)
        return self._tprdb_tables

    def _prepare_word_log(self, log: Log) -> Log:
        """Add the corrected links and gaze. Without focus events, the session's clock runs in other programs too."""
        log = use_corrected_gaze(self._store, self.key, log) if self.key.study.gaze else log
        omitted_kinds = FOCUS_KINDS if self.parameters.count_away else frozenset()
        return replace(log, events=lambda kinds: log.events(set(kinds) - omitted_kinds), load_links=lambda: self._links)

    def _build_participant_row(self, result: ParticipantResult) -> MeasureRow:
        copy_text = self.key.study.copy_text.strip()
        return {
            "participant": result.participant,
            "group": assign_group(self.key.study, result.participant) + 1,
            "consent_version": result.consent_version,
            "consented": result.consented,
            "finished": result.finished,
            **(build_copy_columns(copy_text, result.copy_task) if copy_text else {}),
        }

    def _score_items(self, rows: Mapping[SegmentActivity, MeasureRow]) -> Iterator[MeasureRow]:
        """Add scores to one participant's reviewed `rows`, and yield a row per error."""
        if (review := self.review) is None:
            return
        activities = (activity for activity in rows if activity in self._conditions)
        for group in group_reviewed_activities(activities, review, self.grouping).values():
            points = review.compute_points([*segment_ids for segment_ids in group.values()])
            for activity, segment_ids in group.items():
                row, marks = rows[activity], review.list_marks(segment_ids)
                total = sum(points[mark.id] for mark in marks)
                figures = (len(marks), total, Score(activity.segment.words, {"": total}).per_thousand())
                row.update(zip(_SCORE_COLUMNS, figures, strict=True))
                for mark in marks:
                    yield {name: row[name] for name in ("participant", "item", "condition")} | {
                        "error_class": review.typology.get_mark_type(mark.type).class_name,
                        "error_type": mark.type,
                        "severity": mark.severity,
                        "error_points": points[mark.id],
                        "side": mark.side.value,
                        "marked": str(mark.span),
                        "comment": mark.comment,
                        "marked_blind": mark.blind,
                    }

    def _iter_item_rows(self, participant: _Participant) -> Iterator[MeasureRow]:
        result, tables = participant.result, participant.measures
        visits = result.log.events({EventKind.VISIT_START})
        visit_order = {segment_id: n for n, segment_id in enumerate(dict.fromkeys(e.segment_id for e in visits), 1)}
        replies: dict[tuple[str, int, str], Cell] = {}
        for answer in result.answers:
            reply_key, value = (answer.stage, answer.order, answer.question), answer.option or answer.text
            replies[reply_key] = f"{replies[reply_key]} {value}" if reply_key in replies else value
        text_orders = {text: order for order, text in enumerate(result.texts, 1)}
        measured = zip(result.trials.values(), tables.activities, tables.iter_segment_rows(), strict=True)
        for order, (trial, activity, measures) in enumerate(measured, 1):
            row: MeasureRow = {
                "participant": result.participant,
                "text": trial.text.name,
                "segment": trial.segment,
                "condition": trial.condition.name,
                "item": trial.name,
                "order": order,
                "visit_order": visit_order.get(activity.segment.id),
                "practice": trial.text.practice,
                "memory_match": trial.best_match,
            }
            for name, cell in measures.items():
                if name not in _OMITTED_COLUMNS:
                    has_value = activity.visits or activity.submitted or name in _STATIC_COLUMNS
                    row["started_from" if name == "condition" else name] = cell if has_value else None
            for stage, position in (("rating", order), (TEXT_QUESTIONS_STEP, text_orders[trial.text])):
                for question in self.key.questions[stage]:
                    row[ANSWER_PREFIXES[stage] + question.name] = replies.get((stage, position, question.name))
            is_outlier = DEFAULT_CUTOFFS.is_total_outlier(activity)
            yield row | {
                **dict.fromkeys(_SCORE_COLUMNS),
                "text_order": text_orders[trial.text],
                "submitted": activity.is_finished,
                "analysed": activity.is_finished and not (trial.text.practice or is_outlier),
                TIME_OUTCOME: compute_log_time(activity.effort.time, activity.segment.words),
            }


def load_study_tables(
    store: Store,
    directory: Path,
    parameters: MeasureParameters = DEFAULT_PARAMETERS,
    progress: Progress = ignore_progress,
    new_paths: Sequence[Path] = (),
) -> StudyTables:
    """Read the merged files of the study in `directory`, and those at `new_paths`. Nothing is written."""
    key = read_study_key(directory)
    tables = StudyTables(store, key, parameters)
    paths = [*list_merged_paths(directory, key.study), *new_paths]
    package_files = read_returned_files(paths, PackageKind.STUDY_RESULT, key.id, key.study.participants)
    for done, (path, package_file) in enumerate(package_files):
        progress(done, len(paths))
        with add_path_to_errors(path):
            tables.add_result(parse_result(package_file, key))
        tables.paths[package_file.participant] = path
    return tables


def _drop_codes(keys: Mapping[Cell, tuple[Cell, ...]]) -> dict[Cell, tuple[Cell, ...]]:
    return {segment_id: cells[1:] for segment_id, cells in keys.items()}


def _iter_answer_cells(result: ParticipantResult) -> Iterator[tuple[Cell, ...]]:
    """`condition` is None for a text whose conditions alternate."""
    keys: dict[tuple[str, int], tuple[Cell, Cell, Cell]] = {}  # The item, text and condition, by stage and order.
    conditions: dict[StudyText, set[str]] = {}
    for order, trial in enumerate(result.trials.values(), 1):
        keys["rating", order] = trial.name, trial.text.name, trial.condition.name
        conditions.setdefault(trial.text, set()).add(trial.condition.name)
    for order, (text, names) in enumerate(conditions.items(), 1):
        keys[TEXT_QUESTIONS_STEP, order] = None, text.name, names.pop() if len(names) == 1 else None
    for answer in result.answers:
        item, *text_cells = keys.get((answer.stage, answer.order), (None, None, None))
        yield result.participant, answer.stage, item, answer.question, answer.option, answer.text, *text_cells
