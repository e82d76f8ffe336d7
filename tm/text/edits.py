"""Differences between two tagged texts."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import compress, count

import regex
lazy from rapidfuzz.distance import Indel, Prefix

from tm.text.tagged import Part, TaggedText

_PIECE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|\d+(?:[.,]\d+)+|[\w--\p{Han}]+|.", regex.V1 | regex.S)


class DiffKind(Enum):
    KEPT = auto()
    REMOVED = auto()
    ADDED = auto()


@dataclass(frozen=True, slots=True)
class Edit:
    """One replacement in a text."""

    offset: int
    removed: TaggedText
    inserted: TaggedText

    def can_apply(self, text: TaggedText) -> bool:
        """Return whether `text` contains `removed` at `offset`."""
        return text.contains_at(self.offset, self.removed)

    def apply(self, text: TaggedText) -> TaggedText:
        return text.splice(self.offset, len(self.removed), self.inserted)


def compute_edit(old: TaggedText, new: TaggedText, start: int | None = None, caret: int | None = None) -> Edit:
    """Return the single edit that turns `old` into `new`.

    Typing "l" into "helo" can be read as an insertion at two offsets. So the edit begins no later
    than `start` (where the selection began) and, in `new`, ends no earlier than `caret`.
    """
    before, after = _list_items(old, new)
    min_length = min(len(before), len(after))
    limit = min_length if caret is None else max(min(min_length, len(after) - caret), 0)
    suffix = _count_common_prefix(before[::-1][:limit], after[::-1])
    limit = min_length - suffix if start is None else max(min(min_length - suffix, start), 0)
    prefix = _count_common_prefix(before[:limit], after)
    return Edit(prefix, old[prefix : len(before) - suffix], new[prefix : len(after) - suffix])


def _list_items(old: TaggedText, new: TaggedText) -> tuple[Sequence[Part], Sequence[Part]]:
    """Return both texts with one item per offset: as strings, which compare faster, if their codes are the same."""
    if (codes := old.codes) == new.codes:
        before, after = old.mask_codes("\0"), new.mask_codes("\0")
        if not codes or before.count("\0") == after.count("\0") == len(codes):
            return before, after
    return list(old), list(new)


def _count_common_prefix(first: Sequence[Part], second: Sequence[Part]) -> int:
    """Return the length of the common prefix. `first` must not be longer than `second`."""
    if isinstance(first, str) and isinstance(second, str):
        return Prefix.similarity(first, second)
    return next(compress(count(), map(operator.ne, first, second, strict=False)), len(first))


def diff_words(old: TaggedText, new: TaggedText) -> Iterator[Edit]:
    """Yield whole-word edits from `old` to `new` for display, with offsets into `old`."""
    old_pieces, old_offsets = _split_pieces(old)
    new_pieces, new_offsets = _split_pieces(new)
    old_end = new_end = 0
    for block in Indel.opcodes(old_pieces, new_pieces).as_matching_blocks():
        # A single space between two changed words is not shown as a match.
        is_lone_space = block.size == 1 and old_pieces[block.a].isspace()
        is_changed = (block.a, block.b) != (old_end, new_end)
        if is_lone_space and is_changed and block.a + 1 < len(old_pieces):
            following = new_pieces[block.b + 1 : block.b + 2]
            if following != [old_pieces[block.a + 1]]:
                continue
        if is_changed:
            removed = old[old_offsets[old_end] : old_offsets[block.a]]
            yield Edit(old_offsets[old_end], removed, new[new_offsets[new_end] : new_offsets[block.b]])
        old_end, new_end = block.a + block.size, block.b + block.size


def annotate_edits(old: TaggedText, edits: Iterable[Edit]) -> list[tuple[TaggedText, DiffKind]]:
    """Return `old` as kept, removed and added pieces, like tracked changes."""
    pieces, end = [], 0
    for edit in edits:
        context = old[end : edit.offset]
        pieces += [(context, DiffKind.KEPT), (edit.removed, DiffKind.REMOVED), (edit.inserted, DiffKind.ADDED)]
        end = edit.offset + len(edit.removed)
    return [piece for piece in [*pieces, (old[end:], DiffKind.KEPT)] if piece[0]]


def _split_pieces(text: TaggedText) -> tuple[list[str], list[int]]:
    pieces: list[str] = []
    offsets = [0]
    for part in text.parts:
        for piece in _PIECE.findall(part) if isinstance(part, str) else [part]:
            pieces.append(str(piece))
            offsets.append(offsets[-1] + (len(piece) if isinstance(piece, str) else 1))
    return pieces, offsets
