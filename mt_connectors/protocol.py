"""The engine interface. Calls block, so the application runs them in a worker process."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol, override

from tm.errors import CaesuraError
from tm.records.engine import Formality
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText


@dataclass(frozen=True, slots=True)
class TermHint:
    """A term found in the source. For a do-not-translate term, the target is the source."""

    source: str  # As it appears in the segment.
    target: str


@dataclass(frozen=True, slots=True)
class Example:
    """A fuzzy match from the memory, or a confirmed segment, as plain text."""

    source: str
    target: str
    is_from_project: bool = field(default=False, compare=False)  # It was translated in the project that sends it.


@dataclass(frozen=True, slots=True)
class Request:
    """A segment to translate. An engine uses those optional fields that it supports."""

    source: TaggedText
    terms: tuple[TermHint, ...] = ()
    example: Example | None = None
    before: str = ""  # The neighbouring source segments.
    after: str = ""
    unguided: bool = False  # A cached output that used an example must not be reused for it.
    neighbours: tuple[Example, ...] = ()  # Confirmed segments near it, in document order.
    instructions: str = ""  # The project's, written by the user.
    formality: Formality = Formality.DEFAULT


@dataclass(frozen=True, slots=True)
class Output:
    target: TaggedText  # With exactly the source's codes, well nested.
    used_example: bool = False
    doubtful: tuple[tuple[int, int], ...] = ()  # Spans of low confidence, if asked for.
    ignored_terms: bool = False  # The service refused the request's terms this time, and translated without them.


@dataclass(frozen=True, slots=True)
class Continuation:
    """A few words that a local model would write after a target prefix. The last may be unfinished."""

    text: str
    log_probability: float


class Failure(Enum):
    KEY = auto()
    QUOTA = auto()
    LANGUAGE = auto()
    CONNECTION = auto()
    MODEL = auto()  # Missing or damaged.
    REPLY = auto()  # Any other rejected request, or an unusable response.


class EngineError(CaesuraError):
    """An engine failure. Its message never contains an API key."""

    def __init__(self, failure: Failure, message: str) -> None:
        super().__init__(failure, message)
        self.failure, self.message = failure, message

    @override
    def __str__(self) -> str:
        return self.message


class Engine(Protocol):
    def translate(self, requests: Sequence[Request], languages: LanguagePair) -> list[Output | None]:
        """Return one output per request, or None where the engine has no translation."""

    def close(self) -> None: ...
