"""Files exchanged between a researcher and the participants.

A package file is a zip archive whose manifest holds its kind, its study or task id, its participant
and a checksum of each member. The checksums detect corruption, not tampering.
"""

import dataclasses
import hashlib
import io
import json
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import field

from app.formats.archive import Archive
from tm.errors import InputError, add_path_to_errors
from tm.files import read_file
from tm.outputs import write_output
from tm.schemas import Schema, build_damage_error, decode_json

FORMAT = "caesura-parcel"
VERSION = 1
_MANIFEST = "manifest.json"


class PackageKind(Enum):
    STUDY = "study package"
    STUDY_RESULT = "study result"
    TASK = "judgement package"
    KEY = "key to a judgement task"
    JUDGEMENTS = "set of judgements"


class _Versioned(Schema, frozen=True):
    version: int = field(name="version")


class _Manifest(Schema, frozen=True):
    format: str = field(name="format")
    version: int = field(name="version")
    kind: PackageKind = field(name="kind")
    id: str = field(name="id")
    participant: str = field(name="participant")
    checksums: dict[str, str] = field(name="sha256")


@dataclasses.dataclass(frozen=True, slots=True)
class PackageFile:
    kind: PackageKind
    id: str  # Of the study or the task.
    participant: str
    members: Mapping[str, bytes] = dataclasses.field(repr=False)

    @property
    def fingerprint(self) -> str:
        """A hash of the id, the participant and the member contents."""
        checksums = (_compute_checksum(self.members[name]) for name in sorted(self.members))
        return _compute_checksum("\n".join((self.id, self.participant, *checksums)).encode())

    def get_member(self, name: str) -> bytes:
        if name not in self.members:
            raise build_damage_error(f"it has no member {name}")
        return self.members[name]

    def decode_member[T](self, name: str, schema: type[T]) -> T:
        return decode_json(self.get_member(name), schema, f"member {name}")


class CompressedMember(NamedTuple):
    data: bytes
    archive: bytes  # A zip archive with only this member.


def encode_json_member(value: object) -> bytes:
    return json.dumps(msgspec.to_builtins(value), ensure_ascii=False, indent=1).encode()


def write_package_file(path: Path, package_file: PackageFile, shared_archive: bytes = b"") -> None:
    """Write `path` atomically. It has no timestamps, so the output is reproducible.

    `shared_archive` is from `compress_member`, for a member that several packages then compress only once.
    """
    checksums = {name: _compute_checksum(data) for name, data in package_file.members.items()}
    manifest = _Manifest(FORMAT, VERSION, package_file.kind, package_file.id, package_file.participant, checksums)
    with write_output(path) as temporary_path:
        members = {_MANIFEST: encode_json_member(manifest), **package_file.members}
        temporary_path.write_bytes(_build_archive(members, shared_archive))


def compress_member(name: str, chunks: Iterable[bytes]) -> CompressedMember:
    """Join `chunks` as the member `name`. A thread compresses each while the next is produced."""
    data, output, writes = io.BytesIO(), io.BytesIO(), []
    with (
        zipfile.ZipFile(output, "w") as archive,
        archive.open(_build_entry(name), "w") as member,
        ThreadPoolExecutor(1) as executor,
    ):
        for chunk in chunks:
            data.write(chunk)
            writes.append(executor.submit(member.write, chunk))
    for write in writes:
        write.result()
    return CompressedMember(data.getvalue(), output.getvalue())


def _build_entry(name: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)
    entry.external_attr, entry.compress_type = 0o644 << 16, zipfile.ZIP_DEFLATED
    return entry


def _build_archive(members: Mapping[str, bytes], base_archive: bytes) -> bytes:
    """Return the zip archive `base_archive`, extended by those `members` that it lacks."""
    output = io.BytesIO(base_archive)
    with zipfile.ZipFile(output, "a") as archive:
        for name in [name for name in members if name not in archive.namelist()]:
            archive.writestr(_build_entry(name), members[name])
    return output.getvalue()


def read_package_file(path: Path, *kinds: PackageKind, skip_members: Collection[str] = ()) -> PackageFile:
    """Read a package file of one of `kinds`, or of any kind if `kinds` is empty."""
    with add_path_to_errors(path):
        archive, subject = Archive(read_file(path)), f"member {_MANIFEST}"
        content = archive.read(_MANIFEST) if _MANIFEST in archive else b"{}"
        header = decode_json(content, object, subject)
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise InputError("it is not a package that Caesura wrote")
        check_version(content, VERSION, subject)
        manifest = decode_json(content, _Manifest, subject)
        if kinds and manifest.kind not in kinds:
            raise InputError(f"it is a {manifest.kind.value}, not a {kinds[0].value}")
        members = {name: archive.read(name) for name in manifest.checksums if name not in skip_members}
        for name, data in members.items():
            if _compute_checksum(data) != manifest.checksums[name]:
                raise build_damage_error(f"its part {name} has changed since it was written")
        return PackageFile(manifest.kind, manifest.id, manifest.participant, members)


def check_version(content: bytes, supported_version: int, subject: str) -> None:
    """Reject JSON `content` of a newer version, whose other fields may not fit today's schema."""
    if decode_json(content, _Versioned, subject).version > supported_version:
        raise InputError("it was written by a newer release of Caesura")


def read_returned_files(
    paths: Iterable[Path], kind: PackageKind, id: str, participants: Collection[str]
) -> Iterator[tuple[Path, PackageFile]]:
    """Yield the returned files, checking their integrity, `id` and unique participant."""
    scope_name = "study" if kind is PackageKind.STUDY_RESULT else "task"
    seen: dict[str, Path] = {}
    for path in paths:
        package_file = read_package_file(path, kind)
        code = package_file.participant
        with add_path_to_errors(path):
            if package_file.id != id:
                raise InputError(f"it comes from another {scope_name}")
            if code not in participants:
                raise InputError(f"the {scope_name} has no participant {code}")
            if code in seen:
                raise InputError(f"it is a second file from {code}, after {seen[code]}")
        seen[code] = path
        yield path, package_file


def _compute_checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
