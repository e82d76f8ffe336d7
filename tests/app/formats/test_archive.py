import io
import struct
import zipfile

import pytest

from app.formats.archive import Archive
from tm.errors import InputError

OLE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


def build_archive():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("b.xml", "words " * 100)
        file.writestr(zipfile.ZipInfo("stored", (2001, 2, 3, 4, 5, 6)), "as it is")
        file.writestr("a.xml", "gone")
    return buffer.getvalue()


def patch_central_directory(offset, struct_format, value):
    data = bytearray(build_archive())
    struct.pack_into(struct_format, data, data.index(b"PK\x01\x02") + offset, value)
    return bytes(data)


def test_rewriting_keeps_order_dates_and_compression():
    data = Archive(build_archive()).rewrite_members({"new": b"1", "b.xml": b"2", "a.xml": None})
    with zipfile.ZipFile(io.BytesIO(data)) as file:
        assert [(name, file.read(name)) for name in file.namelist()] == [
            ("b.xml", b"2"),
            ("stored", b"as it is"),
            ("new", b"1"),
        ]
        stored_info = file.getinfo("stored")
    assert (stored_info.date_time, stored_info.compress_type) == ((2001, 2, 3, 4, 5, 6), zipfile.ZIP_STORED)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (build_archive()[:-30], "damaged or cut short"),
        (build_archive()[:40] + b"\xff" * 8 + build_archive()[48:], "damaged or cut short"),
        (patch_central_directory(24, "<I", 10), "damaged or cut short"),
        (patch_central_directory(24, "<I", 600_000_000), "600 MB, over the limit of 500 MB"),
        (patch_central_directory(8, "<H", 1), "password"),
        (patch_central_directory(10, "<H", 77), "method that cannot be read"),
        (OLE_SIGNATURE + "EncryptedPackage".encode("utf-16-le"), "password"),
        (OLE_SIGNATURE, "binary Office format"),
    ],
    ids=["cut", "garbled", "understated", "huge", "encrypted", "method", "office", "binary"],
)
def test_invalid_archive_is_rejected_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        Archive(data).read("b.xml")
