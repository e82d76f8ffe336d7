import json
import shutil

import pytest

from app.formats.archive import Archive
from app.research.package_file import (
    PackageFile,
    PackageKind,
    compress_member,
    read_package_file,
    read_returned_files,
    write_package_file,
)
from tm.errors import InputError

KIND = PackageKind.STUDY_RESULT


@pytest.fixture
def write_result(tmp_path):
    def write_file(name="one", kind=KIND, id="s1", participant="P1"):
        (tmp_path / name).unlink(missing_ok=True)
        write_package_file(tmp_path / name, PackageFile(kind, id, participant, {"log": b"typed " * 50}))
        return tmp_path / name

    return write_file


def get_rejection_cause(*paths):
    with pytest.raises(InputError) as exc_info:
        list(read_returned_files(paths, KIND, "s1", ["P1", "P2"]))
    assert exc_info.value.file == str(paths[-1])
    return exc_info.value.cause


def patch_manifest(path, **changes):
    archive = Archive(path.read_bytes())
    manifest = json.loads(archive.read("manifest.json")) | changes
    path.write_bytes(archive.rewrite_members({"manifest.json": json.dumps(manifest).encode()}))
    return path


def test_package_file_round_trips(write_result):
    assert read_package_file(write_result()) == PackageFile(KIND, "s1", "P1", {"log": b"typed " * 50})


def test_foreign_file_is_rejected_with_cause(write_result):
    assert get_rejection_cause(write_result(id="s2")) == "it comes from another study"
    assert get_rejection_cause(write_result(participant="P9")) == "the study has no participant P9"
    assert get_rejection_cause(write_result(kind=PackageKind.STUDY)) == "it is a study package, not a study result"
    assert "newer release" in get_rejection_cause(patch_manifest(write_result(), version=2))
    assert "not a package" in get_rejection_cause(patch_manifest(write_result(), format="other"))


def test_second_file_from_same_participant_is_rejected(write_result, tmp_path):
    first_path = write_result()
    assert get_rejection_cause(first_path, shutil.copy(first_path, tmp_path / "copy")) == (
        f"it is a second file from P1, after {first_path}"
    )


def test_modified_or_missing_member_is_rejected(write_result):
    for content, cause in ((b"other", "log has changed"), (None, "lacks its part log")):
        path = write_result()
        path.write_bytes(Archive(path.read_bytes()).rewrite_members({"log": content}))
        assert cause in get_rejection_cause(path)
    assert "damaged" in get_rejection_cause(patch_manifest(write_result(), sha256=7))


def test_truncated_or_corrupt_file_is_rejected_or_read_unchanged(write_result):
    path = write_result()
    original, expected, rejection_count = path.read_bytes(), read_package_file(path), 0
    for offset in range(len(original)):
        for data in (original[:offset], original[:offset] + bytes([original[offset] ^ 0x55]) + original[offset + 1 :]):
            path.write_bytes(data)
            try:
                assert read_package_file(path) == expected
            except InputError:
                rejection_count += 1
    assert rejection_count > len(original)


def test_member_compressed_in_chunks_is_shared_by_packages(tmp_path):
    chunks = [b"[", b"1, " * 50_000, b"", b"2]"]
    member = compress_member("shared.json", iter(chunks))
    members = {"shared.json": b"".join(chunks), "own.json": b"{}"}
    assert member.data == members["shared.json"]
    assert len(member.archive) < 1000
    write_package_file(tmp_path / "P01.zip", PackageFile(PackageKind.STUDY, "id", "P01", members), member.archive)
    assert read_package_file(tmp_path / "P01.zip").members == members
