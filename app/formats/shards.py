"""Shards: the consecutive ranges of a large file's passages, which processes can read or write independently."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

SHARD_BYTES = 500_000
MIN_PARALLEL_SHARDS = 10  # With fewer, a job may end before a worker process has started.


class IndivisibleFileError(Exception):
    """The file cannot be processed in pieces. The caller starts again with the whole file."""


def get_shard_index(byte_offset: int) -> int:
    return byte_offset // SHARD_BYTES


def get_next_shard_offset(byte_offset: int) -> int:
    return (get_shard_index(byte_offset) + 1) * SHARD_BYTES


def count_shards(data: bytes) -> int:
    return get_shard_index(len(data)) + 1


class ShardCursor[T]:
    """Selects by shard from `items`, whose shard indexes never decrease."""

    def __init__(self, items: Iterable[T], get_index: Callable[[T], int]) -> None:
        self._shards = groupby(items, get_index)
        self._current = next(self._shards, None)

    def read_shard(self, index: int) -> Iterator[T]:
        """Skip to shard `index` and return its items. `index` must increase from call to call."""
        while self._current and self._current[0] < index:
            self._current = next(self._shards, None)
        return self._current[1] if self._current and self._current[0] == index else iter(())
