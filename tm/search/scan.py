"""Matching by linear scan, for texts that are few or change often."""

from tm.search.chunk import ScoreBound, compute_score_bound, find_similar
from tm.search.hashes import Lexicon, Sketch


class RecentSketches:
    """Has the search interface of `Chunk`, but compares the query with every text."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._stems: list[bytes] = []
        self._entries: list[tuple[bytes, int, int, int, int]] = []

    def add(self, text: str, unit_id: int, time: int) -> None:
        sketch = self._lexicon.sketch_text(text)
        self._stems.append(sketch.stems)
        self._entries.append((sketch.words, sketch.marks, sketch.numbers, time, unit_id))

    def find_score_bounds(self, query: Sketch, minimum: int) -> list[ScoreBound]:
        bounds = []
        for _, stem_distance, index in find_similar(query, self._stems, minimum) if self._stems else ():
            words, marks, numbers, time, unit_id = self._entries[index]
            bound = compute_score_bound(query, stem_distance, words, marks, numbers)
            if bound >= minimum:
                bounds.append((bound, time, unit_id))
        return bounds
