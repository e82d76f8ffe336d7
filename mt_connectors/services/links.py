"""Placing codes by the word alignment of an engine that translates plain text."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

from rapidfuzz.distance import Levenshtein

from mt_connectors.tags import Align, Locate, Span, align_proportionally, clip_span, find_word_spans

# A word or subword span in the plain source, and the target span that translates it.
type AlignmentLink = tuple[Span, Span]

_OUTSIDE_LINK_PENALTY = 0.75  # Below 1, so a span can bridge one word linked elsewhere.


def build_link_aligner(links: Sequence[AlignmentLink]) -> Align:
    def align(source: str, target: str) -> Locate:
        words = find_word_spans(target)
        word_links = sorted(
            (source_span, word_index) for source_span, span in links for word_index in _find_overlaps(words, span)
        )
        source_spans = [source_span for source_span, _ in word_links]
        link_counts = Counter(word_index for _, word_index in word_links)
        fallback = align_proportionally(source, target)

        def locate(span: Span, gaps: Sequence[Span]) -> Span:
            # Find the run of words in which links into `span` most outweigh links outside it.
            inside_counts = Counter(word_links[index][1] for index in _find_overlaps(source_spans, span))
            if not inside_counts:
                return fallback(span, gaps)
            best_score, best_span, total, first = 0.0, span, 0.0, 0
            for word_index in range(min(inside_counts), max(inside_counts) + 1):
                if total <= 0:
                    total, first = 0, word_index
                total += (
                    inside_counts[word_index] / link_counts[word_index]
                    if word_index in inside_counts
                    else -_OUTSIDE_LINK_PENALTY * (word_index in link_counts)
                )
                if total > best_score:
                    best_score, best_span = total, (words[first][0], words[word_index][1])
            return clip_span(best_span, gaps)

        return locate

    return align


def transfer_links(links: Iterable[AlignmentLink], old: str, new: str) -> list[AlignmentLink]:
    """Map `links` into the translation `old` to links into the similar translation `new`."""
    old_words, new_words = find_word_spans(old), find_word_spans(new)
    index_map = dict(_pair_word_indexes([old[a:b] for a, b in old_words], [new[a:b] for a, b in new_words]))
    return [
        (source_span, new_words[index_map[word_index]])
        for source_span, span in links
        for word_index in _find_overlaps(old_words, span)
        if word_index in index_map
    ]


def _pair_word_indexes(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    for opcode in Levenshtein.opcodes(old, new):
        ranges = range(opcode.src_start, opcode.src_end), range(opcode.dest_start, opcode.dest_end)
        yield from zip(*ranges, strict=False)


def _find_overlaps(spans: Sequence[Span], span: Span) -> range:
    """Return the indexes of the sorted `spans` that overlap `span`."""
    first = bisect_right(spans, span[0], key=itemgetter(1))
    return range(first, bisect_left(spans, span[1], key=itemgetter(0)))
