"""Errors that a reviewer has marked, and how a project is reviewed."""

from dataclasses import dataclass

from tm.records.segment import Side
from tm.records.settings import declare_setting
from tm.text.tagged import TaggedText


@dataclass(frozen=True, slots=True)
class ErrorMark:
    """A marked error, with a snapshot of the texts so that later edits cannot change it."""

    segment_id: int
    source: TaggedText
    target: TaggedText
    side: Side
    start: int
    end: int  # An empty span stands for the whole segment.
    type: str
    severity: str
    comment: str = ""
    reviewer: str = ""
    time: int = 0
    blind: bool = False  # Origins were hidden when it was made.
    id: int = 0

    @property
    def text(self) -> TaggedText:
        return self.source if self.side is Side.SOURCE else self.target

    @property
    def span(self) -> TaggedText:
        return self.text[self.start : self.end]


@dataclass(frozen=True, slots=True)
class ScoredSegment:
    """A segment that counts towards the error score."""

    segment_id: int
    document_id: int
    word_count: int
    reviewed: bool  # Given the status Reviewed in Caesura, not merely in its file.


@dataclass(frozen=True, slots=True)
class ReviewSettings:
    GROUP = "review"

    blind: bool = declare_setting(
        "blind", False, "Hide origins", "Nothing in the window shows where a target came from."
    )
    all_read: bool = declare_setting(
        "all_read",
        False,
        "Count all translated segments",
        "Otherwise the score is over the reviewed, rejected and marked segments.",
    )
