"""Cross, and the entropy of each source token's translations (Carl, Schaeffer and Bangalore 2016)."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import chain
from math import log2
from operator import getitem
from typing import NamedTuple

from app.research.words.model import TokenSide, WordSession
from tm.records.word_links import LinkOrigin

type Rendering = tuple[str, str, int]  # The target group, the source group and Cross.

# The features of a rendering: the target group, the source group, Cross, and all three together.
FEATURE_NAMES = ("T", "S", "C", "STC")


class Choice(NamedTuple):
    """One translator's value of a feature, among the values of all translators of the token."""

    frequency: int  # Of this translator's value.
    frequencies: tuple[int, ...]  # Of each distinct value.

    @property
    def probability(self) -> float:
        return self.frequency / sum(self.frequencies)

    @property
    def information(self) -> float:
        return log2(1 / self.probability)


class TokenChoices(NamedTuple):
    features: tuple[Choice, ...]  # In the order of `FEATURE_NAMES`.
    renderings: Sequence[Rendering]  # Of all translators.


_SINGLE_TRANSLATOR_CHOICES = (Choice(1, (1,)),) * len(FEATURE_NAMES)


def compute_entropy(frequencies: Collection[int]) -> float:
    """Return the entropy of `frequencies` in bits."""
    total = sum(frequencies)
    return sum([count / total * log2(total / count) for count in frequencies], 0.0)


def normalise_entropy(frequencies: Collection[int]) -> float:
    """Return the entropy of `frequencies` divided by its maximum, or 0 for fewer than two observations."""
    return compute_entropy(frequencies) / log2(total) if (total := sum(frequencies)) > 1 else 0.0


def compute_cross(side: TokenSide) -> list[int]:
    """Return Cross by token id: the signed distance on the other side from the previous token's links to its own.

    Between groups, the larger of the two distances from end to opposite end counts. An unlinked token has 0.
    """
    values = [0] * len(side.links)
    inherited: dict[int, tuple[int, int, int]] = {}  # Cross, lowest and highest link of a group's first token.
    low = high = 0
    for token_id, linked_ids in enumerate(side.links):
        if not linked_ids:
            continue
        if token_id not in inherited:
            forward, backward = linked_ids[-1] - low, linked_ids[0] - high
            entry = forward if abs(forward) >= abs(backward) else backward, linked_ids[0], linked_ids[-1]
            for linked_id in linked_ids:
                for member_id in side.other.links[linked_id]:
                    inherited[member_id] = entry
        values[token_id], low, high = inherited[token_id]
    return values


def list_choices(sessions: Sequence[WordSession]) -> list[dict[int, TokenChoices]]:
    """Return each session's choices by source token id.

    `sessions` translate one text. Masked text and untranslated segments do not count.
    """
    is_same_text = len({"".join([token.text for token in words.source.tokens]) for words in sessions}) == 1
    session_rows = [list(_iter_renderings(words, is_same_text)) for words in sessions]
    renderings: dict[Hashable, list[Rendering]] = {}
    for _, key, rendering in chain.from_iterable(session_rows):
        renderings.setdefault(key, []).append(rendering)
    choices = {key: _compare_renderings(group) for key, group in renderings.items()}
    return [{token_id: choices[key][rendering] for token_id, key, rendering in rows} for rows in session_rows]


def _compare_renderings(renderings: Sequence[Rendering]) -> dict[Rendering, TokenChoices]:
    """Return the choices of each of one token's `renderings`."""
    if len(renderings) == 1:
        return {renderings[0]: TokenChoices(_SINGLE_TRANSLATOR_CHOICES, renderings)}
    counters = [Counter[Hashable](values) for values in (*zip(*renderings, strict=True), renderings)]
    frequencies = [tuple(counts.values()) for counts in counters]
    choices = {}
    for rendering in dict.fromkeys(renderings):
        value_frequencies = map(getitem, counters, (*rendering, rendering), strict=True)
        choices[rendering] = TokenChoices(tuple(map(Choice, value_frequencies, frequencies, strict=True)), renderings)
    return choices


def _iter_renderings(words: WordSession, is_same_text: bool) -> Iterator[tuple[int, Hashable, Rendering]]:
    """Yield the id, the key and the rendering of each source token that counts.

    A key identifies the token in other sessions too. Imported logs split one text differently, so it is normally a
    position in the whole text. If the texts differ, as when a study shuffles its segments, it is a position in a
    segment.
    """
    if words.session.masked:
        return
    source, cross, position, occurrences = words.source, compute_cross(words.source), 0, Counter[str]()
    for segment in words.segments:
        texts = [token.text for token in source.tokens[segment.source_ids.start - 1 : segment.source_ids.stop - 1]]
        source_text, segment_key = "".join(texts), None
        if not is_same_text:
            occurrences[source_text] += 1
            position, segment_key = 0, (source_text, occurrences[source_text])
        if segment.links.origin is LinkOrigin.NONE:
            position += len(source_text)
            continue
        for token_id, text in zip(segment.source_ids, texts, strict=True):
            target_group = _fold_group(words.target, source.links[token_id])
            source_group = _fold_group(source, source.get_group(token_id))
            yield token_id, (segment_key, position, text), (target_group, source_group, cross[token_id])
            position += len(text)


def _fold_group(side: TokenSide, ids: Sequence[int]) -> str:
    """As in the published tables, case and the choice of straight quotes make no other translation."""
    return side.join_tokens(ids, "_").lower().replace('"', "'")
