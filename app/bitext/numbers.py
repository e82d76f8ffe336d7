"""Detecting an alignment of unrelated documents by their numbers. Documents of one layout can align by shape alone."""

import re
import unicodedata
from collections.abc import Sequence

from app.bitext.model import BitextLink, Cell

_DIGITS = re.compile(r"\d+")
_MIN_DISTINCT_NUMBERS = 6  # On each side. Fewer are no evidence.
_MIN_LINKED_SHARE = 0.2  # Low, since a translation may convert units or spell numbers out.


def has_conflicting_numbers(links: Sequence[BitextLink]) -> bool:
    """Return whether both documents have many numbers, of which few occur on both sides of a link."""
    source_numbers, target_numbers, linked_numbers = set[str](), set[str](), set[str]()
    for link in links:
        source, target = map(_find_numbers, link.sides)
        source_numbers |= source
        target_numbers |= target
        linked_numbers |= source & target
    count = min(len(source_numbers), len(target_numbers))
    return count >= _MIN_DISTINCT_NUMBERS and len(linked_numbers) < _MIN_LINKED_SHARE * count


def _find_numbers(cell: Cell) -> set[str]:
    """Return the runs of digits in `cell`, as ASCII digits."""
    runs = (run for sentence in cell for run in _DIGITS.findall(sentence.text.plain))
    return {"".join(str(unicodedata.decimal(digit)) for digit in run) for run in runs}
