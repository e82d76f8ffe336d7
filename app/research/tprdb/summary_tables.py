"""The tables of segments (SG) and of the whole session (SS)."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from operator import attrgetter

from app.research.sessions.model import BREAK
from app.research.tprdb.context import Columns, ColumnViews, RowScope, SessionContext, TableData, compute_mean
from app.research.tprdb.entropy import FEATURE_NAMES, compute_entropy, normalise_entropy
from app.research.tprdb.parameters import UNIT_GAP_MS
from app.research.tprdb.units import Unit, compute_scatter, iter_with_gaps, split_units
from app.research.words.keystrokes import Keystroke
from tm.exchange.dictionary_columns import encode_columns

_FIXED_THRESHOLDS_MS = (300, 500, 1000, 2000, 5000)
_MAX_FOCUSED_GAP_MS = 200_000


@dataclass(slots=True)
class SegmentTiming:
    """The gaps between actions that end in a segment, or that start in it and end elsewhere."""

    actions: list[Keystroke] = field(default_factory=list)
    entry_gaps: list[int] = field(default_factory=list)
    inner_gaps: list[int] = field(default_factory=list)
    exit_gaps: list[int] = field(default_factory=list)


def time_segments(actions: Sequence[Keystroke], numbers: Collection[int], end_time: int = 0) -> list[SegmentTiming]:
    """Return the timing of each segment in `numbers`. `end_time` is the session's duration.

    As in the published tables, work on a target segment that has no source segment adds its keystrokes, but not its
    time, to the segment worked on before it.
    """
    timings = {number: SegmentTiming() for number in numbers}
    previous = None
    for action, gap in iter_with_gaps(actions):
        timing = timings.get(action.segment)
        if timing and timing is previous:
            timing.inner_gaps.append(gap)
        elif timing:
            timing.entry_gaps.append(gap)
            if previous:
                previous.exit_gaps.append(gap)
        if previous := timing or previous:
            previous.actions.append(action)
    if previous:
        previous.exit_gaps.append(max(end_time - actions[-1].end, 0))
    return list(timings.values())


def build_timing_columns(timings: Sequence[SegmentTiming]) -> Columns:
    """Return version 2's times and counts, in which `Dur` includes `PreGap` and `TB` counts pauses."""
    all_gaps = [timing.entry_gaps + timing.inner_gaps for timing in timings]
    columns: Columns = {
        "Nedit": [len(timing.entry_gaps) for timing in timings],
        "Dur": [sum(gaps) for gaps in all_gaps],
        "FDur": [sum(gap for gap in gaps if gap < _MAX_FOCUSED_GAP_MS) for gaps in all_gaps],
        "PreGap": [sum(timing.entry_gaps) for timing in timings],
        "PostGap": [sum(timing.exit_gaps) for timing in timings],
    }
    for threshold in _FIXED_THRESHOLDS_MS:
        columns |= _build_burst_columns(timings, str(threshold), threshold + 1, counts_bursts=False)
    return columns | {
        "Ins": [Unit(0, 0, 0, timing.actions).inserted_count for timing in timings],
        "Del": [Unit(0, 0, 0, timing.actions).deleted_count for timing in timings],
    }


def _build_burst_columns(timings: Sequence[SegmentTiming], suffix: str, min_pause: int, counts_bursts: bool) -> Columns:
    pauses = [[gap for gap in timing.inner_gaps if gap >= min_pause] for timing in timings]
    rows = list(zip(timings, pauses, strict=True))
    return {
        f"TG{suffix}": [sum(gaps) for gaps in pauses],
        f"TD{suffix}": [sum(timing.inner_gaps) - sum(gaps) for timing, gaps in rows],
        f"TB{suffix}": [len(gaps) + counts_bursts * len(timing.entry_gaps) for timing, gaps in rows],
    }


def build_segment_table(context: SessionContext) -> TableData:
    if "segment_table" not in context.cache:
        context.cache["segment_table"] = _build_segment_table(context)
    table: TableData = context.cache["segment_table"]
    return table


def _build_segment_table(context: SessionContext) -> TableData:
    words, segments = context.words, context.words.segments
    edited_numbers = {keystroke.segment for keystroke in words.keystrokes}
    columns: ColumnViews = {
        "STseg": [segment.number for segment in segments],
        "TTseg": [segment.number for segment in segments],
        "Origin": [segment.line.provenance.origin.value for segment in segments],
        "Links": [segment.links.origin.value for segment in segments],
        **encode_columns(
            [segment.number if segment.number in edited_numbers else 0 for segment in segments],
            partial(_build_process_columns, context),
        ),
        "TokS": [len(segment.source_ids) for segment in segments],
        "LenS": [len(segment.line.segment.source.plain.strip()) for segment in segments],
        "TokT": [len(segment.target_ids) for segment in segments],
        "LenT": [len(segment.line.final.plain.strip()) for segment in segments],
        "LenMT": [len(segment.line.initial.plain.strip()) for segment in segments],
        "String": [context.format_tokens(words.target, segment.target_ids) for segment in segments],
        **_build_literality_columns(context),
    }
    return TableData([RowScope(s.number, s.source_ids, s.target_ids) for s in segments], columns)


