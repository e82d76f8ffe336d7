"""A bitext as a list of links that hold their own sentences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from app.alignment.sentence_links import MIN_CONFIDENCE, Link, Sentence
from tm.records.bitext import format_pair_name
from tm.text.languages import LanguagePair

SOURCE, TARGET = 0, 1  # Indexes into `BitextLink.sides`.

type Cell = tuple[Sentence, ...]


class LinkState(StrEnum):
    AUTOMATIC = "automatic"
    STALE = "stale"  # The remainder of a link that a correction took sentences from. It awaits realignment.
    REVIEWED = "reviewed"
    DELETED = "deleted"  # Gives no unit, but remains as its neighbours' context.


class LinkSelection(StrEnum):
    """Which links give units. Each member includes the links of those before it."""

    REVIEWED = "reviewed"
    CONFIDENT = "confident"
    ALL = "all"


@dataclass(frozen=True)
class BitextLink:
    sides: tuple[Cell, Cell]
    confidence: float = 0.0  # The aligner's. It is 0 for a link that the user made.
    state: LinkState = LinkState.STALE

    @property
    def is_pinned(self) -> bool:
        """Whether the user has decided on the link, so that realignment must keep it."""
        return self.state in (LinkState.REVIEWED, LinkState.DELETED)

    @property
    def is_uncertain(self) -> bool:
        return self.confidence < MIN_CONFIDENCE and not self.is_pinned

    @cached_property
    def is_copy(self) -> bool:
        """Whether the target repeats the source, as an untranslated passage does."""
        source, target = (" ".join(sentence.text.plain for sentence in cell).split() for cell in self.sides)
        return source == target


@dataclass(frozen=True, slots=True)
class Bitext:
    source_name: str
    target_name: str
    languages: LanguagePair
    links: Sequence[BitextLink]
    comparable: bool = False

    @property
    def name(self) -> str:
        return format_pair_name(self.source_name, self.target_name)


@dataclass(frozen=True, slots=True)
class Splice:
    """The replacement of the links `removed`, which begin at index `start`, by `inserted`."""

    start: int
    removed: tuple[BitextLink, ...]
    inserted: tuple[BitextLink, ...]

    @property
    def stop(self) -> int:
        return self.start + len(self.removed)

    def invert(self) -> Splice:
        return Splice(self.start, self.inserted, self.removed)


def resolve_links(source: Sequence[Sentence], target: Sequence[Sentence], links: Iterable[Link]) -> list[BitextLink]:
    """Return the aligner's `links` with sentences in place of indices."""
    return [
        BitextLink(
            (tuple(source[i] for i in link.source_indices), tuple(target[i] for i in link.target_indices)),
            link.confidence,
            LinkState.AUTOMATIC,
        )
        for link in links
    ]


def list_sentences(links: Iterable[BitextLink], side: int) -> list[Sentence]:
    return [*link.sides[side] for link in links]
