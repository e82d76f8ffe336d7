"""The blocks of a stored document, derived from its original file."""

import base64
import pickle
import zlib
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import batched

from app.formats.blocks import Block
from tm.errors import InputError
from tm.progress import Progress, ignore_progress
from tm.records.project import LOG_FORMAT, Document
from tm.records.segment import Segment
from tm.store.database import Store
from tm.store.projects import load_original
lazy from app.formats.archive import Archive, is_archive
lazy from app.formats.registry import get_format

DEFAULT_BLOCK = Block()
_PAGE_SIZE = 128
_MAX_CACHED_PAGES = 32


class Outline:
    """A document's blocks. They stay serialised until used, so any size passes between processes quickly."""

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self._block_indexes = array("l")  # By passage position.
        self._positions = array("l")  # By block index; -1 if the block is not a passage.
        self._pages = [pickle.dumps(page) for page in batched(self._index_blocks(blocks), _PAGE_SIZE, strict=False)]
        self._cached_pages: dict[int, tuple[Block, ...]] = {}

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: int) -> Block:
        page_index, offset = divmod(index, _PAGE_SIZE)
        if page_index not in self._cached_pages:
            if len(self._cached_pages) >= _MAX_CACHED_PAGES:
                del self._cached_pages[next(iter(self._cached_pages))]
            self._cached_pages[page_index] = pickle.loads(self._pages[page_index])
        return self._cached_pages[page_index][offset]

    def find_index(self, segment: Segment) -> int | None:
        """Return the index of the first block of the passage of `segment`, or None if there is none."""
        if segment.anchor.position >= len(self._block_indexes):
            return None
        index = self._block_indexes[segment.anchor.position]
        return index if self[index].key == segment.anchor.key else None

    def get_block(self, segment: Segment) -> Block:
        index = self.find_index(segment)
        return DEFAULT_BLOCK if index is None else self[index]

    def get_position(self, index: int) -> int | None:
        """Return the position of the passage that block `index` displays, if any."""
        return self._positions[index] if self._positions[index] >= 0 else None

    def is_extra_block(self, index: int) -> bool:
        """Return whether block `index` exists and has no segments of its own."""
        if not 0 <= index < len(self):
            return False
        position = self.get_position(index)
        return position is None or self._block_indexes[position] != index

    def _index_blocks(self, blocks: Iterable[Block]) -> Iterator[Block]:
        positions: dict[str, int] = {}
        for block in blocks:
            if block.key and block.key not in positions:
                positions[block.key] = len(self._block_indexes)
                self._block_indexes.append(len(self._positions))
            self._positions.append(positions.get(block.key, -1))
            yield block


class OutlineLoader:
    """A worker service, so it takes the `project_id` that all services take."""

    def __init__(self, store: Store, project_id: int) -> None:
        self._store = store

    def load_small_outline(
        self, document: Document, max_size: int, old_checksum: int | None
    ) -> tuple[int, Outline | None]:
        """Return the checksum of the original of `document`, and its outline.

        The outline is None if the checksum is `old_checksum` or the original exceeds `max_size` bytes.
        """
        original = _load_original(self._store, document)
        checksum = zlib.crc32(original)
        is_skipped = checksum == old_checksum or len(original) > max_size
        return checksum, None if is_skipped else _read_outline(document, original)


def load_outline(store: Store, document: Document, progress: Progress = ignore_progress) -> Outline:
    return _read_outline(document, _load_original(store, document))


def load_picture_data(store: Store, document: Document, sources: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Yield the bytes of each embedded picture in `sources`. They are empty if it cannot be read."""
    original = _load_original(store, document)
    archive = Archive(original) if is_archive(original) else None
    for source in sources:
        data = b""
        with suppress(InputError, ValueError):
            data = archive.read(source) if archive else base64.b64decode(source.partition(";base64,")[2])
        yield source, data


def _load_original(store: Store, document: Document) -> bytes:
    with store.begin_read() as connection:
        return load_original(connection, document.id)


def _read_outline(document: Document, original: bytes) -> Outline:
    if document.format == LOG_FORMAT or not original:
        return Outline()
    format_ = get_format(document.format).with_options(document.read_options)
    return Outline(format_.iter_blocks(original, document.languages))