def _build_process_columns(context: SessionContext, numbers: Sequence[int]) -> Columns:
    """`numbers` has every segment with keystrokes. 0 stands for any segment without."""
    words, (keystroke_unit, production_unit) = context.words, context.thresholds
    timings = time_segments(words.actions, numbers, words.session.duration)
    automatic_counts = Counter[tuple[int, str]]()
    for keystroke in words.keystrokes:
        automatic_counts[keystroke.segment, keystroke.type] += len(keystroke.text)
    columns: Columns = {
        **build_timing_columns(timings),
        "AIns": [automatic_counts[number, "Ains"] for number in numbers],
        "ADel": [automatic_counts[number, "Adel"] for number in numbers],
        "KUI": [keystroke_unit for _ in numbers],
        "PUB": [production_unit for _ in numbers],
        **_build_burst_columns(timings, "_KUI", keystroke_unit, counts_bursts=True),
    }
    for suffix, factor in (("_PUB", 1), ("_2PUB", 2), ("_4PUB", 4)):
        columns |= _build_burst_columns(timings, suffix, factor * production_unit, counts_bursts=True)
    columns["Scatter"] = [
        compute_scatter(timing.actions, len(words.segments[number - 1].target_ids), len(timing.actions))
        for number, timing in zip(numbers, timings, strict=True)
    ]
    return columns


def _build_literality_columns(context: SessionContext) -> Columns:
    """Return the means over each segment's source tokens, and the entropy of all their renderings together."""
    source, all_ids = context.words.source, [segment.source_ids for segment in context.words.segments]
    all_choices = [[context.choices[i] for i in ids if i in context.choices] for ids in all_ids]
    columns: Columns = {
        "TGnbrMean": [compute_mean([len(source.links[i]) for i in ids]) for ids in all_ids],
        "SGnbrMean": [compute_mean([len(source.get_group(i)) for i in ids]) for ids in all_ids],
        "CrossSMean": [compute_mean([abs(context.source_cross[i]) for i in ids]) for ids in all_ids],
    }
    get_information = cache(attrgetter("information"))
    for index, feature in enumerate(FEATURE_NAMES):
        columns[f"I{feature}seg"] = [
            compute_mean([get_information(row.features[index]) for row in rows]) if rows else None
            for rows in all_choices
        ]
    joint_counts = [Counter([*row.renderings for row in rows]).values() if rows else () for rows in all_choices]
    return columns | {
        "HTot": [round(compute_entropy(counts), 2) if counts else None for counts in joint_counts],
        "HTotN": [round(normalise_entropy(counts), 2) if counts else None for counts in joint_counts],
    }


def build_session_table(context: SessionContext) -> TableData:
    words, units = context.words, split_units(context.words.actions, UNIT_GAP_MS + 1)
    segment_columns = build_segment_table(context).columns
    totals = {
        name: sum(value for value in segment_columns[name] if isinstance(value, int))
        for name in ("Dur", "FDur", "TD5000", "Ins", "Del", "AIns", "ADel", "TokS", "LenS", "TokT", "LenT")
    }
    cells = {
        **dict.fromkeys(("ALseg", "STseg", "TTseg"), len(words.segments)),
        "DurSeg": totals.pop("Dur"),
        "FDurSeg": totals.pop("FDur"),
        "Dur": words.session.duration,
        **dict.fromkeys(("TimeD", "DraftTime"), words.drafting_start),
        **dict.fromkeys(("TimeR", "RevTime"), words.drafting_end),
        "Break": sum(step.detail["duration"] for step in words.session.steps if step.kind is BREAK and step.detail),
        "TD1000": sum(unit.duration for unit in units),
        "TB1000": len(units),
        **totals,
        "Scatter": compute_scatter(words.actions, len(words.target.tokens), len(words.actions)),
        "KUI": context.thresholds.keystroke_unit,
        "PUB": context.thresholds.production_unit,
    }
    scope = RowScope(0, range(1, len(words.source.links)), range(1, len(words.target.links)))
    return TableData([scope], {name: [value] for name, value in cells.items()})
