"""A project's word counts by match band, and the weights that price them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from decimal import Decimal
from enum import StrEnum

from app.analysis.pricing import NO_RATES, Rates
from tm.records.memory import Attachment
from tm.records.segment import Origin
from tm.records.settings import declare_setting
from tm.search.bands import Band
from tm.text.languages import LanguagePair


class UnscoredCategory(StrEnum):
    """Analysis categories that do not depend on a match score."""

    REPETITIONS = "repetitions"
    CONFIRMED = "confirmed"
    LOCKED = "locked"


type Category = Band | UnscoredCategory

MAX_WEIGHT = 200


def _declare_weight(key: str, default: int, label: str) -> int:
    return declare_setting(key, default, label, "Per cent of a new word's price.", bounds=(0, MAX_WEIGHT))


@dataclass(frozen=True, slots=True)
class Weights:
    """Percentage of a new word's price per category. The defaults are MateCat's."""

    GROUP = "weights"

    context: int = _declare_weight("context", 0, "Context")
    exact: int = _declare_weight("exact", 30, "Exact")
    repetitions: int = _declare_weight("repetitions", 30, "Repetitions")
    fuzzy_95: int = _declare_weight("fuzzy_95", 60, "95-99")
    fuzzy_85: int = _declare_weight("fuzzy_85", 60, "85-94")
    fuzzy_75: int = _declare_weight("fuzzy_75", 60, "75-84")
    fuzzy_50: int = _declare_weight("fuzzy_50", 100, "50-74")
    no_match: int = _declare_weight("no_match", 100, "No match")
    confirmed: int = _declare_weight("confirmed", 0, "Confirmed")
    locked: int = _declare_weight("locked", 0, "Locked")

    def get_weight(self, category: Category) -> int:
        weight: int = getattr(self, get_weight_name(category))
        return weight


def get_weight_name(category: Category) -> str:
    return category.name.lower()


_BY_WEIGHT_NAME: dict[str, Category] = {get_weight_name(category): category for category in (*Band, *UnscoredCategory)}
CATEGORIES = tuple(_BY_WEIGHT_NAME[field.name] for field in fields(Weights))


@dataclass(frozen=True, slots=True)
class AnalysisOptions:
    internal: bool = False  # An earlier segment of the project counts as a fuzzy match.
    confirmed_apart: bool = False  # Count confirmed segments separately from the bands.
    edit_distance: bool = False  # Classify finished segments by their actual edits instead of their matches.


@dataclass(frozen=True, slots=True)
class SegmentEdit:
    """How much a finished segment was edited."""

    number: int
    document: str
    words: int
    origin: Origin
    distance: float | None  # The relative edit distance from the starting text; None without one.
    category: Category
    is_unrecorded: bool  # It had a starting text, which the log does not hold.


@dataclass(frozen=True, slots=True)
class TextCounts:
    segments: int = 0
    words: int = 0
    characters: int = 0  # Without spaces.

    def __add__(self, other: TextCounts) -> TextCounts:
        return TextCounts(self.segments + other.segments, self.words + other.words, self.characters + other.characters)


NO_COUNTS = TextCounts()


@dataclass(frozen=True, slots=True)
class AnalysisLine:
    category: Category | None  # None for the total line, whose `weight` is also None.
    count: TextCounts
    weight: int | None
    weighted_words: float
    amount: Decimal | None = None  # None without a rate.

    @property
    def name(self) -> str:
        return str(self.category or "total")


@dataclass(frozen=True, slots=True)
class Analysis:
    """Unweighted counts, so that weights can change without repeating the search."""

    project: str
    languages: tuple[LanguagePair, ...]
    attachments: tuple[Attachment, ...]
    options: AnalysisOptions
    documents: Sequence[tuple[str, Mapping[Category, TextCounts]]]
    edits: Sequence[SegmentEdit] = ()  # Only with `options.edit_distance`, as is `unfinished`.
    unfinished: TextCounts = NO_COUNTS

    @property
    def overall(self) -> Mapping[Category, TextCounts]:
        totals: defaultdict[Category, TextCounts] = defaultdict(TextCounts)
        for _, counts in self.documents:
            for category, count in counts.items():
                totals[category] += count
        return totals

    def build_lines(
        self, weights: Weights, counts: Mapping[Category, TextCounts] | None = None, rates: Rates = NO_RATES
    ) -> list[AnalysisLine]:
        """Return a line per category of `counts` (default: the project's), then the total of the lines."""
        counts = self.overall if counts is None else counts
        bands = [(c, counts.get(c, TextCounts()), weights.get_weight(c)) for c in self._iter_categories()]
        total = sum((count for _, count, _ in bands), TextCounts())
        weighted = sum(count.words * weight for _, count, weight in bands)
        lines = [
            AnalysisLine(category, count, weight, count.words * weight / 100, rates.compute_amount(count.words, weight))
            for category, count, weight in bands
        ]
        amounts = [line.amount for line in lines if line.amount is not None]
        return [*lines, AnalysisLine(None, total, None, weighted / 100, sum(amounts, Decimal()) if amounts else None)]

    def _iter_categories(self) -> Iterator[Category]:
        show_confirmed = self.options.confirmed_apart or self.options.edit_distance
        return (c for c in CATEGORIES if show_confirmed or c is not UnscoredCategory.CONFIRMED)
