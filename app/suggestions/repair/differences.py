"""The differences between a match's source and a segment's source, and the token ranges that a patch may cover."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from rapidfuzz.distance import Indel

from app.alignment.pairs import AlignedPair, Span, split_tokens
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText
from tm.text.tokens import GENERIC, NUMBER, Token, is_generic

_MAX_CONTEXT_TOKENS = 2  # Unchanged tokens on each side of a window.
_MAX_WINDOW_TOKENS = 8


class Window(NamedTuple):
    """Corresponding token ranges of the match's source and the query."""

    old: Span
    new: Span


@dataclass(frozen=True)
class RepairProblem:
    """A `query` and the word-aligned fuzzy match `pair`, whose target is to be patched."""

    query: TaggedText
    pair: AlignedPair
    languages: LanguagePair
    _context_counts: dict[Window, tuple[int, int]] = field(default_factory=dict, init=False, compare=False, repr=False)

    @cached_property
    def query_tokens(self) -> Sequence[Token]:
        return split_tokens(self.query, self.languages.source)

    @cached_property
    def query_text(self) -> str:
        return self.query.mask_codes()

    @cached_property
    def source_text(self) -> str:
        return self.pair.source.mask_codes()

    @cached_property
    def target_text(self) -> str:
        return self.pair.target.mask_codes()

    @cached_property
    def differences(self) -> list[Window]:
        """The maximal ranges in which the two sources differ, in order."""
        differences, old_end, new_end = [], 0, 0
        for block in Indel.opcodes(*self._build_keys()).as_matching_blocks():
            if (block.a, block.b) != (old_end, new_end):
                differences.append(Window((old_end, block.a), (new_end, block.b)))
            old_end, new_end = block.a + block.size, block.b + block.size
        return differences

    @cached_property
    def changed_old(self) -> frozenset[int]:
        return frozenset({*range(*difference.old) for difference in self.differences})

    @cached_property
    def changed_new(self) -> frozenset[int]:
        return frozenset({*range(*difference.new) for difference in self.differences})

    def get_linked_indexes(self, source_indexes: range | frozenset[int]) -> list[int]:
        """Return the sorted indexes of the target tokens linked to `source_indexes`."""
        return sorted({second for first, second in self.pair.links if first in source_indexes})

    def iter_windows(self) -> Iterator[Window]:
        """Yield each window that holds a changed token, with up to `_MAX_CONTEXT_TOKENS` on each side."""
        for (old_start, new_start), (old_end, new_end) in combinations(sorted(self._iter_boundaries()), 2):
            lengths = old_end - old_start, new_end - new_start
            if min(lengths) < 0 or max(lengths) > _MAX_WINDOW_TOKENS:
                continue
            window = Window((old_start, old_end), (new_start, new_end))
            left, right = self.count_context(window)
            if left + right < max(lengths) and max(left, right) <= _MAX_CONTEXT_TOKENS:
                yield window

    def count_context(self, window: Window) -> tuple[int, int]:
        """Return the number of unchanged tokens at the start and at the end of `window`."""
        if window in self._context_counts:
            return self._context_counts[window]
        old, new = range(*window.old), range(*window.new)

        def count_unchanged(old_indexes: range, new_indexes: range) -> int:
            pairs = enumerate(zip(old_indexes, new_indexes, strict=False))
            changed = (count for count, (i, j) in pairs if i in self.changed_old or j in self.changed_new)
            return next(changed, min(len(old), len(new)))

        self._context_counts[window] = count_unchanged(old, new), count_unchanged(old[::-1], new[::-1])
        return self._context_counts[window]

    def _iter_boundaries(self) -> set[tuple[int, int]]:
        """Return the pairs of token indexes at which a window may start or end."""
        boundaries = set()
        old_floor = 0
        old_ceilings = [difference.old[0] for difference in self.differences[1:]] + [len(self.pair.source_tokens)]
        for ((old_start, old_end), (new_start, new_end)), ceiling in zip(self.differences, old_ceilings, strict=False):
            shorter = min(old_end - old_start, new_end - new_start)
            before = min(_MAX_CONTEXT_TOKENS, old_start - old_floor)
            after = min(_MAX_CONTEXT_TOKENS, ceiling - old_end)
            boundaries |= {(old_start + step, new_start + step) for step in range(-before, shorter + 1)}
            boundaries |= {(old_end + step, new_end + step) for step in range(-shorter, after + 1)}
            old_floor = old_end
        return boundaries

    def _build_keys(self) -> tuple[list[str], list[str]]:
        """Return the comparison keys of the old and the new source tokens."""
        old_forms = list_forms(self.source_text, self.pair.source_tokens)
        new_forms = list_forms(self.query_text, self.query_tokens)
        target_forms = set(list_forms(self.target_text, self.pair.target_tokens))
        target_values = {normalise_value(form) for form in target_forms}
        # The target copies these words from the source, so their case matters, except for an initial capital.
        copied_words = {form.casefold() for form in old_forms if form in target_forms}

        def get_key(form: str, word: str, is_adapted: bool) -> str:
            if is_generic(form):
                return GENERIC if is_adapted else f"{GENERIC}{form}"
            if form.casefold() in copied_words and not (len(form) > 1 and form.istitle()):
                return form
            return word.replace("_", "") or word

        # `adapt_target` has already replaced the unambiguous numbers and placeholders in the target.
        old_keys = [
            get_key(form, token.word, form not in new_forms and normalise_value(form) not in target_values)
            for form, token in zip(old_forms, self.pair.source_tokens, strict=True)
        ]
        new_keys = [
            get_key(
                form,
                token.word,
                GENERIC in old_keys and form not in old_forms and normalise_value(form) in target_values,
            )
            for form, token in zip(new_forms, self.query_tokens, strict=True)
        ]
        return old_keys, new_keys


def list_forms(text: str, tokens: Sequence[Token]) -> list[str]:
    """Return `tokens` as they are written in `text`."""
    return [text[token.start : token.end] for token in tokens]


def slice_tokens(text: str, tokens: Sequence[Token], span: Span) -> str:
    """Return the part of `text` that the token range `span` covers, without masked codes."""
    start, end = span
    return text[tokens[start].start : tokens[end - 1].end].replace("\ufffc", "") if start < end else ""


def normalise_value(form: str) -> str:
    """Return the digits of a number, whose separators depend on the language, or else `form`."""
    return "".join(str(int(c)) for c in form if c.isdecimal()) if NUMBER.fullmatch(form) else form
