"""Deciding whether a confirmation may change the adapted MT that was prefetched for another segment.

It runs on the GUI thread, so it compares word prefixes instead of stems or alignments.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import regex

from app.editing.segment_cache import SegmentCache
from tm.records.segment import Segment
from tm.records.suggestion import Suggestion
from tm.text.tagged import TaggedText
lazy from tm.text.tokens import UNSPACED

_KEY_LENGTH = 4
_MAX_TRACKED_SEGMENTS = 200


class ConfirmedEdit(NamedTuple):
    """A segment that the translator edited and confirmed."""

    source_keys: frozenset[str]
    rejected_keys: frozenset[str] | None  # Of the MT words that the target lacks; None if no MT output is known.

    def affects_output(self, source: TaggedText, suggestions: Sequence[Suggestion]) -> bool:
        """Return whether `suggestions`, the MT output for `source`, may contain wording that this edit replaced."""
        if self.rejected_keys is not None:
            text = suggestions[0].target.plain.casefold() if suggestions else ""
            if not any(key in text for key in self.rejected_keys):
                return False
        source_text = source.plain.casefold()
        return any(key in source_text for key in self.source_keys)


def describe_edit(segment: Segment, mt_suggestions: Sequence[Suggestion]) -> ConfirmedEdit:
    """`mt_suggestions` are the engines' outputs for the confirmed `segment`, if there were any."""
    rejected_words = {*_find_words(item.target) for item in mt_suggestions} - _find_words(segment.target)
    source_keys, rejected_keys = (
        frozenset(word[:_KEY_LENGTH] for word in words) for words in (_find_words(segment.source), rejected_words)
    )
    return ConfirmedEdit(source_keys, rejected_keys if mt_suggestions else None)


class ConfirmationTracker:
    """Reports each visited segment once per confirmed edit, whichever command confirmed it."""

    def __init__(self, cache: SegmentCache) -> None:
        self._cache = cache
        self._confirmed_targets: dict[int, TaggedText | None] = {}  # By segment id; None while unconfirmed.

    def track_segment(self, segment: Segment) -> None:
        self._confirmed_targets.pop(segment.id, None)
        self._confirmed_targets[segment.id] = segment.target if segment.status.is_confirmed else None
        if len(self._confirmed_targets) > _MAX_TRACKED_SEGMENTS:
            del self._confirmed_targets[next(iter(self._confirmed_targets))]

    def iter_new_edits(self) -> Iterator[Segment]:
        for segment_id, target in self._confirmed_targets.items():
            segment = self._cache[segment_id] if segment_id in self._cache else None
            if segment and segment.status.is_confirmed and segment.edited and segment.target != target:
                self._confirmed_targets[segment_id] = segment.target
                yield segment


@cache
def _compile_long_word_pattern() -> regex.Pattern[str]:
    return regex.compile(rf"{UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})[\p{{L}}\p{{M}}]){{4,}}", UNSPACED.flags)


def _find_words(text: TaggedText) -> set[str]:
    return set(_compile_long_word_pattern().findall(text.plain.casefold()))
