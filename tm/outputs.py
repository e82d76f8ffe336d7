"""The one writer of user-visible files.

`write_output` writes one file. Inside `output_transaction`, all such files appear together or not
at all. An existing file is replaced only if it is the unmodified earlier version of the same
output, or if `approve_replacement` covers it; otherwise OutputConflictError is raised.
"""

import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import override

from tm.errors import CaesuraError, InputError, add_path_to_errors, convert_system_errors, describe_system_error
from tm.files import (
    find_existing_directory,
    find_orphaned_paths,
    is_temporary_path,
    make_temporary_path,
    reject_live_database,
    reject_reserved_name,
    remove_orphaned_files,
)
from tm.output_journal import (
    COMMITTED_SUFFIX,
    PENDING_SUFFIX,
    Journal,
    Rename,
    RollbackError,
    apply_journal,
    get_file_signature,
    recover_journal,
    remove_path,
)
from tm.output_records import get_state_directory, is_earlier_version, record_version

_MAX_LISTED_PATHS = 10


class OutputConflictError(CaesuraError):
    """The files at `paths` may be replaced only with the user's approval. Nothing was written."""

    def __init__(self, paths: Sequence[Path]) -> None:
        super().__init__(paths)
        self.paths = paths

    def format_paths(self, separator: str) -> str:
        names = [str(path) for path in self.paths[:_MAX_LISTED_PATHS]]
        if omitted_count := len(self.paths) - len(names):
            names.append(f"and {omitted_count:,} more")
        return separator.join(names)

    @override
    def __str__(self) -> str:
        cause = (
            "the file exists and is not an unmodified earlier version of this output"
            if len(self.paths) == 1
            else "the files exist and are not unmodified earlier versions of this output"
        )
        return f"{self.format_paths(', ')}: {cause}."


@dataclass(frozen=True, slots=True)
class Approval:
    """The files that may be replaced. A file's approval expires when its signature changes."""

    signatures: Mapping[Path, str] = field(default_factory=dict)
    all_files: bool = False

    @classmethod
    def for_paths(cls, paths: Iterable[Path]) -> Approval:
        with convert_system_errors():
            return cls({_normalise_path(path): get_file_signature(path) for path in paths})

    def __or__(self, other: Approval) -> Approval:
        return Approval({**self.signatures, **other.signatures}, self.all_files or other.all_files)

    def covers_file(self, path: Path) -> bool:
        return self.all_files or self.signatures.get(path) == get_file_signature(path)


NO_APPROVAL = Approval()
_approval = ContextVar("approval", default=NO_APPROVAL)
_transaction: ContextVar[OutputTransaction | None] = ContextVar("transaction", default=None)


@contextmanager
def approve_replacement(approval: Approval) -> Iterator[None]:
    """Add `approval` for the transactions that start and end inside the block."""
    with _approval.set(_approval.get() | approval):
        yield


def call_with_approval[R](approval: Approval, function: Callable[..., R], *args: object) -> R:
    """Call `function(*args)` under `approval`. A partial of this can be sent to a worker."""
    with approve_replacement(approval):
        return function(*args)


@contextmanager
def output_transaction(identity: str = "", paths: Iterable[Path] = ()) -> Iterator[OutputTransaction]:
    """Publish every `write_output` of the block at its end, or none if it raises.

    `identity` says what is written from which data; if it is empty, no existing file counts as an
    earlier version. `paths` are checked at once, so that a conflict precedes the slow work.
    """
    transaction = OutputTransaction(identity)
    transaction.check_destinations(paths)
    try:
        with _transaction.set(transaction):
            yield transaction
        transaction.commit()
    finally:
        transaction.remove_drafts()


