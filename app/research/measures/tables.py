"""The tables of measures, one row for each pause, unit, visit, segment, document or person."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from itertools import chain

from app.metrics.edit_distance import compute_relative_edit_distance
from app.metrics.joint_fuzzy import compute_joint_fuzzy_score
from app.metrics.similar_text import similar_text
from app.reports.table import Column, Table
from app.research.log.event_classes import KeyClass
from app.research.log.masking import mask_event, mask_log, mask_text
from app.research.log.model import Log, load_log, wrap_with_progress
from app.research.measures import aggregates
from app.research.measures.effort import Effort, compute_ratio
from app.research.measures.parameters import DEFAULT_PARAMETERS, MeasureParameters
from app.research.measures.segment_activity import SegmentActivity, measure_activities
from app.research.measures.text_context import format_unit_texts, get_visit_key, locate_pauses
from app.research.measures.visits import Visit, format_action
from resources import ROOT
from tm.progress import Progress, ignore_progress, scale_progress
from tm.records.event import Event
from tm.store.database import Store
from tm.text.tagged import TaggedText
from tm.text.words import count_words

type Cell = str | int | float | bool | None
type MeasureRow = dict[str, Cell]

LOCATION_COLUMNS = ("document", "segment", "segment_id")
# Columns shown by default. Exports have every column.
MAIN_COLUMNS = frozenset({
    "participant", "document", "segment", "visit", "condition", "segments", "source_words",
    "start_ms", "duration_ms", "band", "previous", "next", "first_time_ms", "total_time_ms", "keys",
    "inserted", "deleted", "pauses", "pause_to_word_ratio", "hter", "orientation_ms", "drafting_ms",
    "revision_ms", "visits", "boundary", "edits",
})  # fmt: skip


@dataclass(frozen=True, slots=True)
class ColumnDefinition:
    unit: str
    description: str


@cache
def load_data_dictionary() -> dict[str, ColumnDefinition]:
    """Return each column's definition. A column name means the same in every table."""
    with (ROOT / "research" / "dictionary.csv").open(encoding="utf-8", newline="") as file:
        return {r["column"]: ColumnDefinition(r["unit"], r["description"]) for r in csv.DictReader(file)}


def format_cell(cell: Cell) -> str:
    """Format `cell` for display."""
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return "" if cell is None else f"{cell:.2f}" if isinstance(cell, float) else str(cell)


def format_utc(milliseconds: int) -> str:
    timestamp = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=milliseconds)
    return timestamp.isoformat(timespec="milliseconds")


