"""Verifying and erasing a project's log."""

from app.recording.replay import Verification, verify_replay
from tm.progress import Progress, ignore_progress
from tm.store.database import Store
from tm.store.log import erase_log
from tm.text.plurals import format_count


def verify_log(store: Store, project_id: int, progress: Progress = ignore_progress) -> Verification:
    with store.begin_read() as connection:
        return verify_replay(connection, project_id)


def list_gap_segments(verification: Verification) -> list[int]:
    """Return the numbers of the segments that changed while recording was off."""
    return [remark.number for remark in verification.results if remark.gap and remark.number]


def format_verification(verification: Verification) -> list[str]:
    lines = [f"{error[:1].upper()}{error[1:]}." for error in verification.errors]
    lines = lines or [f"The log replays exactly in {format_count(verification.segment_count, 'segment')}."]
    if gaps := list_gap_segments(verification):
        gap_numbers = ", ".join(map(str, gaps))
        lines.append(f"Unrecorded changes leave a gap in these segments: {gap_numbers}.")
    return lines


def erase_project_log(store: Store, project_id: int, progress: Progress = ignore_progress) -> None:
    erase_log(store, project_id)
