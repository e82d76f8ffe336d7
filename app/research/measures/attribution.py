"""Attribution of edits to parts of the final text, by undoing them in reverse order."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple


class EditExtent(NamedTuple):
    """An edit's offset and lengths in the text at that time; zero lengths mark a position."""

    offset: int
    removed: int = 0
    inserted: int = 0


class EditShare(NamedTuple):
    part: int
    offset: int  # Within the part.
    inserted: int = 0


def attribute_edits(final_parts: Sequence[int], edits: Sequence[EditExtent]) -> tuple[list[list[EditShare]], list[int]]:
    """Return the shares of each edit, and the part index of each initial character.

    `final_parts` is the part index of each final character, in ascending order. An edit's first
    share accounts for everything that it removed.
    """
    parts, shares = list(final_parts), []
    last_part = next_edit_part = parts[-1] if parts else 0
    for offset, removed, inserted in reversed(edits):
        added = parts[offset : offset + inserted]
        if added:
            part = added[0]
        else:
            # At a boundary, prefer the part of the next edit if it is adjacent.
            left = parts[offset - 1] if 0 < offset <= len(parts) else 0
            right = parts[offset] if offset < len(parts) else last_part
            is_adjacent = left <= next_edit_part <= right
            part = next_edit_part if is_adjacent else right if offset < len(parts) else left
        is_one_run = len(added) < 2
        runs = [(part, len(added))] if is_one_run else [(key, len(list(run))) for key, run in groupby(added)]
        start = min(bisect_left(parts, part), offset)
        shares.append([EditShare(run_part, offset - start if run_part == part else 0, n) for run_part, n in runs])
        if removed or inserted:
            parts[offset : offset + inserted] = [part] * removed
            next_edit_part = part
    return shares[::-1], parts
