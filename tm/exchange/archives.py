"""Opening zip archives, with one set of checks and error messages for every reader."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from compression.zstd import ZstdError
from contextlib import contextmanager
from errno import EINVAL
from pathlib import Path

from tm.errors import InputError
from tm.exchange.xml import NodeCounter
from tm.limits import MAX_ARCHIVE_MEMBERS, MAX_FILE_BYTES, check_item_count

ENCRYPTED_MESSAGE = "it is protected by a password, so save a copy without one and import that"
_DIRECTORY_ENTRY = b"PK\x01\x02"
_BLOCK_BYTES = 1 << 20
_DAMAGED_MESSAGE = "it is not a zip archive, or it is damaged or cut short"
_CORRUPTION_ERRORS = (
    zipfile.BadZipFile, zlib.error, lzma.LZMAError, ZstdError, EOFError, OverflowError, ValueError
)  # fmt: skip


@contextmanager
def translate_archive_errors() -> Iterator[None]:
    """Raise `InputError` for a corrupt zip directory or compressed stream read inside the block."""
    try:
        yield
    except NotImplementedError as error:
        raise InputError("the archive is compressed by a method that cannot be read") from error
    except _CORRUPTION_ERRORS as error:
        raise InputError(_DAMAGED_MESSAGE) from error
    except OSError as error:
        # bz2 raises OSError without errno, and a seek to a corrupt offset gives EINVAL.
        if error.errno not in (None, EINVAL):
            raise
        raise InputError(_DAMAGED_MESSAGE) from error


def open_archive(source: Path | io.BytesIO, max_bytes: int = MAX_FILE_BYTES) -> zipfile.ZipFile:
    """Open `source` unless it is corrupt, encrypted or over `max_bytes` when unpacked.

    Read its members inside `translate_archive_errors()`.
    """
    if isinstance(source, io.BytesIO):  # Before `zipfile` allocates an object per member.
        check_item_count(source.getvalue().count(_DIRECTORY_ENTRY), MAX_ARCHIVE_MEMBERS, "members")
    with translate_archive_errors():
        archive = zipfile.ZipFile(source)
    try:
        _check_members(archive.infolist(), max_bytes)
    except InputError:
        archive.close()
        raise
    return archive


def check_xml_members(archive: zipfile.ZipFile) -> None:
    """Apply the XML node limits to all XML members together, before a library parses them."""
    node_counter = NodeCounter()
    for member in archive.infolist():
        if member.filename.lower().endswith((".xml", ".rels")):
            with translate_archive_errors(), archive.open(member) as stream:
                while data := stream.read(_BLOCK_BYTES):
                    node_counter.count_nodes(data)


def _check_members(members: list[zipfile.ZipInfo], max_bytes: int) -> None:
    check_item_count(len(members), MAX_ARCHIVE_MEMBERS, "members")
    if not all(member.filename for member in members):
        raise InputError(_DAMAGED_MESSAGE)
    if any(member.flag_bits & 1 for member in members):
        raise InputError(ENCRYPTED_MESSAGE)
    size = sum(member.file_size for member in members)
    if size > max_bytes:
        raise InputError(f"it unpacks to {size / 1e6:,.0f} MB, over the limit of {max_bytes / 1e6:,.0f} MB")
