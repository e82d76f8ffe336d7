"""Atomic export of a project's log. Each file is verified by replay before it is moved into place."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import override

from app.research.interchange.jsonl import write_jsonl
from app.research.interchange.options import LogExportOptions, LogFormat, ReplayError
from app.research.interchange.tidy_csv import write_tables
from app.research.interchange.tprdb import write_tprdb
from app.research.interchange.translog.exporter import write_translog
from app.research.log.model import Log, load_log, make_monotonic, open_log, wrap_with_progress
from app.tasks.gc_control import disable_gc
from tm.errors import CaesuraError, add_path_to_errors
from tm.files import create_temporary_directory, find_existing_directory
from tm.outputs import output_transaction
from tm.progress import Progress, ignore_progress, scale_progress
from tm.store.database import Store
from tm.store.log import count_missing_events
from tm.store.output_identity import get_output_identity

_WRITERS: dict[LogFormat, Callable[[Log, Path, LogExportOptions, Progress], None]] = {
    LogFormat.CSV: write_tables,
    LogFormat.JSONL: write_jsonl,
    LogFormat.TRANSLOG: write_translog,
    LogFormat.TPRDB: write_tprdb,
}


class DamagedLogError(CaesuraError):
    """A log that Caesura recorded no longer gives the stored targets."""


@dataclass(frozen=True, slots=True)
class LogExportResult:
    files: tuple[Path, ...]
    replay_error_count: int  # Segments that do not replay.

    @override
    def __str__(self) -> str:
        lines = [f"Wrote {path}" for path in self.files]
        if self.replay_error_count:
            lines.append(f"Segments that do not replay, exported as they are: {self.replay_error_count:,}.")
        return "\n".join(lines)


@disable_gc()
def export_log(
    store: Store, project_id: int, directory: Path, options: LogExportOptions, progress: Progress = ignore_progress
) -> LogExportResult:
    progress = make_monotonic(progress)
    identity = get_output_identity(store, "projects", project_id, "log", options.format, options.mask)
    with store.begin_read() as connection:
        log = replace(load_log(connection, project_id), reopen=partial(open_log, store, project_id))
        log = wrap_with_progress(log, scale_progress(progress, 0, 2), pass_count=2)
        if not log.event_count:
            raise CaesuraError("Nothing has been recorded in this project.")
        has_missing_events = bool(count_missing_events(connection, project_id))
        with (
            add_path_to_errors(directory),
            create_temporary_directory(find_existing_directory(directory)) as temp_directory,
        ):
            try:
                _WRITERS[options.format](log, temp_directory, options, scale_progress(progress, 1, 2))
            except ReplayError:
                _check_damage(log, has_missing_events, options)
                raise
            _check_damage(log, has_missing_events, options)  # Afterwards, since each writer replays the log anyway.
            paths = sorted(temp_directory.iterdir())
            if not paths:
                raise CaesuraError("No segment of this project has been visited yet.")
            with output_transaction(identity) as transaction:
                for path in paths:
                    path.replace(transaction.add_file(directory / path.name))
    return LogExportResult(tuple(directory / path.name for path in paths), len(log.inconsistent_segment_ids))


def _check_damage(log: Log, has_missing_events: bool, options: LogExportOptions) -> None:
    # An imported log is accepted even if it does not replay, so it can be exported too.
    has_errors = any(not log.segments[segment_id].imported for segment_id in log.inconsistent_segment_ids)
    if (has_errors or has_missing_events) and not options.allow_damaged:
        raise DamagedLogError("Nothing was exported, because the log does not replay.")
