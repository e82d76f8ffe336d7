"""Reading a document into batches of segment rows. The shards of a large file are read on all cores."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import cached_property
from itertools import batched, chain, islice
from operator import attrgetter
from typing import NamedTuple, Self, override

from app.formats.base import Passage, Section
from app.formats.passages import has_removed_target
from app.formats.registry import get_format
from app.formats.segmenter import SegmentationConfig, segment_passages
from app.formats.shards import MIN_PARALLEL_SHARDS, IndivisibleFileError, ShardCursor, count_shards
from app.tasks.gc_control import disable_gc
from tm.records.project import Document
from tm.store.segment_rows import SegmentRow, get_position, shift_positions, to_row
from tm.text.languages import LanguagePair
lazy from app.tasks.parallel import map_parallel

_BATCH_SIZE = 2000  # Rows per transaction.


class RowBatch(NamedTuple):
    rows: list[SegmentRow]
    declared_pairs: list[LanguagePair]  # The file's own. A pair may be omitted if an earlier batch has it.
    has_removed_targets: bool
    line: int  # Of the last row; 0 if unknown.


class DocumentRowReader:
    """Reads `data`, the original of `document`, once."""

    def __init__(self, document: Document, data: bytes, segmentation: SegmentationConfig | None) -> None:
        self._document, self._data, self._segmentation = document, data, segmentation
        self._format = get_format(document.format).with_options(document.read_options)

    @override
    def __reduce__(self) -> tuple[type[Self], tuple[Document, bytes, SegmentationConfig | None]]:
        return type(self), (self._document, self._data, self._segmentation)

    def iter_batches(self) -> Generator[RowBatch]:
        passage_count, indexes = 0, range(count_shards(self._data))
        if self._format.divide and len(indexes) > 1:
            is_long_job = len(indexes) >= MIN_PARALLEL_SHARDS
            with closing(map_parallel(self.read_shard, indexes, is_long_job=is_long_job)) as shards:
                for batches in shards:
                    if batches is None:
                        break
                    passage_count = yield from _shift_batches(batches, passage_count)
                else:
                    return
        passages = islice(self._format.read(self._data, self._document.languages), passage_count, None)
        yield from _shift_batches(self._build_batches(passages), passage_count)

    @disable_gc()
    def read_shard(self, index: int) -> list[RowBatch] | None:
        """Return the rows of shard `index`, with positions from 0, or None if the file must be read whole from there.

        `index` must increase from call to call.
        """
        languages = self._document.languages
        try:
            passages = chain.from_iterable(s.format.read(s.data, languages) for s in self._shards.read_shard(index))
            return list(self._build_batches(passages))
        except IndivisibleFileError:
            return None

    @cached_property
    def _shards(self) -> ShardCursor[Section]:
        assert self._format.divide
        sections = self._format.divide(self._data, self._document.languages).sections
        return ShardCursor(sections, attrgetter("shard_index"))

    def _build_batches(self, passages: Iterable[Passage]) -> Iterator[RowBatch]:
        pairs: list[LanguagePair] = []
        document = self._document
        entries = segment_passages(
            passages, self._format, document.languages, document.id, self._segmentation, pairs.append
        )
        for batch in batched(entries, _BATCH_SIZE, strict=False):
            segments = [segment for segment, _ in batch]
            has_removed_targets = any(map(has_removed_target, segments))
            yield RowBatch(list(map(to_row, segments)), pairs.copy(), has_removed_targets, batch[-1][1] or 0)
            pairs.clear()


def _shift_batches(batches: Iterable[RowBatch], shift: int) -> Generator[RowBatch, None, int]:
    """Yield `batches` with `shift` added to each position. Return the next free position."""
    next_position = shift
    for batch in batches:
        rows = shift_positions(batch.rows, shift) if shift else batch.rows
        next_position = get_position(rows[-1]) + 1
        yield batch._replace(rows=rows)
    return next_position
