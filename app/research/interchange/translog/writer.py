"""Writing Translog-II XML that the CRITT scripts, which match it line by line, can read.

Data that Translog-II cannot represent goes in elements and attributes that those scripts ignore.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from heapq import merge
from itertools import accumulate, groupby
from operator import attrgetter, itemgetter

from app.research.interchange.elements import escape_xml, format_element
from app.research.interchange.jsonl import text_to_json
from app.research.interchange.translog.extensions import VERSION_STRING
from app.research.log.event_classes import TYPING_CAUSES, KeyClass, classify_key, format_key
from app.research.measures.tables import format_utc
from app.research.sessions.model import BREAK, MIXED_TASK, LogSession, SessionLine
from app.research.sessions.offsets import (
    CompositionTracker,
    OffsetMapper,
    flatten_text,
    sanitise_text,
)
from app.research.words.keystrokes import Keystroke, list_keystrokes
from tm.records.event import CAUSE_NAMES, KIND_NAMES, ChangeCause, Event, EventKind
from tm.text.languages import get_primary_language
from tm.text.tagged import TaggedText

DECLARATION = '<?xml version="1.0" encoding="utf-8"?>'
_TASKS = {"T": "translating", "P": "post-editing", "R": "editing", MIXED_TASK: "mixed"}
_DESCRIPTION = "One segment on each line"
# With this word, the scripts' tokeniser keeps the lines as segments, but they ignore each fixation's `Cursor`.
_DESCRIPTION_WITHOUT_GAZE = "Qualitivity segmentation: one segment on each line"
_CHARACTERS_PER_BLOCK = 1000
_to_json = json.JSONEncoder(separators=(",", ":")).encode


def is_visible(line: SessionLine) -> bool:
    """The scripts would drop a blank line from one side only, and misalign all that follow."""
    return bool(line.final.plain.strip() and line.segment.source.plain.strip())


def _build_character_template(block_index: int, length: int) -> str:
    """Return `length` lines of `CharPos` elements, with `%s` for each value. Offsets share their leading digits."""
    lines = _list_character_lines(3 if block_index else 1)[:length]
    return "\n".join(lines).replace("#", str(block_index or ""))


@cache
def _list_character_lines(digit_count: int) -> list[str]:
    return [f'<CharPos Cursor="#{index:0{digit_count}}" Value="%s" />' for index in range(_CHARACTERS_PER_BLOCK)]


def _serialise_if_lossy(text: TaggedText, flat_text: str) -> str | None:
    return None if text.bare == flat_text else _to_json(text_to_json(text))


class TranslogWriter:
    def __init__(self, session: LogSession) -> None:
        self._session = session
        self._unit_numbers = {key: unit for unit, key in enumerate(session.lines, 1)}
        self._visible_lines = {segment_id: line for segment_id, line in session.lines.items() if is_visible(line)}
        self._numbers = {key: number for number, key in enumerate(self._visible_lines, 1)}
        self._offsets = OffsetMapper(self._visible_lines)
        lengths = (len(line.segment.source) + 1 for line in self._visible_lines.values())
        self._source_starts = dict(zip(self._visible_lines, accumulate(lengths, initial=0), strict=False))
        self._caret = 0

    def iter_lines(self, samples: Iterable[tuple[int, str]] = ()) -> Iterator[str]:
        """Yield the file's lines, some of them in blocks. `samples` are `Eye` elements with their times."""
        session, lines = self._session, self._visible_lines.values()
        source = "\n".join(flatten_text(line.segment.source) for line in lines)
        initial = "\n".join(flatten_text(line.initial) for line in lines)
        final = "\n".join(flatten_text(line.final) for line in lines)
        pair = next(iter(session.lines.values())).segment.languages
        languages = {"source": get_primary_language(pair.source), "target": get_primary_language(pair.target)}
        has_gaze = any(step.kind is EventKind.FIXATION for step in session.steps)
        yield from (
            DECLARATION,
            "<LogFile>",
            f"<VersionString>{VERSION_STRING}</VersionString>",
            f"<Subject>{escape_xml(sanitise_text(session.participant))}</Subject>",
            f"<startTime>{format_utc(session.started)}</startTime>",
            f"<endTime>{format_utc(session.started + session.duration)}</endTime>",
            "<Project>",
            f"<FileName>{session.name}.project</FileName>",
            f"<Description>{_DESCRIPTION if has_gaze else _DESCRIPTION_WITHOUT_GAZE}</Description>",
            format_element("Languages", **languages, task=_TASKS[session.task_letter]),
            *("<Plugins>", "<Key_Logger />", "</Plugins>"),
            *("<Interface>", "<Standard>", "<Settings>"),
            f"<SourceTextUTF8>{escape_xml(source)}</SourceTextUTF8>",
            f"<TargetTextUTF8>{escape_xml(initial)}</TargetTextUTF8>",
            *("</Settings>", "</Standard>", "</Interface>", "</Project>", "<Events>"),
            format_element("System", Time=0, Value="START"),
            *self._format_segments(),
        )
        yield from (line for _, line in merge(self._format_events(), samples, key=itemgetter(0)))
        yield from (
            format_element("System", Time=session.duration, Value="STOP"),
            "</Events>",
            f"<FinalText>{escape_xml(final)}</FinalText>",
            f"<FinalTextUTF8>{escape_xml(final)}</FinalTextUTF8>",
        )
        escape_cached = cache(escape_xml)
        for name, text in (("TargetText", initial), ("SourceText", source), ("FinalText", final)):
            yield f"<{name}Char>"
            for start in range(0, len(text), _CHARACTERS_PER_BLOCK):
                values = tuple(map(escape_cached, text[start : start + _CHARACTERS_PER_BLOCK]))
                yield _build_character_template(start // _CHARACTERS_PER_BLOCK, len(values)) % values
            yield f"</{name}Char>"
        yield "</LogFile>"

    def _format_segments(self) -> Iterator[str]:
        for segment_id, line in self._session.lines.items():
            segment = line.segment
            detail = {
                "source": text_to_json(segment.source),
                "initial": text_to_json(line.initial),
                "final": text_to_json(line.final),
                "languages": [segment.languages.source, segment.languages.target],
                "words": segment.words,
                "status": segment.status,
                "masked": self._session.masked,
                **line.provenance.detail,
            }
            yield format_element("Segment", Time=0, Unit=self._unit_numbers[segment_id], Detail=_to_json(detail))

    def _format_events(self) -> list[tuple[int, str]]:
        steps, composition = self._session.steps, CompositionTracker()
        keystrokes = {
            index: list(rows) for index, rows in groupby(list_keystrokes(self._session), attrgetter("step_index"))
        }
        lines: list[tuple[int, str]] = []  # With their times.
        composition_start = 0  # Index in `lines` of the open composition.
        for index, step in enumerate(steps):
            composition_start = composition_start if composition.current else len(lines)
            composed = composition.track_step(step)
            if step.kind is EventKind.CHANGE:
                press = steps[index - 1] if index and _is_triggering_key(steps[index - 1], step) else None
                *deletions, change = self._format_change(step, press, keystrokes.get(index, ()))
                position = composition_start if composed else len(lines)
                lines.insert(position, change)
                for deletion in deletions:  # Caesura does not read it, so it can precede simultaneous steps.
                    while position and lines[position - 1][0] > deletion[0]:
                        position -= 1
                    lines.insert(position, deletion)
            elif not (index + 1 < len(steps) and _is_triggering_key(step, steps[index + 1])):
                lines.append((step.time, self._format_other_step(step, composition.current is not None)))
        return lines

    def _format_change(self, step: Event, press: Event | None, rows: Sequence[Keystroke]) -> list[tuple[int, str]]:
        """Return the elements of `step`, at the times of its KD `rows`: the scripts find `Strokes` by time."""
        self._caret = (step.offset or 0) + len(step.inserted)
        extras = self._build_extra_attributes(step, press or step)
        if step.segment_id not in self._visible_lines or not rows:
            exact = _serialise_if_lossy(step.inserted, "")
            return [(step.time, format_element("Step", Time=step.time, Exact=exact, **extras))]
        removed, inserted = flatten_text(step.removed), flatten_text(step.inserted)
        first, last = rows[0], rows[-1]
        cursor, segment_number = self._offsets.map_step(step), self._numbers[step.segment_id]
        removal = {"Text": removed, "Block": len(removed) or None}
        elements = []
        # The newer pipeline misses the deletion in a replacing paste, and an element has only one `Strokes`.
        if removed and inserted and (step.cause not in TYPING_CAUSES or _get_strokes(first) is not None):
            deletion = {**removal, "Type": "delete", "Value": "[Delete]", "Strokes": _get_strokes(first)}
            elements.append(
                (first.time, format_element("Key", Time=first.time, Cursor=cursor, **deletion, segId=segment_number))
            )
            removal = {}
        if inserted and step.cause in TYPING_CAUSES:
            action = {"Type": "insert", "Value": inserted}
        elif inserted:
            action = {"Paste": inserted, "Type": "edit", "Value": "[Ctrl+V]"}
        elif step.cause is ChangeCause.CUT:
            action = {"Type": "edit", "Value": "[Ctrl+X]"}
        else:
            action = {"Type": "delete", "Value": "[Delete]" if press and press.key.startswith("Del") else "[Back]"}
        effort = {"Strokes": _get_strokes(last), "Dur": last.duration or None, "Early": step.time - last.end or None}
        extras |= {"Exact": _serialise_if_lossy(step.inserted, inserted), "segId": segment_number}
        element = format_element("Key", Time=last.time, Cursor=cursor, **removal, **action, **effort, **extras)
        return [*elements, (last.time, element)]

    def _format_other_step(self, step: Event, is_composing: bool) -> str:
        detail = step.detail or {}
        if step.kind is BREAK:
            return format_element("Break", Time=step.time, Length=detail["duration"])
        if step.kind in (EventKind.CARET, EventKind.CLICK, EventKind.VISIT_START):
            self._caret = step.offset or 0
        extras = self._build_extra_attributes(step, step)
        if step.kind is not EventKind.VISIT_START:
            extras["Exact"] = _serialise_if_lossy(step.inserted, "")
        if step.segment_id not in self._visible_lines:
            return format_element("Step", Time=step.time, **extras)
        if step.kind is EventKind.FIXATION:
            return self._format_fixation(step, extras)
        is_key = step.kind is EventKind.KEY_DOWN
        if is_key and classify_key(step.key, step.flags) is KeyClass.NAVIGATION and not is_composing:
            cursor = self._offsets.map_step(step._replace(offset=self._caret))
            name = f"[{format_key(step.key, step.flags)}]"
            extras["segId"] = self._numbers[step.segment_id]
            return format_element("Key", Time=step.time, Cursor=cursor, Type="navi", Value=name, **extras)
        if step.kind is EventKind.CLICK:
            cursor = self._offsets.map_step(step)
            return format_element("Mouse", Time=step.time, Cursor=cursor, Value="Down", **extras)
        return format_element("Step", Time=step.time, **extras)

    def _format_fixation(self, step: Event, extras: dict[str, object]) -> str:
        detail = step.detail or {}
        window = {"source": 1, "target": 2}.get(str(detail.get("side")), 0) if step.offset is not None else 0
        cursor = self._offsets.map_step(step)
        if window == 1:
            cursor = self._source_starts[step.segment_id or 0] + (step.offset or 0)
        coordinates = {name.upper(): v for name in "xy" if isinstance(v := detail.get(name), int)}
        duration = detail.get("duration")
        return format_element("Fix", Time=step.time, Win=window, Cursor=cursor, **coordinates, Dur=duration, **extras)

    def _build_extra_attributes(self, step: Event, press: Event) -> dict[str, object]:
        """`press` supplies the key and the flags."""
        return {
            "Kind": KIND_NAMES[step.kind],
            "Unit": self._unit_numbers[step.segment_id or 0],
            "Offset": step.offset,
            "Anchor": step.anchor,
            "Removes": len(step.removed) or None,
            "Cause": step.cause and CAUSE_NAMES[step.cause],
            "Pressed": press.key if press.key == "\n" else sanitise_text(press.key),
            "Flags": int(press.flags) or None,
            "Detail": _to_json(step.detail) if step.detail else None,
        }


def _get_strokes(row: Keystroke) -> int | None:
    """Return None if the scripts count `row` correctly from its text, in which they lose double quotes."""
    return row.strokes if row.strokes != len(row.text) or row.duration or '"' in row.text else None


def _is_triggering_key(press: Event, change: Event) -> bool:
    return (
        press.kind is EventKind.KEY_DOWN
        and change.kind is EventKind.CHANGE
        and (press.time, press.segment_id) == (change.time, change.segment_id)
        and change.cause is not ChangeCause.INPUT_METHOD
    )
