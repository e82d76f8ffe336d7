"""The standard match bands used for quotes."""

from enum import StrEnum


class Band(StrEnum):
    CONTEXT = "context"
    EXACT = "exact"
    FUZZY_95 = "95-99"
    FUZZY_85 = "85-94"
    FUZZY_75 = "75-84"
    FUZZY_50 = "50-74"
    NO_MATCH = "no match"


_MIN_SCORES = dict(zip(Band, (101, 100, 95, 85, 75, 50, 0), strict=True))


def get_band(score: int | None) -> Band:
    return next(band for band, min_score in _MIN_SCORES.items() if (score or 0) >= min_score)
