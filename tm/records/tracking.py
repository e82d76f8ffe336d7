"""Tracked changes: a target as runs of unchanged, inserted and deleted text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from tm.records.settings import declare_setting
from tm.text.tagged import TaggedText


@dataclass(frozen=True, slots=True)
class Revision:
    """The author and time of an insertion or deletion."""

    author: str
    time: int | None  # In seconds since the epoch; None if the file states none.
    id: str = ""  # The file's own identifier, if it has one.


@dataclass(frozen=True, slots=True)
class TrackedRun:
    """A run has both revisions if one author inserted it and another deleted it."""

    text: TaggedText
    insertion: Revision | None = None
    deletion: Revision | None = None

    @property
    def revision(self) -> Revision | None:
        """The latest revision, or None for unchanged text."""
        return self.deletion or self.insertion


# A whole target. Without its deletions it equals the segment's target. Empty if nothing is tracked.
type TrackedRuns = tuple[TrackedRun, ...]


@dataclass(frozen=True, slots=True)
class TrackingSettings:
    GROUP = "tracking"

    enabled: bool = declare_setting(
        "track_changes", False, "Track changes", "Every change to a target is marked with your name and the time."
    )


def normalise_runs(runs: Iterable[TrackedRun]) -> TrackedRuns:
    """Drop empty runs and join neighbours with equal revisions. Return () if no run has a revision."""
    groups = groupby((run for run in runs if run.text), lambda run: (run.insertion, run.deletion))
    joined = tuple(TrackedRun(join_run_texts(group), *revisions) for revisions, group in groups)
    return joined if any(run.revision for run in joined) else ()


def join_run_texts(runs: Iterable[TrackedRun]) -> TaggedText:
    return TaggedText.from_parts(*run.text.parts for run in runs)


def get_final_text(runs: Iterable[TrackedRun]) -> TaggedText:
    """Return the text with every change accepted."""
    return join_run_texts(run for run in runs if not run.deletion)


def enumerate_runs(runs: Iterable[TrackedRun]) -> Iterator[tuple[int, int, TrackedRun]]:
    """Yield each run with its start and end in the final text. They are equal for a deletion."""
    start = 0
    for run in runs:
        end = start if run.deletion else start + len(run.text)
        yield start, end, run
        start = end


def split_runs(runs: Iterable[TrackedRun], offset: int) -> tuple[list[TrackedRun], list[TrackedRun]]:
    """Split `runs` at `offset` in the final text. Deletions at `offset` go to the first part."""
    head, tail = [], []
    for start, end, run in enumerate_runs(runs):
        if end <= offset:
            head.append(run)
        elif start >= offset:
            tail.append(run)
        else:
            head.append(replace(run, text=run.text[: offset - start]))
            tail.append(replace(run, text=run.text[offset - start :]))
    return head, tail
