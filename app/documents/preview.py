"""The part of a project that the preview displays: the paragraphs around one segment."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count, islice, takewhile

from app.documents.outline import DEFAULT_BLOCK, Outline
from app.editing.segment_cache import SegmentCache
from app.formats.blocks import Block
from app.formats.structure import Structure
from tm.records.segment import Segment

_MAX_EXTRA_BLOCKS = 400  # In one excerpt. A sheet may have millions of numbers between two strings.
_MIN_EXTRA_BLOCKS = 4  # At each segment, even if the excerpt has reached its maximum.
_CELLS_PER_LINE = 4


@dataclass(slots=True)
class Paragraph:
    document_id: int
    block: Block
    segments: list[tuple[Segment, Block]] = field(default_factory=list)
    is_repetition: bool = False  # Its segments belong to an earlier paragraph.


def is_same_paragraph(first: Segment, second: Segment) -> bool:
    a, b = first.anchor, second.anchor
    return first.document_id == second.document_id and (
        a.key == b.key or (bool(a.paragraph) and a.paragraph == b.paragraph)
    )


class ExcerptBuilder:
    def __init__(self, cache: SegmentCache, get_outline: Callable[[int], Outline]) -> None:
        """`get_outline` takes a document id. It may return an empty outline."""
        self._cache, self._get_outline = cache, get_outline

    def select_range(self, index: int, line_length: int, line_count: int) -> range:
        """Return the segment indexes that fill about `line_count` lines on each side of `index`."""
        cache, bounds = self._cache, []
        for step in (-1, 1):
            bound, lines = index, 0.0
            while lines < line_count and 0 <= bound + step < len(cache):
                previous, segment = cache.get_at(bound), cache.get_at(bound + step)
                is_cell = bool(self._get_outline(segment.document_id).get_block(segment).structure.cells)
                min_lines = 0.1 if is_same_paragraph(previous, segment) else 1 / _CELLS_PER_LINE if is_cell else 1
                bound, lines = bound + step, lines + max(len(segment.source) / line_length, min_lines)
            bounds.append(bound)
        return range(bounds[0], bounds[1] + 1)

    def list_paragraphs(self, indexes: range) -> list[Paragraph]:
        """Return the paragraphs of the segments at `indexes`, with the pictures and fixed text between them."""
        paragraphs: list[Paragraph] = []
        remaining_count = _MAX_EXTRA_BLOCKS
        for index in indexes:
            segment = self._cache.get_at(index)
            outline = self._get_outline(segment.document_id)
            block_index = outline.find_index(segment)
            block = DEFAULT_BLOCK if block_index is None else outline[block_index]
            if block_index is not None and segment.anchor.position == 0 and not self._continues_passage(index):
                paragraphs += self._iter_extra_paragraphs(segment, outline, 0, remaining_count // 2)
            if index == indexes.start or not is_same_paragraph(self._cache.get_at(index - 1), segment):
                paragraphs.append(Paragraph(segment.document_id, block))
            paragraphs[-1].segments.append((segment, block))
            if block_index is not None and not self._continues_passage(index + 1):
                limit = max(remaining_count // 2, _MIN_EXTRA_BLOCKS)
                extra_paragraphs = list(self._iter_extra_paragraphs(segment, outline, block_index + 1, limit))
                paragraphs += extra_paragraphs
                remaining_count = max(remaining_count - len(extra_paragraphs), 0)
        return paragraphs

    def _continues_passage(self, index: int) -> bool:
        return 0 < index < len(self._cache) and is_same_paragraph(
            self._cache.get_at(index - 1), self._cache.get_at(index)
        )

    def _iter_extra_paragraphs(self, segment: Segment, outline: Outline, start: int, limit: int) -> Iterator[Paragraph]:
        """Yield the blocks from `start` up to the next passage; after `limit` of them, an ellipsis."""
        for index in islice(takewhile(outline.is_extra_block, count(start)), limit + 1):
            block, position = outline[index], outline.get_position(index)
            if index == start + limit:
                block, position = Block(structure=Structure(section=block.structure.section), text="…"), None
            repeated = () if position is None else self._iter_passage_segments(segment, position)
            yield Paragraph(segment.document_id, block, [(piece, block) for piece in repeated], position is not None)

    def _iter_passage_segments(self, later_segment: Segment, position: int) -> Iterator[Segment]:
        """Yield the segments of the passage at `position`, which is at or before that of `later_segment`."""
        cache, document_id = self._cache, later_segment.document_id
        if not cache.is_fully_loaded:  # The search would read many pages from the store.
            return

        def get_position(segment_id: int) -> int:
            segment = cache[segment_id]
            return segment.anchor.position if segment.document_id == document_id else -1

        end = cache.get_number(later_segment.id)
        start = bisect_left(cache.order, position, hi=end, key=get_position)
        for index in takewhile(lambda index: get_position(cache.order[index]) == position, range(start, end)):
            yield cache.get_at(index)
