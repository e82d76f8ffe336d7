"""Creating a judgement task from the changes in a trial of rules or terms."""

from collections.abc import Sequence
from pathlib import Path

from app.research.judging.design import create_pairwise_task
from app.rules.ab_test import AbTestResult
from tm.errors import CaesuraError


def write_trial_task(directory: Path, trial: AbTestResult, judges: Sequence[str]) -> list[Path]:
    """Write a blind comparison of the held-out text, or of the edited text if only that changes.

    Judges see only the segments that differ, but the results count all segments.
    """
    for rows in (trial.held_out, trial.edited):
        if any(row.old.plain != row.new.plain for row in rows):
            systems = {"without": [row.old.plain for row in rows], "with": [row.new.plain for row in rows]}
            return create_pairwise_task(directory, [row.source.plain for row in rows], systems, judges)
    raise CaesuraError("No segment changes, so there is nothing to judge.")
