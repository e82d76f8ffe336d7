"""The recordings of a project that can have gaze, numbered for the user, and access to their gaze data."""

from dataclasses import dataclass, field
from typing import override

from tm.errors import CaesuraError
from tm.local_time import to_local_time
from tm.progress import Progress, ignore_progress
from tm.records.event import Recording
from tm.records.gaze import ClockFit, ClockMethod, GazeStream
from tm.store import gaze as queries
from tm.store.database import Store
from tm.store.log import list_recordings
from tm.text.plurals import format_count


@dataclass(frozen=True, slots=True)
class GazeRecording:
    number: int  # From 1 in the project.
    recording: Recording
    duration_ms: int
    has_layouts: bool
    streams: list[GazeStream] = field(default_factory=list)

    @override
    def __str__(self) -> str:
        started = to_local_time(self.recording.started // 1000).replace(tzinfo=None)
        minutes, seconds = divmod(round(self.duration_ms / 1000), 60)
        return f"Recording {self.number}: {self.recording.participant}, {started}, {minutes}:{seconds:02} min"


def list_gaze_recordings(store: Store, project_id: int, progress: Progress = ignore_progress) -> list[GazeRecording]:
    """Return the recordings of a person's work, without those of commands such as `pretranslate`."""
    with store.begin_read() as connection:
        recordings = [
            recording
            for recording in list_recordings(connection, project_id)
            if recording.tool == "window" or recording.settings.get("imported")
        ]
        return [
            GazeRecording(
                number, recording, queries.get_last_event_time(connection, recording.id),
                queries.has_layouts(connection, recording.id), queries.list_recording_streams(connection, recording.id),
            )
            for number, recording in enumerate(recordings, 1)
        ]  # fmt: skip


def select_recording(recordings: list[GazeRecording], number: int | None) -> GazeRecording:
    """Return the recording with `number`. If that is None, there must be exactly one."""
    if number is None and len(recordings) == 1:
        return recordings[0]
    if not recordings:
        raise CaesuraError("The project has no recordings.")
    if number is None or not 1 <= number <= len(recordings):
        count = format_count(len(recordings), "recording")
        raise CaesuraError(f"The project has {count}; select one by its number with --recording.")
    return recordings[number - 1]


def may_have_fixations(store: Store, recording: Recording) -> bool:
    """A quick test, which is true for any log from Translog-II, since its fixations are events."""
    with store.begin_read() as connection:
        return recording.tool == "Translog-II" or bool(queries.list_recording_streams(connection, recording.id))


def remove_stream(store: Store, project_id: int, stream_id: int, progress: Progress = ignore_progress) -> None:
    """Erase one of the project's gaze streams, also inside backups."""
    with store.begin_read() as connection:
        if stream_id not in (stream.id for stream in queries.list_streams(connection, project_id)):
            raise CaesuraError(f"The project has no gaze stream {stream_id}.")
    queries.erase_stream(store, stream_id)


def describe_clock(clock: ClockFit) -> str:
    """Return the method and the residual of `clock`, as a clause."""
    if clock.method is ClockMethod.WALL_CLOCK:
        return "clocks aligned only roughly, by their start times, so the error may be seconds or more"
    if clock.method is ClockMethod.SAME_CLOCK:
        return "on the log’s own clock"
    noun = {ClockMethod.KEYS: "key", ClockMethod.MARKERS: "marker"}.get(clock.method, "time pair")
    residual = "too few for a residual" if clock.residual_ms is None else f"residual {clock.residual_ms:,.1f} ms"
    return f"clocks fitted to {format_count(clock.pair_count, noun)}, {residual}"
