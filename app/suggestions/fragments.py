"""Fragment matches: the memories' translations of parts of a segment that has no good match."""

from collections import Counter
from collections.abc import Sequence

from app.alignment.aligner import MemoryAligner
from app.alignment.pairs import split_tokens
from tm.records.suggestion import Fragment
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText
from tm.text.tokens import UNSPACED, Token, fold_text, is_generic

MAX_FRAGMENTS = 9

_MAX_QUERY_TOKENS = 200  # Later tokens are not searched.
_MAX_FRAGMENT_TOKENS = 8
_MAX_OCCURRENCES = 20  # Units read for one fragment.
_MAX_FUNCTION_WORD_LENGTH = 3
_MAX_LENGTH_RATIO = 2.5  # Between a fragment and its translation, in tokens. Beyond it, the alignment is unreliable.


def find_fragments(source: TaggedText, languages: LanguagePair, aligner: MemoryAligner) -> tuple[Fragment, ...]:
    """Return non-overlapping fragments of `source` in text order. Longer ones take precedence."""
    tokens = split_tokens(source, languages.source)[:_MAX_QUERY_TOKENS]
    spans = []
    for start in range(len(tokens)):
        for end in range(start + 1, min(start + _MAX_FRAGMENT_TOKENS, len(tokens)) + 1):
            if not (_is_word(tokens[end - 1]) and aligner.count_phrase([t.word for t in tokens[start:end]])):
                break
            if end - start > 1 and _can_end_fragment(tokens[end - 1]):
                spans.append((start, end))
    fragments: dict[int, Fragment] = {}
    covered: set[int] = set()
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        is_free = len(fragments) < MAX_FRAGMENTS and covered.isdisjoint(range(start, end))
        if is_free and (fragment := _translate_fragment(source, tokens[start:end], languages, aligner)):
            fragments[start] = fragment
            covered.update(range(start, end))
    return tuple(dict.fromkeys(fragments[start] for start in sorted(fragments)))


def _is_word(token: Token) -> bool:
    return not is_generic(token.word) and any(map(str.isalpha, token.word))


def _can_end_fragment(token: Token) -> bool:
    """A short last word is usually an article or preposition, whose translation depends on what follows."""
    return len(token.word) > _MAX_FUNCTION_WORD_LENGTH or UNSPACED.match(token.word) is not None


def _translate_fragment(
    source: TaggedText, tokens: Sequence[Token], languages: LanguagePair, aligner: MemoryAligner
) -> Fragment | None:
    phrases = aligner.find_phrase_translations([token.word for token in tokens], _MAX_OCCURRENCES)
    votes: Counter[str] = Counter()
    for phrase in phrases.translations:
        votes[fold_text(phrase.text, languages.target)] += phrase.vote_count
    for folded, vote_count in votes.most_common(1):
        best = next(p for p in phrases.translations if fold_text(p.text, languages.target) == folded)
        text, target_tokens = source[tokens[0].start : tokens[-1].end].plain, split_tokens(TaggedText.of(best.text))
        ratio = max(len(tokens) / len(target_tokens), len(target_tokens) / len(tokens))
        if (
            2 * vote_count > phrases.occurrence_count
            and (ratio <= _MAX_LENGTH_RATIO or UNSPACED.search(text + best.text))
            and not any(is_generic(token.word) for token in target_tokens)
        ):
            return Fragment(text, best.text, best.memory.name, vote_count, phrases.occurrence_count)
    return None