@contextmanager
def write_output(path: Path, identity: str = "") -> Iterator[Path]:
    """Yield a draft path to write and verify, which becomes `path` at the commit.

    Inside `output_transaction`, the file joins that transaction and has its identity.
    A `path` in a scratch directory is no output, and is written directly.
    """
    with add_path_to_errors(path):
        if is_temporary_path(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield path
        elif transaction := _transaction.get():
            yield transaction.add_file(path)
        else:
            with output_transaction(identity, [path]) as transaction:
                yield transaction.add_file(path)


def recover_outputs() -> None:
    """Roll back the transactions whose process and watchdog were both killed."""
    for suffix in (PENDING_SUFFIX, COMMITTED_SUFFIX):
        with suppress(OSError):  # The state directory is not readable.
            for journal_path in find_orphaned_paths(get_state_directory(), suffix):
                with suppress(OSError):  # The journal is kept for the next start.
                    recover_journal(journal_path)


class OutputTransaction:
    def __init__(self, identity: str) -> None:
        self._identity = identity
        self._drafts: dict[Path, Path | None] = {}  # By destination. None removes the file.
        self._requested_paths: list[Path] = []  # Not normalised, for messages.
        # A root is a file in an existing directory, or the topmost directory that is missing.
        self._root_drafts: dict[Path, Path] = {}
        self._directories: set[Path] = set()

    def add_file(self, path: Path) -> Path:
        """Return the draft path for `path`, on the same file system."""
        with add_path_to_errors(path):
            reject_reserved_name(path)
            destination = _normalise_path(path)
            directory = find_existing_directory(destination.parent)
        if destination in self._drafts:
            raise InputError("two files of this output have the same path", None, str(path))
        if directory not in self._directories:
            self._directories.add(directory)
            remove_orphaned_files(directory)
        root_name, *parts = destination.relative_to(directory).parts
        root_draft = self._root_drafts.setdefault(directory / root_name, make_temporary_path(directory))
        self._drafts[destination] = draft = root_draft.joinpath(*parts)
        self._requested_paths.append(path)
        draft.parent.mkdir(parents=True, exist_ok=True)
        return draft

    def remove_obsolete_file(self, path: Path) -> None:
        """Remove `path` at the commit, unless it has been added. The replacement rule applies."""
        destination = _normalise_path(path)
        if destination not in self._drafts and path.exists():
            self._drafts[destination] = None
            self._requested_paths.append(path)
            self._directories.add(destination.parent)

    def check_destinations(self, paths: Iterable[Path]) -> None:
        recover_outputs()
        if conflicts := [path for path in paths if self._needs_approval(path)]:
            raise OutputConflictError(conflicts)

    def commit(self) -> None:
        drafts = {path: draft for path, draft in self._drafts.items() if draft}
        for destination, draft in drafts.items():
            with add_path_to_errors(destination), draft.open("rb+") as file:
                os.fsync(file.fileno())
        self.check_destinations(self._requested_paths)
        for destination, draft in drafts.items():
            with suppress(OSError):  # It is new, or the file system has no permissions.
                shutil.copymode(destination, draft)
            if self._identity:
                record_version(destination, self._identity, draft)
        if len(self._root_drafts) == 1 and len(drafts) == len(self._drafts):
            ((root, root_draft),) = self._root_drafts.items()
            with add_path_to_errors(root):
                root_draft.replace(root)
        elif self._drafts:
            self._commit_with_journal()

    def remove_drafts(self) -> None:
        for root_draft in self._root_drafts.values():
            with suppress(OSError):
                remove_path(root_draft)

    def _needs_approval(self, path: Path) -> bool:
        """Raise InputError for a `path` that no approval can make replaceable."""
        with add_path_to_errors(path):
            reject_reserved_name(path)
            reject_live_database(path)  # First: opening a store would release its POSIX locks.
            try:
                status = path.stat()
            except FileNotFoundError:
                return False
            if not stat.S_ISREG(status.st_mode):
                kind = "a directory" if stat.S_ISDIR(status.st_mode) else "not a regular file"
                raise InputError(f"this is {kind}, so nothing was written")
            if not status.st_mode & 0o222:
                raise InputError("the file is read-only, so nothing was written")
            destination = _normalise_path(path)
            return not (
                status.st_size == 0
                or _approval.get().covers_file(destination)
                or is_earlier_version(destination, self._identity)
            )

    def _commit_with_journal(self) -> None:
        renames = [
            Rename(
                str(path),
                str(draft or ""),
                get_file_signature(draft) if draft else "",
                str(make_temporary_path(path.parent, ".old")) if os.path.lexists(path) else "",
            )
            for path, draft in self._drafts.items()
        ]
        parents = {*path.parents for path in self._drafts}
        journal = Journal(
            renames,
            sorted(map(str, self._directories)),
            [str(parent) for parent in sorted(parents) if not parent.exists()],
            [*map(str, self._root_drafts.values()), *(r.backup for r in renames if r.backup)],
        )
        journal_directory = get_state_directory()
        with suppress(OSError):
            journal_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.access(journal_directory, os.W_OK):  # Then only the watchdog can recover.
            journal_directory = min(self._directories)
        try:
            apply_journal(journal, make_temporary_path(journal_directory, PENDING_SUFFIX))
        except OSError as error:
            outcome = (
                "some files were replaced, and the next start restores them"
                if isinstance(error, RollbackError)
                else "no file was changed"
            )
            cause = f"{describe_system_error(error)}; {outcome}"
            raise InputError(cause, None, str(error.filename or "")) from error


def _normalise_path(path: Path) -> Path:
    """Resolve the parent only, since a symbolic link at `path` is replaced and not followed."""
    return path.parent.resolve() / path.name
