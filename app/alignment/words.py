"""Word alignment of token lists, independent of any store."""

import sys
from collections.abc import Iterable, Sequence

import numpy as np

from app.alignment.corpus import Floats, encode_sentences
from app.alignment.decoding import AnnotationDecoder
from app.alignment.hmm import DEFAULT_JUMP_WEIGHTS, compute_posteriors
from app.alignment.pairs import Link
from app.alignment.training import MAX_TOKENS, align_sentences
from tm.errors import InputError
from tm.progress import Progress, ignore_progress
from tm.text.languages import LanguagePair

type TokenPair = tuple[Sequence[str], Sequence[str]]

_UNKNOWN_LANGUAGES = LanguagePair("", "")
_MIN_LOG_EMISSION = -30.0  # Keeps products of emissions within the range of float32.


def align_corpus(
    pairs: Sequence[TokenPair], languages: LanguagePair = _UNKNOWN_LANGUAGES, progress: Progress = ignore_progress
) -> list[list[Link]]:
    """Train on all `pairs` and return the sorted links of each. `languages` selects the case folding."""
    source = encode_sentences((tokens for tokens, _ in pairs), languages.source)
    target = encode_sentences((tokens for _, tokens in pairs), languages.target)
    links = align_sentences(source, target, progress=progress, decode=AnnotationDecoder(source, target)).links
    return [links.get_links(index) for index in range(len(pairs))]


def compute_similarity_posteriors(similarities: Floats, sharpness: float, null_similarity: float) -> Floats:
    """Return each link's posterior, averaged over both directions, for an encoder's `similarities` [source, target].

    The HMM's emissions are `exp(sharpness * similarity)`. The null word has `null_similarity`.
    """
    null_score = sharpness * null_similarity
    posteriors = np.zeros(similarities.shape, np.float32)
    for side in (0, 1):
        scores = sharpness * similarities.swapaxes(0, side)
        scores = np.column_stack([scores, np.full(len(scores), null_score)])
        scores -= scores.max(axis=1, keepdims=True)
        emissions = np.exp(np.maximum(scores, _MIN_LOG_EMISSION)).astype(np.float32)[..., None]
        state_counts = np.array([scores.shape[1] - 1])
        links, _ = compute_posteriors(emissions[:, :-1], emissions[:, -1], state_counts, DEFAULT_JUMP_WEIGHTS)
        posteriors += links[..., 0].swapaxes(0, side) / 2
    return posteriors


def parse_token_pairs(lines: Iterable[str], input_name: str) -> list[TokenPair]:
    """Parse lines of `source tokens<TAB>target tokens`. A blank line is a pair without tokens."""
    pairs: list[TokenPair] = []
    for number, line in enumerate(lines, 1):
        source, tab, remainder = line.partition("\t")
        target, _, surplus = remainder.partition("\t")
        if surplus.strip() or (source.strip() and not tab):
            cause = f"expected 2 tab-separated columns (source tokens, target tokens), found {line.count('\t') + 1}"
            raise InputError(cause, number, input_name)
        # Only U+0020 separates: a token such as "10 000" may contain a no-break space.
        source_tokens, target_tokens = ([*map(sys.intern, filter(None, text.split(" ")))] for text in (source, target))
        if (token_count := max(len(source_tokens), len(target_tokens))) > MAX_TOKENS:
            raise InputError(
                f"a sentence of {token_count:,} tokens is over the limit of {MAX_TOKENS}", number, input_name
            )
        pairs.append((source_tokens, target_tokens))
    return pairs
