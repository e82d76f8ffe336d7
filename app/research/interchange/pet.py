"""Reading the results of PET, the post-editing tool of Aziz, Castilho and Specia (2012)."""

from app.research.interchange.log_builder import LogBuilder, get_int_attribute, parse_participant_code
from app.research.log.model import Log
from tm.errors import InputError
from tm.exchange.xml import Element
from tm.records.event import NO_FLAGS, ChangeCause, Event, EventFlag, EventKind, Recording
from tm.records.project import Task
from tm.records.segment import Origin, Provenance, Status
from tm.text.edits import compute_edit
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

_COMMANDS = {
    "BACKSPACE": ("Backspace", NO_FLAGS, None),
    "DELETE": ("Delete", NO_FLAGS, None),
    "COPY": ("c", EventFlag.CONTROL, None),
    "CUT": ("x", EventFlag.CONTROL, ChangeCause.CUT),
    "PASTE": ("v", EventFlag.CONTROL, ChangeCause.PASTE),
    "UNDO": ("z", EventFlag.CONTROL, ChangeCause.UNDO),
    "REDO": ("y", EventFlag.CONTROL, ChangeCause.REDO),
}
# PET times a change apart from its key, on a clock that ticks every 16 ms.
_SAME_KEYPRESS_MS = 100


def read_pet(root: Element, name: str, identity: str, languages: LanguagePair) -> Log:
    """Parse a PET result. It has no wall-clock times, so visits are concatenated pass by pass."""
    if root.find("unit/annotations/annotation") is None:
        raise InputError("this PET job has not been worked on; import its result, a .per file")
    builder = LogBuilder(name)
    visits = []
    for unit in root.iterfind("unit"):
        annotations = unit.findall("annotations/annotation")
        mt, is_finished = unit.find("MT"), unit.get("status") == "FINISHED"
        initial = "" if mt is None or unit.get("type") == "ht" else mt.text or ""
        if annotations and annotations[0].find("events") is not None:
            initial = _get_initial_text(annotations[0])
        segment_id = builder.add_segment(
            TaggedText.of(unit.findtext("S") or ""),
            TaggedText.of(initial),
            TaggedText.of((_get_final_text(annotations[-1]) if annotations else initial).strip()),
            Provenance(Origin.MT, None, "" if mt is None else mt.get("producer", "")),
            languages,
            Status.TRANSLATED if is_finished else Status.DRAFT,
        )
        visits += [(i, segment_id, a, is_finished) for i, a in enumerate(annotations)]
    for _, segment_id, annotation, is_finished in sorted(visits, key=lambda visit: visit[:2]):
        _convert_annotation(builder, segment_id, annotation, is_finished)
    recording = Recording(0, "", 0, parse_participant_code(name), 0, "PET", {"task": Task.TRANSLATE})
    return builder.build_log(recording, identity)


def _get_final_text(annotation: Element) -> str:
    return annotation.findtext("PE") or annotation.findtext("HT") or ""


def _find_initial_change(annotation: Element) -> Element | None:
    """Return the change that inserts the initial text: the first, unless a key precedes it."""
    for event in annotation.iterfind("events/*"):
        if event.tag in ("change", "keystroke", "command"):
            return event if event.find("in") is not None else None
    return None


def _get_initial_text(annotation: Element) -> str:
    initial_change = _find_initial_change(annotation)
    return "" if initial_change is None else initial_change.findtext("in") or ""


def _convert_annotation(builder: LogBuilder, segment_id: int, annotation: Element, is_finished: bool) -> None:
    if annotation.find("events") is None:
        raise InputError("PET recorded no events here; its key logging was switched off", annotation.sourceline)
    start, initial_change = builder.time, _find_initial_change(annotation)
    _set_text(builder, segment_id, _get_initial_text(annotation))
    builder.switch_visit(segment_id, start)
    key_time, command, caret = -_SAME_KEYPRESS_MS, None, (0, 0)
    for event in annotation.iterfind("events/*"):
        time, text = start + max(get_int_attribute(event, "t"), 0), event.text or ""
        if event.tag == "flow" and text == "EDITING_END":
            builder.time = max(builder.time, time)
            break
        if event.tag in ("keystroke", "command", "navigation"):
            key, flags, command = text, NO_FLAGS, None
            if event.tag != "keystroke":
                key, flags, command = _COMMANDS.get(text, (text.title().replace("_", ""), flags, None))
            builder.add_event(Event(EventKind.KEY_DOWN, time, segment_id, key=key, flags=flags))
            key_time = time
        elif event.tag == "change" and event is not initial_change:
            inserted, removed = event.findtext("in") or "", event.findtext("out") or ""
            cause = command or (ChangeCause.TYPING if inserted else ChangeCause.DELETE)
            offset, change_time = (
                get_int_attribute(event, "offset"),
                key_time if time - key_time < _SAME_KEYPRESS_MS else time,
            )
            change = Event(EventKind.CHANGE, change_time, segment_id, None, offset, inserted=TaggedText.of(inserted))
            builder.add_change(change._replace(cause=cause), len(removed))
            caret = (offset + len(inserted),) * 2
        elif event.tag == "cursor" and time - key_time >= _SAME_KEYPRESS_MS and time - start >= _SAME_KEYPRESS_MS:
            new_caret = (max(get_int_attribute(event, "dot"), 0), max(get_int_attribute(event, "mark"), 0))
            if new_caret != caret:
                builder.add_event(Event(EventKind.CARET, time, segment_id, offset=new_caret[0], anchor=new_caret[1]))
            caret = new_caret
    if is_finished:
        builder.confirm_segment(segment_id, builder.time)
    builder.switch_visit(None, builder.time)
    # As PET does on saving.
    _set_text(builder, segment_id, builder.texts[segment_id].plain.strip())


def _set_text(builder: LogBuilder, segment_id: int, text: str) -> None:
    """Replace the target with `text` between visits, so that it does not count as effort."""
    edit = compute_edit(builder.texts[segment_id], TaggedText.of(text))
    if edit.removed or edit.inserted:
        change = Event(EventKind.CHANGE, builder.time, segment_id, None, edit.offset, inserted=edit.inserted)
        builder.add_change(change._replace(cause=ChangeCause.REPLACE), len(edit.removed))
