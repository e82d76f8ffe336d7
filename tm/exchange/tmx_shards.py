"""Reading every nth shard of a TMX file, so that n processes share the parsing.

A shard is about a megabyte and ends at a cut: an occurrence of `</tu>` in the bytes. Each process parses the first
shard, its own shards and the end of the file as one document, with only the line breaks of the other shards. A cut is
proved by parsing: an element that is inserted there must become a child of `body`.
"""

import codecs
from collections.abc import Iterator
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO

from tm.errors import InputError, add_path_to_errors
from tm.exchange.tmx import BATCH_BYTES, BLOCK_BYTES, SkippedUnit, TmxBatch, TmxParser
from tm.exchange.xml import Element, convert_syntax_errors
from tm.limits import MAX_TMX_BYTES, check_file_size
from tm.records.packed import PackedUnit

# How markup is encoded, by byte order mark. Without one, it is ASCII, or else no cut is found.
_CODECS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def iter_shard_batches(path: Path, process_index: int, process_count: int) -> Iterator[TmxBatch]:
    """Yield a batch for each shard whose index modulo `process_count` is `process_index`.

    A batch is valid if all earlier shards' batches were yielded. An InputError means that either the file or a cut
    is invalid, so the caller must go on with `TmxReader`.
    """
    parser, bytes_read, body = TmxParser(), 0, None
    with add_path_to_errors(path), convert_syntax_errors(), path.open("rb") as file:
        check_file_size(path.stat().st_size, MAX_TMX_BYTES)
        codec = _CODECS.get(file.peek(2)[:2], "latin-1")
        for index, (shard, is_last) in enumerate(_iter_shards(file, "</tu>".encode(codec))):
            bytes_read += len(shard)
            is_assigned = index % process_count == process_index
            if is_last:
                items = _feed_blocks(parser, shard) + parser.close()
            elif is_assigned or not index:
                marker = f"cut-{token_hex()}"
                items = _feed_blocks(parser, shard + f"<{marker}/>".encode(codec))
                body = _verify_cut(parser.root, marker, body)
            else:
                items = _feed_blocks(parser, "\n".encode(codec) * shard.decode(codec, "replace").count("\n"))
            if is_assigned:
                yield TmxBatch.from_items(items, parser.header, bytes_read)


def _iter_shards(file: BinaryIO, end_tag: bytes) -> Iterator[tuple[bytes, bool]]:
    """Yield each shard, and whether it is the last: the bytes after the last cut."""
    rest = b""
    while data := file.read(BATCH_BYTES):
        shard, cut, rest = (rest + data).rpartition(end_tag)
        if cut:
            yield shard + cut, False
        elif len(rest) > 2 * BATCH_BYTES:
            raise InputError("no </tu> was found to cut the file at")
    yield rest, True


def _feed_blocks(parser: TmxParser, data: bytes) -> list[PackedUnit | SkippedUnit]:
    return [*parser.feed(data[offset : offset + BLOCK_BYTES]) for offset in range(0, len(data), BLOCK_BYTES)]


def _verify_cut(root: Element | None, marker: str, body: Element | None) -> Element:
    """Return the `body` of `root` that holds the element `marker`. It must be `body`, unless that is None."""
    parent = None if root is None else root.find(f"{{*}}body[{{*}}{marker}]")
    if parent is None or body not in (None, parent):
        raise InputError("a </tu> at which the file was cut does not end a child of <body>")
    return parent
