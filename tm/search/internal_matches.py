"""Matching each text of a document against those before it, without comparing every pair."""

from collections.abc import Sequence

from tm.search.chunk import Chunk
from tm.search.chunk_builder import ChunkBuilder
from tm.search.hashes import Lexicon
from tm.search.scan import RecentSketches
from tm.search.score import TextProfile, compare_profiles
from tm.text.tagged import TaggedText

_SCAN_LIMIT = 64  # Recent texts are scanned; older ones are in chunks, merged at equal size.


class InternalMatcher:
    def __init__(self, language: str) -> None:
        self._language = language
        self._lexicon = Lexicon(language)
        self._texts: list[TaggedText] = []
        self._recent = RecentSketches(self._lexicon)
        self._chunks: list[Chunk] = []  # The smallest and latest first.

    def add(self, text: TaggedText) -> None:
        self._recent.add(text.plain, len(self._texts), 0)
        self._texts.append(text)
        end = len(self._texts)
        if end % _SCAN_LIMIT == 0:
            size = _SCAN_LIMIT
            while end % (2 * size) == 0:
                size *= 2
                del self._chunks[0]
            self._chunks.insert(0, self._build_chunk(range(end - size, end)))
            self._recent = RecentSketches(self._lexicon)

    def find_highest_threshold(self, text: TaggedText, thresholds: Sequence[int]) -> int:
        """Return the highest of the ascending `thresholds` that an earlier text reaches, or 0.

        Each match raises the minimum for the larger chunks, so near-duplicates stay fast.
        """
        sketch, highest = self._lexicon.sketch_text(text.plain), 0
        query: TextProfile | None = None
        parts: list[RecentSketches | Chunk] = [self._recent, *self._chunks]
        for part in parts:
            if not thresholds:
                break
            for bound, _, index in sorted(part.find_score_bounds(sketch, thresholds[0]), reverse=True):
                if not thresholds or bound < thresholds[0]:
                    break
                query = query or TextProfile.from_text(text, self._language)
                score = compare_profiles(query, TextProfile.from_text(self._texts[index], self._language)).value
                while thresholds and score >= thresholds[0]:
                    highest, thresholds = thresholds[0], thresholds[1:]
        return highest

    def _build_chunk(self, indexes: range) -> Chunk:
        builder = ChunkBuilder(self._language)
        try:
            builder.add([self._texts[index].plain for index in indexes], indexes, indexes)
            return Chunk(dict(builder.build_arrays()).__getitem__)
        finally:
            builder.close()
