"""The base class of connectors: batching of requests and validation of replies."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import regex

from mt_connectors.protocol import EngineError, Failure, Output, Request
from mt_connectors.services.batching import BatchLimits, iter_batches, sort_into_groups
from mt_connectors.services.config import ServiceConfig
from mt_connectors.services.spacing import restore_spacing, separate_words, split_outer_whitespace
from mt_connectors.tags import Align, repair_tags
from tm.exchange.xml import FORBIDDEN_CHARACTERS
from tm.text.languages import LanguagePair
from tm.text.tagged import Code, CodeKind, Part, TaggedText

_VISIBLE = regex.compile(r"[^\s\p{C}]")


@dataclass(frozen=True, slots=True)
class Draft:
    """A raw translation. Missing codes are placed by `align`, or else proportionally."""

    target: TaggedText
    align: Align | None = None
    used_example: bool = False
    ignored_terms: bool = False


class TooLargeError(Exception):
    """The server rejected a request as too large."""


class Connector(ABC):
    """An engine whose subclasses implement `send`."""

    most_texts = 1
    most_size = 100_000  # In the unit of `size`.
    fragile = ""  # The engine would drop it, so it is sent as codes.
    sees_codes = True
    keeps_spaces = False  # Whether its spacing beside codes is reliable.

    def __init__(self, config: ServiceConfig) -> None:
        self.config = config
        self.limits = BatchLimits(
            self.most_texts, self.most_size, lambda request: self.size(self._prepare_source(request.source))
        )
        self.warnings: list[str] = []  # Messages about degraded or missing outputs. The caller removes them.
        # Kept when a later batch of the same call fails, so that a retry is not billed twice.
        self._completed_outputs: dict[tuple[Request, LanguagePair], Output | None] = {}

    @abstractmethod
    def send(self, requests: Sequence[Request], languages: LanguagePair) -> Sequence[Draft | None]:
        """Translate one batch. Each source has text, and no white space at its ends."""

    @abstractmethod
    def close(self) -> None: ...

    def prepare_languages(self, languages: LanguagePair) -> None:  # noqa: B027 (an optional hook)
        """Called before the batches of a `translate` call, if it has any."""

    def size(self, source: TaggedText) -> int:
        return len(source)

    def translate(self, requests: Sequence[Request], languages: LanguagePair) -> list[Output | None]:
        pending = deque(
            request
            for request in sort_into_groups(self, dict.fromkeys(requests))
            if _VISIBLE.search(request.source.plain) and (request, languages) not in self._completed_outputs
        )
        if pending and not (languages.source and languages.target):
            raise EngineError(Failure.LANGUAGE, f"{self.config.name} must be told both languages.")
        if pending:
            self.prepare_languages(languages)
        while pending:
            batch = next(iter_batches(self, pending))
            try:
                outputs = self._translate_batch(batch, languages)
            except TooLargeError:
                if len(batch) > 1:
                    half_size = sum(map(self.limits.measure, batch)) // 2
                    self.limits = replace(self.limits, max_size=half_size)
                    continue
                outputs = [None]
            for output in outputs:
                self._completed_outputs[pending.popleft(), languages] = output
        completed_outputs, self._completed_outputs = self._completed_outputs, {}
        return [completed_outputs.get((request, languages)) for request in requests]

    def _translate_batch(self, batch: list[Request], languages: LanguagePair) -> list[Output | None]:
        prepared_requests = [replace(request, source=self._prepare_source(request.source)) for request in batch]
        drafts = self.send(prepared_requests, languages)
        return [
            self._build_output(request.source, prepared_request.source, draft) if draft else None
            for request, prepared_request, draft in zip(batch, prepared_requests, drafts, strict=True)
        ]

    def _prepare_source(self, source: TaggedText) -> TaggedText:
        protected_source = self._protect_characters(source)
        return protected_source if self.sees_codes else separate_words(protected_source)

    def _protect_characters(self, source: TaggedText) -> TaggedText:
        """Trim `source`, and replace the characters that the engine would drop with codes."""
        core = split_outer_whitespace(source)[1]
        if not FORBIDDEN_CHARACTERS.search(core.plain) and not any(c in core.plain for c in self.fragile):
            return core
        ids = iter(range(_get_max_code_id(source) + 1, _get_max_code_id(source) + 1 + len(core)))
        return TaggedText.from_parts(
            Code(CodeKind.STANDALONE, next(ids), data=item)
            if isinstance(item, str) and (item in self.fragile or FORBIDDEN_CHARACTERS.match(item))
            else item
            for item in core
        )

    def _build_output(self, source: TaggedText, sent_source: TaggedText, draft: Draft) -> Output | None:
        if not _VISIBLE.search(draft.target.plain):
            return None
        target = repair_tags(
            sent_source, TaggedText.from_parts(_replace_forbidden_characters(draft.target.parts)), draft.align
        )
        target = restore_spacing(self._protect_characters(source), split_outer_whitespace(target)[1], self.keeps_spaces)
        before, _, after = split_outer_whitespace(source)
        max_id = _get_max_code_id(source)
        parts = (p.data if isinstance(p, Code) and p.id > max_id else p for p in target.parts)
        return Output(TaggedText.of(before, *parts, after), draft.used_example, ignored_terms=draft.ignored_terms)


def _get_max_code_id(source: TaggedText) -> int:
    return max((code.id for code in source.codes), default=0)


def _replace_forbidden_characters(parts: Iterable[Part]) -> Iterator[Part]:
    """Replace characters that XML forbids with spaces, since they would make export fail."""
    return (FORBIDDEN_CHARACTERS.sub(" ", part) if isinstance(part, str) else part for part in parts)
