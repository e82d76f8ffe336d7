"""The translation of the searched words in concordance hits."""

from collections.abc import Sequence
from dataclasses import replace

from app.alignment.aligner import MemoryAligner
from app.alignment.pairs import AlignedPair, Span
from tm.records.memory import ConcordanceHit


def highlight_translations(aligner: MemoryAligner, hits: Sequence[ConcordanceHit]) -> list[ConcordanceHit]:
    """Return `hits` with spans also on the side that was not searched: the words linked to those found."""
    pairs = aligner.align_pairs([(hit.source, hit.target) for hit in hits])
    return [
        replace(hit, target_spans=_project_spans(pair, hit.source_spans))
        if hit.source_spans
        else replace(hit, source_spans=_project_spans(pair.reverse(), hit.target_spans))
        for hit, pair in zip(hits, pairs, strict=True)
    ]


def _project_spans(pair: AlignedPair, spans: Sequence[Span]) -> tuple[Span, ...]:
    """Return the sorted, disjoint target spans that are linked to the source `spans`."""
    merged: list[Span] = []
    for start, end in sorted(span for source_span in spans for span in pair.project_offsets(*source_span)):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)
