"""The gaze columns of the TPR-DB tables. Every table gets them from here."""

from collections.abc import Callable, Iterable, Sequence

from app.research.gaze.reading import SIDES, WordFixation, compute_pupil_means
from app.research.gaze.session import SessionGaze
from app.research.measures.tables import Cell
from app.research.tprdb.activity import ReadingSpan
from app.research.tprdb.context import ColumnViews, RowScope, SessionContext, TableData
from app.research.tprdb.fixation_tables import (
    build_fixation_table,
    build_fixation_unit_table,
    find_fixation_units,
    get_session_gaze,
    select_window_fixations,
)
from app.research.tprdb.scan_paths import measure_scan_path
from app.research.tprdb.units import Unit
from tm.exchange.dictionary_columns import repeat_row
from tm.records.gaze import Pane

type _Row = dict[str, Cell]

GAZE_TABLES: dict[str, Callable[[SessionContext], TableData]] = {
    "fd": build_fixation_table,
    "fu": build_fixation_unit_table,
}

_SUFFIXES = {Pane.SOURCE: "S", Pane.TARGET: "T"}
_DRAFTING_LEAD_MS = 1000  # `FFDTime` counts fixations from this long before the first keystroke.
_EMPTY_SCOPE = RowScope()


def list_reading_spans(context: SessionContext) -> list[ReadingSpan]:
    """Return the session's fixation units."""
    return [span for span, _ in find_fixation_units(get_session_gaze(context).fixations)]


def get_gaze_signature(context: SessionContext) -> str:
    """Return the suffix of `Definitions`, which is empty for a session without gaze."""
    gaze = get_session_gaze(context)
    return f"|{gaze.signature}" if gaze.traces else ""


def build_gaze_columns(context: SessionContext, table_name: str, scopes: Sequence[RowScope]) -> ColumnViews:
    """Return the columns to append to the table `table_name`, whose rows describe `scopes`."""
    if (build_row := _ROW_BUILDERS.get(table_name)) is None:
        return {}
    gaze = get_session_gaze(context)
    empty_row = build_row(gaze, _EMPTY_SCOPE)
    if not gaze.fixations:
        return repeat_row(empty_row, len(scopes))
    rows = [build_row(gaze, scope) for scope in scopes]
    return {name: [row[name] for row in rows] for name in empty_row}


def _build_source_row(gaze: SessionGaze, scope: RowScope) -> _Row:
    first_span, last_span = gaze.get_eye_key_spans(scope.source_ids[0]) if scope.source_ids else (None, None)
    return _build_token_row(gaze, scope, Pane.SOURCE) | {"EKSfirst": first_span, "EKSlast": last_span}


def _build_token_row(gaze: SessionGaze, scope: RowScope, pane: Pane = Pane.TARGET) -> _Row:
    token_ids = scope.source_ids if pane is Pane.SOURCE else scope.target_ids
    reading = gaze.get_reading(pane, token_ids[0] if token_ids else 0)
    fixations, drafting_start = reading.fixations, gaze.words.drafting_start - _DRAFTING_LEAD_MS
    return {
        "FFTime": fixations[0].start if fixations else 0,
        "FFDTime": next((fixation.start for fixation in fixations if fixation.start >= drafting_start), 0),
        "FFDur": fixations[0].duration if fixations else 0,
        "RPDur": reading.regression_path_duration,
        "Regr": int(reading.has_regression_out),
        **_build_group_row(gaze, scope),
        **_build_pupil_cells(fixations),
    }


def _build_group_row(gaze: SessionGaze, scope: RowScope) -> _Row:
    row: _Row = {}
    for (pane, suffix), token_ids in zip(_SUFFIXES.items(), (scope.source_ids, scope.target_ids), strict=True):
        readings = [gaze.get_reading(pane, token_id) for token_id in token_ids]
        row |= {
            f"Fix{suffix}": sum([len(reading.fixations) for reading in readings]),
            f"FPDur{suffix}": sum([reading.first_pass_duration for reading in readings]),
            f"Trt{suffix}": sum([reading.total_duration for reading in readings]),
        }
    row |= _build_parallel_cells(gaze, scope.units)
    for number in (1, 2):
        units = scope.units[number - 1 : number]
        row |= {f"{name}{number}": cell for name, cell in _build_parallel_cells(gaze, units).items()}
        pause_cells = _build_parallel_cells(gaze, [Unit(unit.start - unit.pause, unit.start) for unit in units])
        row |= {f"Pause{number}Trt{suffix}": pause_cells[f"ParTrt{suffix}"] for suffix in _SUFFIXES.values()}
    return row


def _build_parallel_cells(gaze: SessionGaze, units: Iterable[Unit]) -> dict[str, int]:
    """Return the number of fixations on each side during `units`, and the time for which they overlap."""
    cells = dict.fromkeys(("ParFixS", "ParTrtS", "ParFixT", "ParTrtT"), 0)
    for unit in units:
        for fixation in select_window_fixations(gaze.list_overlapping(unit.start, unit.end)) if unit.duration else ():
            suffix = _SUFFIXES[fixation.pane]
            cells[f"ParFix{suffix}"] += 1
            cells[f"ParTrt{suffix}"] += min(fixation.end, unit.end) - max(fixation.start, unit.start)
    return cells


def _build_segment_row(gaze: SessionGaze, scope: RowScope) -> _Row:
    return _build_total_cells(gaze.fixations_by_segment.get(scope.segment, ()) if scope.segment else ())


def _build_session_row(gaze: SessionGaze, scope: RowScope) -> _Row:
    return _build_total_cells(gaze.fixations)


def _build_total_cells(all_fixations: Iterable[WordFixation]) -> _Row:
    fixations, row = select_window_fixations(all_fixations), dict[str, Cell]()
    for pane in SIDES:
        durations = [fixation.duration for fixation in fixations if fixation.pane is pane]
        row |= {f"Fix{_SUFFIXES[pane]}": len(durations), f"Trt{_SUFFIXES[pane]}": sum(durations)}
    return row | _build_pupil_cells(fixations)


def _build_unit_row(gaze: SessionGaze, scope: RowScope) -> _Row:
    unit = scope.units[0] if scope.units else Unit(-1, -1)
    overlapping = select_window_fixations(gaze.list_overlapping(unit.start, unit.end))
    fixations = [fixation for fixation in overlapping if fixation.end > unit.start]
    if fixations and fixations[0].start == unit.end > unit.start:
        fixations = []  # One that starts at the unit's end counts only after others.
    return measure_scan_path(fixations, unit.start) | _build_pupil_cells(fixations)


def _build_production_row(gaze: SessionGaze, scope: RowScope) -> _Row:
    return {**_build_unit_row(gaze, scope), **_build_parallel_cells(gaze, scope.units)}


def _build_pupil_cells(fixations: Iterable[WordFixation]) -> _Row:
    change = compute_pupil_means(fixations)[1]
    return {"PUP_per_mean": change and round(change, 2)}


_ROW_BUILDERS: dict[str, Callable[[SessionGaze, RowScope], _Row]] = {
    "st": _build_source_row,
    "tt": _build_token_row,
    "ag": _build_group_row,
    "sg": _build_segment_row,
    "ss": _build_session_row,
    "pu": _build_production_row,
    **dict.fromkeys(("ku", "au", "hs", "hc"), _build_unit_row),
}
