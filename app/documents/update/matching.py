"""Aligning the texts of two document versions in near-linear time.

Throughout, `i` is an index into the old version and `j` an index into the new one.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz, process

_SEARCH_RADIUS = 25  # How many new segments on either side may be an old one's successor.
_MIN_SIMILARITY = 55  # In percent, between a segment and its successor.
_MIN_PARTIAL_SIMILARITY = 90  # Between the shorter text and a substring of the longer.
_MAX_COMPARED_CHARS = 500  # Comparison time is quadratic in the length.


@dataclass(frozen=True, slots=True)
class VersionAlignment:
    new_to_old: dict[int, int]  # Maps new indexes to old indexes.
    has_stable_keys: bool  # Keys identify passages across versions and are not positional.


def align_versions(
    old: Sequence[Hashable], new: Sequence[Hashable], old_keys: Sequence[str], new_keys: Sequence[str]
) -> VersionAlignment:
    """Pair equal texts. Duplicates are resolved by key and neighbours, after Heckel (1978)."""
    old_indexes: dict[Hashable, list[int]] = {}
    for index, text in enumerate(old):
        old_indexes.setdefault(text, []).append(index)
    counts = Counter(new)
    new_to_old = {
        index: old_indexes[text][0]
        for index, text in enumerate(new)
        if counts[text] == 1 and len(old_indexes.get(text, ())) == 1
    }
    key_matches = [old_keys[i] == new_keys[j] for j, i in new_to_old.items() if i != j]
    has_stable_keys = 2 * sum(key_matches) >= len(key_matches)
    used = set(new_to_old.values())

    def try_pair(j: int, i: int) -> None:
        if j not in new_to_old and i not in used and 0 <= i < len(old) and old[i] == new[j]:
            new_to_old[j] = i
            used.add(i)

    if has_stable_keys:
        by_key = {key: index for index, key in enumerate(old_keys)}
        for j, key in enumerate(new_keys):
            try_pair(j, by_key.get(key, -1))
    # The preceding text, such as a heading, takes priority over the following text.
    ends = {-1: -1, len(new): len(old)}
    for step, order in ((1, range(len(new))), (-1, range(len(new) - 1, -1, -1))):
        for j in order:
            if (neighbour := new_to_old.get(j - step, ends.get(j - step))) is not None:
                try_pair(j, neighbour + step)
    free = {text: [i for i in indexes if i not in used] for text, indexes in old_indexes.items()}
    last = -1
    for j, text in enumerate(new):
        if j not in new_to_old and free.get(text):
            new_to_old[j] = pop_next_index(free[text], last)
        last = new_to_old.get(j, last)
    return VersionAlignment(new_to_old, has_stable_keys)


def pop_next_index(free: list[int], last: int) -> int:
    """Pop the first index >= `last` from the sorted list `free`, or else its last index."""
    return free.pop(min(bisect_left(free, last), len(free) - 1))


def find_successors(
    old: Sequence[str], new: Sequence[str], expected: Sequence[int], known_pairs: dict[int, int]
) -> dict[int, list[int]]:
    """Map each changed old index to its successors' new indexes, most similar first.

    Each old text is searched near its `expected` new index. `known_pairs` are kept as given.
    """
    new = [text[:_MAX_COMPARED_CHARS] for text in new]
    old = [text[:_MAX_COMPARED_CHARS] for text in old]
    candidates = list(_iter_candidates(old, new, expected))
    successors = {i: [j] for i, j in known_pairs.items()}
    used = set(known_pairs.values())
    for similarity, _, i, j in sorted(candidates, key=lambda c: (-c[0], c[1])):
        if similarity >= _MIN_SIMILARITY and i not in successors and j not in used:
            successors[i] = [j]
            used.add(j)
    # Detect sentences that the author merged or split.
    for _, _, i, j in candidates:
        is_free = i not in successors or j not in used
        is_long = min(len(old[i]), len(new[j])) > 10
        if is_free and is_long and fuzz.partial_ratio(old[i], new[j], score_cutoff=_MIN_PARTIAL_SIMILARITY):
            successors.setdefault(i, []).append(j)
            used.add(j)
    return successors


def _iter_candidates(
    old: Sequence[str], new: Sequence[str], expected: Sequence[int]
) -> Iterator[tuple[float, int, int, int]]:
    """Yield (similarity, distance, old index, new index) for each old text's top three."""
    centre = 0
    for i, text in enumerate(old):
        # In a long run of changed texts, centre the search on the last match.
        if not i or expected[i] != expected[i - 1]:
            centre = expected[i]
        start = max(centre - _SEARCH_RADIUS, 0)
        matches = process.extract(text, new[start : centre + _SEARCH_RADIUS], scorer=fuzz.ratio, limit=None)
        ranked = sorted(
            (-similarity, abs(start + offset - centre), start + offset) for _, similarity, offset in matches
        )
        yield from ((-similarity, distance, i, j) for similarity, distance, j in ranked[:3])
        if ranked and -ranked[0][0] >= _MIN_SIMILARITY:
            centre = ranked[0][2] + 1