class MeasureTables:
    """Measures are computed from the unmasked text; `mask` only affects the output rows.

    The rows of pauses and units read the events of `log`, so its connection must still be open.
    """

    def __init__(
        self,
        log: Log,
        parameters: MeasureParameters = DEFAULT_PARAMETERS,
        mask: bool = False,
        progress: Progress = ignore_progress,
    ) -> None:
        self._log, self._mask, self._progress = log, mask, progress
        self.output_log = mask_log(log) if mask else log
        self.signature = parameters.signature + ("|masked" if mask else "")
        self.activities = measure_activities(log, parameters)

    def iter_segment_rows(self, include_hter: bool = True) -> Iterator[MeasureRow]:
        missing_measures: MeasureRow = {}
        for done, activity in enumerate(self.activities):
            self._progress(done, len(self.activities))
            segment, provenance = activity.segment, activity.provenance
            visited, final_words = bool(activity.visits) or activity.submitted, count_words(activity.final)
            metadata: MeasureRow = {
                "participant": activity.participant or None,
                "task": activity.task.value if visited else None,
                **self.get_location_columns(segment.id),
                "condition": activity.condition.value if visited else None,
                "origin": provenance.origin.value if provenance else None,
                "match": provenance.match if provenance else None,
                "system": provenance.system if provenance and not self._mask else None,
                "aid": (provenance.aid.value or None) if provenance else None,
                "best_match": activity.best_match,
                "calibration": activity.calibration or None,
                "source_language": segment.languages.source,
                "target_language": segment.languages.target,
                "source": self._format_text(segment.source),
                "prefill": self._format_text(activity.prefill),
                "final": self._format_text(activity.final),
                "source_words": segment.words,
                "prefill_words": final_words if activity.prefill == activity.final else count_words(activity.prefill),
                "final_words": final_words,
                "prefill_characters": len(activity.prefill),
                "final_characters": len(activity.final),
                "visits": len(activity.visits),
            }
            missing_measures = missing_measures or dict.fromkeys(_build_measure_columns(activity, include_hter=False))
            metadata |= _build_measure_columns(activity, include_hter) if visited else missing_measures
            yield self._add_signature(metadata)

    def iter_visit_rows(self) -> Iterator[MeasureRow]:
        for activity, visit in self._visits:
            row = self._get_visit_columns(activity, visit) | {"start_ms": visit.start_event.time, "end_ms": visit.end}
            yield self._add_signature(row | _build_effort_columns(visit.effort, activity.segment.words))

    def iter_pause_rows(self) -> Iterator[MeasureRow]:
        locations = locate_pauses(self._log, [visit for _, visit in self._visits])
        for activity, visit in self._visits:
            visit_columns = self._get_visit_columns(activity, visit)
            for pause, location in zip(visit.pauses, locations[get_visit_key(visit.start_event)], strict=True):
                yield self._add_signature(
                    visit_columns
                    | {
                        "start_ms": pause.start,
                        "duration_ms": pause.duration,
                        "band": pause.band.value,
                        "position": pause.position.value,
                        "previous": self._format_action(pause.previous),
                        "next": self._format_action(pause.next),
                        "offset": location.offset,
                        "boundary": location.boundary.value,
                    }
                )

    def iter_unit_rows(self) -> Iterator[MeasureRow]:
        texts = format_unit_texts(self._log, [visit for _, visit in self._visits], self._mask)
        for activity, visit in self._visits:
            visit_columns = self._get_visit_columns(activity, visit)
            for unit, text in zip(visit.units, texts[get_visit_key(visit.start_event)], strict=True):
                yield self._add_signature(
                    visit_columns
                    | {
                        "start_ms": unit.start,
                        "duration_ms": unit.end - unit.start,
                        "pause_before_ms": unit.pause_before,
                        "pause_after_ms": unit.pause_after,
                        "inserted": unit.inserted,
                        "deleted": unit.deleted,
                        "edits": text,
                    }
                )

    def iter_document_rows(self) -> Iterator[MeasureRow]:
        return map(self._build_total_row, self._document_totals)

    def iter_participant_rows(self) -> Iterator[MeasureRow]:
        return map(self._build_total_row, aggregates.aggregate_by_participant(self._document_totals))

    def get_location_columns(self, segment_id: int | None) -> MeasureRow:
        return dict(zip(LOCATION_COLUMNS, get_location_cells(self.output_log, segment_id), strict=True))

    @cached_property
    def _visits(self) -> list[tuple[SegmentActivity, Visit]]:
        return aggregates.list_visits_chronologically(self._log, self.activities)

    @cached_property
    def _document_totals(self) -> list[aggregates.ActivityTotal]:
        return aggregates.aggregate_by_document(self._log, self.activities)

    def _get_visit_columns(self, activity: SegmentActivity, visit: Visit) -> MeasureRow:
        return {
            "participant": activity.participant,
            "recording": self._log.recordings[visit.start_event.recording_id].uuid,
            "visit": visit.start_event.visit,
            **self.get_location_columns(visit.start_event.segment_id),
        }

    def _build_total_row(self, total: aggregates.ActivityTotal) -> MeasureRow:
        activities, keystrokes = total.activities, total.effort.keystrokes
        row: MeasureRow = {"participant": total.participant, "task": total.task.value}
        if total.document:
            row["document"] = self.get_location_columns(activities[0].segment.id)["document"]
        row |= {
            "segments": len(activities),
            "source_words": total.words,
            "visits": sum(len(activity.visits) for activity in activities),
            "first_time_ms": sum(activity.first_time for activity in activities),
            **_build_effort_columns(total.effort, total.words),
            "keystroke_ratio_final": compute_ratio(keystrokes, sum(len(activity.final) for activity in activities)),
            "orientation_ms": total.phases.orientation,
            "drafting_ms": total.phases.drafting,
            "revision_ms": total.phases.revision,
        }
        return self._add_signature(row)

    def _add_signature(self, row: MeasureRow) -> MeasureRow:
        row["definitions"] = self.signature
        return row

    def _format_text(self, text: TaggedText) -> str:
        return str(mask_text(text) if self._mask else text)

    def _format_action(self, event: Event) -> str:
        return format_action(mask_event(event) if self._mask else event)


