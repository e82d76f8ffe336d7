"""Every zip reader reports a corrupt compressed stream with the same message."""

import io
import zipfile

import openpyxl
import pytest

from app.formats.archive import Archive
from app.research.package_file import read_package_file
from mt_connectors.local.checkpoints import read_weights
from mt_connectors.local.install import install_model
from tm.errors import InputError
from tm.exchange.archives import translate_archive_errors
from tm.exchange.term_table import read_term_table
from tm.text.languages import LanguagePair

READERS = {
    "document": ("a.docx", "a.xml", lambda path: Archive(path.read_bytes()).read("a.xml")),
    "package": ("study.zip", "manifest.json", read_package_file),
    "checkpoint": ("pytorch_model.bin", "m/data.pkl", lambda path: read_weights(path.parent)),
    "model": ("model.zip", "model.bin", lambda path: install_model(str(path), "model")),
    "workbook": (
        "terms.xlsx",
        "xl/worksheets/sheet1.xml",
        lambda path: list(read_term_table(path, LanguagePair("en", "de"))),
    ),
}
METHODS = [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD]


def write_corrupt_archive(path, member_name, method):
    """Write a workbook plus `member_name`, and overwrite the start of that member's stream."""
    workbook = io.BytesIO()
    openpyxl.Workbook().save(workbook)
    with zipfile.ZipFile(workbook) as original, zipfile.ZipFile(path, "w", method) as archive:
        archive.writestr(member_name, "".join(map(str, range(500))))
        for name in set(original.namelist()) - {member_name}:
            archive.writestr(name, original.read(name))
    data = bytearray(path.read_bytes())
    offset = 30 + len(member_name) + (4 if method == zipfile.ZIP_LZMA else 0)
    data[offset : offset + 16] = b"\xff" * 16
    path.write_bytes(data)


@pytest.mark.parametrize("method", METHODS, ids=["deflate", "bzip2", "lzma", "zstd"])
@pytest.mark.parametrize("reader", READERS)
def test_corrupt_stream_raises_input_error(tmp_path, reader, method):
    file_name, member_name, read_archive = READERS[reader]
    write_corrupt_archive(tmp_path / file_name, member_name, method)
    with pytest.raises(InputError, match="not a zip archive, or it is damaged or cut short"):
        read_archive(tmp_path / file_name)


def test_system_error_is_not_reported_as_corruption():
    with pytest.raises(OSError, match="No space"), translate_archive_errors():
        raise OSError(28, "No space left on device")


def test_sparse_workbook_over_the_cell_limit_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr("tm.exchange.workbook_reader.MAX_WORKBOOK_CELLS", 30_000)
    workbook = openpyxl.Workbook()
    workbook.active["XFD1"] = workbook.active["XFD2"] = "term"
    workbook.save(tmp_path / "terms.xlsx")
    with pytest.raises(InputError, match="limit of 30,000 cells"):
        list(read_term_table(tmp_path / "terms.xlsx", LanguagePair("en", "de")))
