"""The result types of checks."""

from enum import StrEnum
from typing import NamedTuple

from tm.records.segment import Side

SPELLING = "spelling"  # The name of the spelling check.


class Severity(StrEnum):
    ERROR = "error"  # The delivered file or program may break.
    WARNING = "warning"


class Violation(NamedTuple):
    """A problem in a segment. If `side` is set, `start` and `end` index its tagged text."""

    message: str
    side: Side | None = None
    start: int = 0
    end: int = 0
    severity: Severity = Severity.WARNING
    subject: str = ""  # The offending word, number or tag. Part of the key for ignoring a finding.


class Finding(NamedTuple):
    """A violation with its segment and check. A named tuple, since a report can hold 100,000."""

    segment_id: int
    check: str
    message: str
    side: Side | None = None
    start: int = 0
    end: int = 0
    severity: Severity = Severity.WARNING
    subject: str = ""
    ignored: bool = False

    @property
    def key(self) -> tuple[int, str, str]:
        """An identity that is stable while the rest of the segment is edited."""
        return self.segment_id, self.check, self.subject
