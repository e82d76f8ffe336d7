"""Rules that rewrite an engine's input or output."""

from dataclasses import dataclass
from enum import StrEnum


class RuleStage(StrEnum):
    BEFORE = "before"
    AFTER = "after"


class MatchPosition(StrEnum):
    """Where a pattern may match. OPENING and CLOSING distinguish quotation marks."""

    ANYWHERE = "anywhere"
    START = "start"
    END = "end"
    OPENING = "opening"
    CLOSING = "closing"


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    pattern: str
    replacement: str
    stage: RuleStage = RuleStage.AFTER
    condition: str = ""  # Text that the source must contain, in any letter case.
    is_regex: bool = False  # Of the pattern and the condition. Otherwise they are whole words.
    match_case: bool = True
    place: MatchPosition = MatchPosition.ANYWHERE
    table: tuple[tuple[str, str], ...] = ()  # Words that a regular expression can look up.
    source_language: str = ""  # Empty for any, as are the next two.
    target_languages: tuple[str, ...] = ()
    engine: str = ""
    enabled: bool = True
    note: str = ""
    id: int = 0


@dataclass(frozen=True, slots=True)
class RuleSet:
    id: int
    name: str
    project_id: int | None = None  # Of a project's own set, which no other project can use.