LEVELS: dict[str, Callable[[MeasureTables], Iterator[MeasureRow]]] = {
    "segments": MeasureTables.iter_segment_rows,
    "visits": MeasureTables.iter_visit_rows,
    "documents": MeasureTables.iter_document_rows,
    "participants": MeasureTables.iter_participant_rows,
    "pauses": MeasureTables.iter_pause_rows,
    "units": MeasureTables.iter_unit_rows,
}


def get_location_cells(log: Log, segment_id: int | None) -> tuple[Cell, ...]:
    """Return the cells of `LOCATION_COLUMNS`."""
    if segment_id is None:
        return None, None, None
    successor = log.live_successors[segment_id]
    return successor.document, successor.number, segment_id


def _build_measure_columns(activity: SegmentActivity, include_hter: bool) -> MeasureRow:
    effort, pair = activity.effort, activity.edited_pair
    return {
        "confirmed": activity.confirmed,
        "unedited": activity.unedited,
        "first_time_ms": activity.first_time,
        **_build_effort_columns(effort, activity.segment.words),
        "keystroke_ratio_prefill": compute_ratio(effort.keystrokes, len(activity.prefill)),
        "keystroke_ratio_final": compute_ratio(effort.keystrokes, len(activity.final)),
        "hter": activity.hter if include_hter else None,
        "jfs": pair and compute_joint_fuzzy_score(*pair),
        "edit_distance": pair and compute_relative_edit_distance(*pair),
        "similar_text": pair and similar_text(*pair),
    }


def _build_effort_columns(effort: Effort, word_count: int) -> MeasureRow:
    return {
        "total_time_ms": effort.time,
        "away_ms": effort.away,
        "seconds_per_word": compute_ratio(effort.time / 1000, word_count),
        "keys": effort.key_count,
        **{f"keys_{key_class}": count for key_class, count in zip(KeyClass, effort.key_counts, strict=True)},
        "keystrokes": effort.keystrokes,
        "typed": effort.typed,
        "inserted": effort.inserted,
        "deleted": effort.deleted,
        "machine_inserted": effort.automatic_inserted,
        "machine_deleted": effort.automatic_deleted,
        "clicks": effort.clicks,
        "lookups": effort.lookups,
        "pauses": effort.pause_count,
        "short_pauses": effort.short_pauses,
        "intermediate_pauses": effort.intermediate_pauses,
        "long_pauses": effort.long_pauses,
        "pause_time_ms": effort.pause_time,
        "average_pause_ms": effort.average_pause,
        "pause_ratio": effort.pause_ratio,
        "average_pause_ratio": effort.compute_average_pause_ratio(word_count),
        "pause_to_word_ratio": effort.compute_pause_to_word_ratio(word_count),
        "estimated_editing_events": effort.editing_events,
        "event_to_word_ratio": effort.compute_event_to_word_ratio(word_count),
        "production_units": effort.units,
        "production_time_ms": effort.unit_time,
    }


def build_measure_table(
    store: Store,
    project_id: int,
    level: str,
    parameters: MeasureParameters = DEFAULT_PARAMETERS,
    progress: Progress = ignore_progress,
) -> Table:
    """Return the measures of `level`. The table's note is the signature of `parameters`."""
    with store.begin_read() as connection:
        log = wrap_with_progress(load_log(connection, project_id), scale_progress(progress, 0, 2))
        tables = MeasureTables(log, parameters, progress=scale_progress(progress, 1, 2))
        rows = LEVELS[level](tables)
        first_row = next(rows, {})  # Pauses and units read the events again, before their first row.
    cells = [tuple(row.values()) for row in chain([first_row] if first_row else [], rows)]
    return Table(level, "", list(map(Column, first_row)), cells, tables.signature)
