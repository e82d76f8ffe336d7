"""Locating a fuzzy match's patches and unpatched differences in a target that may have been edited."""

from collections.abc import Sequence
from dataclasses import replace

from tm.records.segment import Aid, Segment
from tm.records.suggestion import MarkedSpan, SpanOrigin, Suggestion
from tm.text.edits import diff_words
from tm.text.tagged import TaggedText


def list_marked_spans(segment: Segment, suggestions: Sequence[Suggestion]) -> list[MarkedSpan]:
    """Return the marked spans of the suggestion that filled `segment`, with offsets into its current target.

    A span that the user has changed is omitted. A confirmed segment has none.
    """
    provenance = segment.provenance
    if segment.status.is_confirmed or not segment.target:
        return []
    suggestion = next((s for s in suggestions if s.provenance == provenance), None)
    if suggestion and (segment.edited or suggestion.target == segment.target):
        return _shift_spans(suggestion.marked_spans, suggestion.target, segment.target)
    if provenance.aid is not Aid.REPAIR or segment.edited:
        return []
    # The draft was repaired before the memories changed, so only its difference from the match is known.
    matches = (s.unrepaired for s in suggestions)
    match = next((m for m in matches if m.provenance == replace(provenance, aid=Aid.NONE)), None)
    return [
        MarkedSpan(edit.offset, edit.offset + len(edit.removed), SpanOrigin.EARLIER, removed=edit.inserted.plain)
        for edit in (diff_words(segment.target, match.target) if match else ())
    ]


def find_next_span(spans: Sequence[MarkedSpan], selection_start: int, selection_end: int) -> MarkedSpan | None:
    """Return the first of `spans` after the selection, wrapping around at the end."""
    others = [span for span in spans if (span.start, span.end) != (selection_start, selection_end)]
    return next((span for span in others if span.start >= selection_end), others[0] if others else None)


def _shift_spans(spans: Sequence[MarkedSpan], old: TaggedText, new: TaggedText) -> list[MarkedSpan]:
    if not spans or old == new:
        return list(spans)
    edits = [(e.offset, e.offset + len(e.removed), len(e.inserted) - len(e.removed)) for e in diff_words(old, new)]
    shifted = []
    for span in spans:
        # An empty span stands between words, so an edit next to it resolves it.
        margin = 2 if span.start == span.end else 0
        if not any(start < span.end + margin and span.start - margin < end for start, end, _ in edits):
            shift = sum(growth for _, end, growth in edits if end <= span.start)
            shifted.append(replace(span, start=span.start + shift, end=span.end + shift))
    return shifted
