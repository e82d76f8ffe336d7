"""Translations with which a file is valid, but a formula in it may compute another result."""

from collections.abc import Mapping

from app.formats.base import TagError


class ChangedResultsError(TagError):
    """`data` is the written file, which an export keeps only if the user accepts the `failures`."""

    data = b""

    @staticmethod
    def from_file(failures: Mapping[str, str], data: bytes) -> ChangedResultsError:
        error = ChangedResultsError(f"{len(failures)} targets may change the result of a formula")
        error.failures, error.data = tuple(failures.items()), data
        return error
