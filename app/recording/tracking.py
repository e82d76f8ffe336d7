"""Keeps a segment's tracked changes in step with its target."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tm.records.event import ChangeCause
from tm.records.project import DEFAULT_AUTHOR, UserSettings
from tm.records.segment import Segment
from tm.records.tracking import Revision, TrackedRun, TrackingSettings, get_final_text, normalise_runs, split_runs
from tm.store.database import Connection
from tm.store.settings import load_settings
lazy from tm.text.edits import Edit, diff_words

# With these causes, the caller supplies the tracked changes that belong to the new target.
_EXPLICIT_CAUSES = frozenset({ChangeCause.UNDO, ChangeCause.REDO, ChangeCause.RESEGMENT, ChangeCause.REJECT_CHANGE})
_COALESCE_SECONDS = 600  # An edit joins its author's adjacent change if that is younger than this.


def load_tracking_author(connection: Connection, project_id: int) -> str:
    """Return the author of new tracked changes, or "" if the project does not track changes."""
    if not load_settings(connection, TrackingSettings, project_id).enabled:
        return ""
    return load_settings(connection, UserSettings).author or DEFAULT_AUTHOR


def track_edits(
    before: Segment, after: Segment, cause: ChangeCause | None, edits: Sequence[Edit], author: str
) -> Segment:
    """Return `after` with the tracked changes of `before` updated for the new target.

    `edits` apply in order; without any, the targets are compared by word. If `author` is empty, the
    edits are not marked, and existing changes are kept around them.
    """
    if not (author or before.tracked_runs) or after.tracked_runs is not before.tracked_runs:
        return after
    if cause in _EXPLICIT_CAUSES or before.target == after.target:
        return after
    revision = Revision(author, int(time.time())) if author else None
    runs = before.tracked_runs or (TrackedRun(before.target),)
    for edit in edits or reversed(list(diff_words(before.target, after.target))):
        runs = tuple(_apply_edit(runs, edit, revision))
    # A comparison by word takes tags of equal number for equal, although their markup may differ.
    final_text = get_final_text(runs)
    if final_text != after.target:
        runs = tuple(_apply_edit(runs, Edit(0, final_text, after.target), revision))
    return replace(after, tracked_runs=normalise_runs(runs))


def _apply_edit(runs: Sequence[TrackedRun], edit: Edit, revision: Revision | None) -> Iterator[TrackedRun]:
    head, rest = split_runs(runs, edit.offset)
    removed, tail = split_runs(rest, len(edit.removed))
    revision = revision and _coalesce_revision(revision, [*head[-1:], *removed, *tail[:1]])
    yield from head
    for run in removed:
        if run.deletion:
            yield run
        elif revision and not (run.insertion and run.insertion.author == revision.author):
            yield replace(run, deletion=revision)
    if edit.inserted:
        yield TrackedRun(edit.inserted, revision)
    yield from tail


def _coalesce_revision(revision: Revision, neighbours: Sequence[TrackedRun]) -> Revision:
    for other in filter(None, (run.revision for run in neighbours)):
        age = (revision.time or 0) - (other.time or 0)
        if other.author == revision.author and not other.id and 0 <= age < _COALESCE_SECONDS:
            return other
    return revision
