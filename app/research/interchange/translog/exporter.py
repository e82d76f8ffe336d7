"""A log as Translog-II files: one per session, each with its tokens and word links."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from app.research.interchange.atag.writer import SessionTexts, write_alignment_files
from app.research.interchange.options import LogExportOptions, ReplayError
from app.research.interchange.translog.reader import read_translog
from app.research.interchange.translog.verification import verify_export
from app.research.interchange.translog.writer import DECLARATION, TranslogWriter, is_visible
from app.research.log.masking import mask_log
from app.research.log.model import Log
from app.research.log.original_xml import parse_original, serialize_original, set_import_parameters
from app.research.sessions.model import LogSession, build_sessions
from app.research.sessions.offsets import flatten_text, sanitise_text
from app.research.words.links import LinkLookup, list_segment_pairs
from app.research.words.model import WordSession
from app.tasks.side_worker import SideWorker
from tm.exchange.xml import Element, parse_xml
from tm.progress import Progress, scale_progress
from tm.text.languages import LanguagePair
lazy from app.research.gaze.session import SessionGaze
lazy from app.research.gaze.steps import iter_steps_with_fixations
lazy from app.research.gaze.traces import get_gaze_traces
lazy from app.research.interchange.translog.gaze_writer import iter_eye_elements

MIN_PARALLEL_SEGMENTS = 4000  # Fewer are aligned sooner than a process starts.


def write_translog(log: Log, directory: Path, options: LogExportOptions, progress: Progress) -> None:
    with SideWorker(len(log.segments) >= MIN_PARALLEL_SEGMENTS, "app.research.words.automatic") as side_worker:
        sessions, stored_links = build_sessions(log), log.load_links()
        output_log = mask_log(log) if options.mask else log
        output_sessions = build_sessions(output_log) if options.mask else sessions
        texts, generated = [], []
        for session, output_session in zip(sessions, output_sessions, strict=True):
            progress(0, 1)
            path, pairs = directory / f"{output_session.name}.xml", list_segment_pairs(session)
            if (root := _load_translog_original(output_log, output_session)) is not None:
                _write_original(path, root, output_session)
                texts.append(SessionTexts(path, pairs, 0))
            else:
                generated.append((path, session, output_session))
                texts.append(SessionTexts(path, [p for p in pairs if is_visible(session.lines[p.segment_id])], 1))
        wait_for_links = side_worker.submit(partial(write_alignment_files, texts, stored_links, options.mask))
        lookup = LinkLookup(stored_links)
        for index, (path, session, output_session) in enumerate(generated):
            progress(index, 2 * len(generated))
            _write_session(path, output_session, _load_gaze(log, session, lookup))
        wait_for_links(scale_progress(progress, 1, 2))


def _load_gaze(log: Log, session: LogSession, lookup: LinkLookup) -> SessionGaze | None:
    """Return None if `session` has no gaze. Fixations need its tokens, but not its automatic links."""
    if session.recording_ids.isdisjoint(get_gaze_traces(log)):
        return None
    return SessionGaze(WordSession(log, session, list(map(lookup.find_links, list_segment_pairs(session)))))


def _write_session(path: Path, session: LogSession, gaze: SessionGaze | None) -> None:
    if gaze and any(trace.has_corrections or not trace.is_logged for trace in gaze.traces.values()):
        session = replace(session, steps=list(iter_steps_with_fixations(session, gaze.fixations)))
    with path.open("w", encoding="utf-8", newline="\n") as file:
        lines = TranslogWriter(session).iter_lines(iter_eye_elements(gaze) if gaze else ())
        file.writelines(f"{line}\n" for line in lines)
    verify_export(path, session)


def _load_translog_original(log: Log, session: LogSession) -> Element | None:
    """Return the root of the Translog-II file that `session` was imported from, if any."""
    if len(session.recording_ids) != 1:
        return None
    original_xml = log.load_original(*session.recording_ids)
    root = parse_original(original_xml) if original_xml else None
    return root if root is not None and root.tag == "LogFile" else None


def _write_original(path: Path, root: Element, session: LogSession) -> None:
    """Write the imported file `root` to `path`, and verify that it gives the session's targets."""
    participant = sanitise_text(session.participant)
    for subject in root.iterfind("Subject"):
        subject.text = participant
    set_import_parameters(root, participant=participant)
    path.write_text(f"{DECLARATION}\n{serialize_original(root)}\n", "utf-8", newline="\n")
    written_log = read_translog(parse_xml(path.read_bytes()), path.name, "", LanguagePair("", ""))
    # A masked original retains its line feeds, which `flatten_text` turns into spaces as masking
    # does.
    actual = [flatten_text(segment.target) for segment in written_log.segments.values()]
    if actual != [flatten_text(line.final) for line in session.lines.values()]:
        raise ReplayError(path.name)
