"""Parsing a large TMX file in other processes, while the importing one stores and indexes its units."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from app.tasks.parallel import count_available_workers
from tm.errors import InputError
from tm.exchange.tmx import TmxBatch, TmxReader
lazy from app.tasks.pipeline import open_producer
lazy from tm.exchange.tmx_shards import iter_shard_batches

_MIN_PARALLEL_BYTES = 8 << 20  # A smaller file is parsed in less time than a process takes to start.


@contextmanager
def open_batches(path: Path, size: int) -> Iterator[Iterator[TmxBatch]]:
    """Yield an iterator over the batches of the file at `path`, which has `size` bytes."""
    with ExitStack() as stack:
        if size < _MIN_PARALLEL_BYTES or not count_available_workers():
            yield stack.enter_context(closing(TmxReader(path).iter_batches()))
            return
        process_count = count_available_workers() + 1  # A core that the caller leaves idle parses too.
        producers = [
            stack.enter_context(open_producer(partial(iter_shard_batches, path, index, process_count)))
            for index in range(process_count)
        ]
        yield stack.enter_context(closing(_complete_batches(_interleave_batches(producers), path)))


def _interleave_batches(producers: Iterable[Iterator[TmxBatch]]) -> Iterator[TmxBatch]:
    """Yield a batch of each producer in turn. All are exhausted, since a parser reports some errors only at its end."""
    queue = deque(producers)
    while queue:
        producer = queue.popleft()
        if batch := next(producer, None):
            yield batch
            queue.append(producer)


def _complete_batches(shard_batches: Iterable[TmxBatch], path: Path) -> Generator[TmxBatch]:
    """Yield `shard_batches`. If they fail, parse the file in one piece, which yields the rest or the actual error."""
    unit_count = skipped_count = bytes_read = 0
    with suppress(InputError):
        for batch in shard_batches:
            yield batch
            unit_count += len(batch.units)
            skipped_count += len(batch.skipped)
            bytes_read = batch.bytes_read
        return
    with open_producer(TmxReader(path).iter_batches) as batches:
        for batch in batches:
            units, skipped = batch.units[unit_count:], batch.skipped[skipped_count:]
            yield replace(batch, units=units, skipped=skipped, bytes_read=max(bytes_read, batch.bytes_read))
            unit_count = max(unit_count - len(batch.units), 0)
            skipped_count = max(skipped_count - len(batch.skipped), 0)
