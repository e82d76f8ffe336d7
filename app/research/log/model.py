"""An event log with its segments: the model that exporters write and importers read."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress, count, islice
from pathlib import PurePosixPath
from typing import Any

from app.gaze.settings import DEFAULT_FIXATION_SETTINGS, FixationSettings
from app.projects.lifecycle import make_unique_name
from app.recording.replay import TEXT_KINDS, Replay
from app.research.log.session_names import assign_session_suffixes
from tm.progress import Progress
from tm.records.event import Event, EventKind, Recording
from tm.records.project import LOG_FORMAT
from tm.records.segment import NO_PROVENANCE, Provenance, Segment, Status
from tm.records.word_links import StoredLinks
from tm.store import segments
from tm.store.database import Connection, Store
from tm.store.gaze import load_recording_gaze
from tm.store.log import get_recording_lengths, iter_project_events, list_recordings
from tm.store.original_logs import load_original_log
from tm.store.projects import list_documents
from tm.store.settings import load_settings
from tm.store.word_links import load_word_links
from tm.text.languages import LanguagePair
from tm.text.tagged import EMPTY, TaggedText
lazy from tm.records.gaze_samples import RecordingGaze

TRANSLOG_TOOL = "Translog-II"  # The `Recording.tool` of a log that was imported from such a file.
_EVENTS_PER_PROGRESS_REPORT = 500

EventSource = Callable[[Collection[EventKind]], Iterable[Event]]
_NO_ORIGINALS: Mapping[int, str] = {}
_NO_GAZE: Mapping[int, RecordingGaze] = {}


@dataclass(frozen=True, slots=True)
class LoggedSegment:
    id: int
    document: str  # The file name, without directories.
    number: int | None  # In the project; None once it is retired.
    languages: LanguagePair
    source: TaggedText
    target: TaggedText
    words: int
    status: Status = Status.DRAFT
    locked: bool = False
    provenance: Provenance = NO_PROVENANCE
    successors: tuple[int, ...] = ()
    unlogged: bool = False  # The target changed after its last logged event.
    imported: bool = False  # Belongs to an imported log.
    session_suffix: str = ""  # Of its document; see `session_names`. Empty if undeclared.


@dataclass(frozen=True)
class Log:
    segments: Mapping[int, LoggedSegment]  # By id: the live ones in order, then the retired.
    recordings: Mapping[int, Recording]
    events: EventSource  # Streams the events of the given kinds, in order, as often as it is called.
    event_count: int
    # Returns the XML file that a recording was imported from, by recording id, or None.
    load_original: Callable[[int], str | None] = _NO_ORIGINALS.get
    load_links: Callable[[], StoredLinks] = dict  # Returns the corrected and imported word links.
    load_gaze: Callable[[int], RecordingGaze | None] = _NO_GAZE.get  # By recording id.
    fixation_settings: FixationSettings = DEFAULT_FIXATION_SETTINGS
    # Picklable. It opens the stored log again, in a later snapshot.
    reopen: Callable[[], AbstractContextManager[Log]] | None = None

    @staticmethod
    def from_events(
        segments: Iterable[LoggedSegment],
        recordings: Iterable[Recording],
        events: Sequence[Event],
        originals: Mapping[int, str] = _NO_ORIGINALS,
    ) -> Log:
        event_kinds = [event.kind for event in events]
        return Log(
            {segment.id: segment for segment in segments},
            {recording.id: recording for recording in recordings},
            lambda kinds: compress(events, map(frozenset(kinds).__contains__, event_kinds)),
            len(events),
            originals.get,
        )

    @cached_property
    def cache(self) -> dict[str, Any]:
        """For results that higher packages derive from the whole log."""
        return {}

    @cached_property
    def live_successors(self) -> dict[int, LoggedSegment]:
        """By segment id, the segment credited with its activity: the first live successor."""
        successors = {}
        for segment in self.segments.values():
            successor, seen = segment, {segment.id}
            while successor.successors and successor.successors[0] not in seen:
                successor = self.segments[successor.successors[0]]
                seen.add(successor.id)
            successors[segment.id] = successor
        return successors

    @property
    def replay(self) -> Replay:
        if "replay" not in self.cache:
            self.adopt_replay(Replay(self.events(TEXT_KINDS)))
        replay: Replay = self.cache["replay"]
        return replay

    def adopt_replay(self, replay: Replay) -> None:
        """Use `replay`, which has applied all events, so that they need not be read again."""
        self.cache["replay"] = replay

    @cached_property
    def inconsistent_segment_ids(self) -> frozenset[int]:
        """Segments whose changes do not replay to their target. A gap is not an error."""
        replay = self.replay
        return frozenset(
            segment_id
            for segment_id, segment in self.segments.items()
            if segment_id in replay.errors
            or not (segment.unlogged or replay.targets.get(segment_id, EMPTY) == segment.target)
        )


def load_log(connection: Connection, project_id: int) -> Log:
    """Load a project's log. Its events are readable while `connection` is open."""
    documents = {document.id: document for document in list_documents(connection, project_id)}
    names: dict[int, str] = {}
    for document_id, document in documents.items():
        names[document_id] = make_unique_name(PurePosixPath(document.name).name, set(names.values()))
    successors = segments.load_successors(connection, project_id)
    unlogged_ids = segments.get_unlogged_ids(connection, project_id)

    live_segments = list(segments.iter_project_segments(connection, project_id))
    suffixes = assign_session_suffixes(documents, live_segments)

    def to_logged_segment(number: int | None, s: Segment) -> LoggedSegment:
        return LoggedSegment(
            s.id, names[s.document_id], number, s.languages, s.source, s.target, s.words, s.status,
            s.locked, s.provenance, tuple(successors.get(s.id, ())), s.id in unlogged_ids,
            documents[s.document_id].format == LOG_FORMAT, suffixes[s.document_id],
        )  # fmt: skip

    live = [to_logged_segment(*pair) for pair in enumerate(live_segments, 1)]
    retired = [
        to_logged_segment(None, segment)
        for segment in segments.get_segments(connection, successors)
        if segment.document_id in documents
    ]
    segments_by_id = {segment.id: segment for segment in live + retired}

    recordings = {recording.id: recording for recording in list_recordings(connection, project_id)}
    local_recording_ids = {
        recording_id for recording_id, recording in recordings.items() if not recording.settings.get("imported")
    }
    local_segment_ids = {None, *(segment_id for segment_id, segment in segments_by_id.items() if not segment.imported)}

    def iter_events(kinds: Collection[EventKind]) -> Iterator[Event]:
        for event in iter_project_events(connection, project_id, kinds):
            if event.segment_id in local_segment_ids:
                yield event
            elif event.segment_id not in segments_by_id:
                continue  # Its document has been removed from the project.
            elif event.recording_id not in local_recording_ids:
                yield event
            elif event.kind in (EventKind.CHANGE, EventKind.GAP):
                # Format-1 stores can hold edits to imported logs. They belong to no visit.
                yield event._replace(visit=None)

    event_count = sum(get_recording_lengths(connection, project_id).values())
    return Log(
        segments_by_id,
        recordings,
        iter_events,
        event_count,
        partial(load_original_log, connection),
        load_links=partial(load_word_links, connection, project_id),
        load_gaze=partial(load_recording_gaze, connection),
        fixation_settings=load_settings(connection, FixationSettings, project_id),
    )


@contextmanager
def open_log(store: Store, project_id: int) -> Iterator[Log]:
    with store.begin_read() as connection:
        yield load_log(connection, project_id)


def wrap_with_progress(log: Log, progress: Progress, pass_count: int = 1) -> Log:
    """Return `log` wrapped to report progress over about `pass_count` reads of its events."""
    pass_counter = count()

    def iter_events(kinds: Collection[EventKind]) -> Iterator[Event]:
        offset, iterator = (min(next(pass_counter), pass_count - 1) * log.event_count, iter(log.events(kinds)))
        for done in count(0, _EVENTS_PER_PROGRESS_REPORT):
            progress(offset + done, pass_count * log.event_count)
            batch = list(islice(iterator, _EVENTS_PER_PROGRESS_REPORT))
            if not batch:
                return
            yield from batch

    return replace(log, events=iter_events)


def make_monotonic(progress: Progress) -> Progress:
    """Wrap `progress` so that it never decreases, even if an earlier step reports again."""
    max_permille = 0

    def report_progress(done: int, total: int) -> None:
        nonlocal max_permille
        max_permille = max(max_permille, 1000 * done // max(total, 1))
        progress(max_permille, 1000)

    return report_progress
