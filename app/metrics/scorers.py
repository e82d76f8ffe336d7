"""Scorers: metrics configured with one text's references.

A metric computes statistics per segment, and a score from any sum of them. Corpus, segment and
bootstrap scores therefore need only one pass. An undefined score is NaN.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from math import nan
from typing import Any

lazy from sacrebleu.metrics import BLEU, CHRF, TER

from app.metrics.gtm import Overlap, compute_overlap
from app.metrics.meteor import compute_meteor
from app.metrics.nist import NgramWeights, compute_nist
from app.metrics.ter import count_edits
from app.metrics.tokens import tokenise
from app.metrics.wer import EditCount
from tm.text.languages import get_primary_language

type Statistics = Sequence[float]

_UNSPACED_LANGUAGES = frozenset({"ja", "km", "lo", "my", "th", "yue", "zh"})


@dataclass(frozen=True, slots=True)
class References:
    lines: Sequence[Sequence[str]]  # Per segment, its one or more references.
    language: str = ""
    ignore_case: bool = False

    @property
    def is_unspaced(self) -> bool:
        """True if words are not separated by whitespace, as in Chinese."""
        if self.language:
            return get_primary_language(self.language) in _UNSPACED_LANGUAGES
        text = " ".join(line[0] for line in self.lines[:200])
        return sum(map(str.isalpha, tokenise(text))) > 3 * len(text.split())

    def split_words(self, text: str) -> list[str]:
        return tokenise(text.lower() if self.ignore_case else text)

    def format_signature(self, settings: str) -> str:
        case = "lc" if self.ignore_case else "mixed"
        return f"nrefs:{len(self.lines[0])}|case:{case}|tok:words+marks|{settings}"


@dataclass(frozen=True, slots=True)
class Scorer:
    title: str
    signature: str
    statistics: Callable[[str, Sequence[str]], Statistics]  # Of a hypothesis and its references.
    score: Callable[[Statistics], float]
    segment_score: Callable[[Statistics], float] | None = None  # None means the same as `score`.
    lower_is_better: bool = False
    decimals: int = 2

    def score_segment(self, statistics: Statistics) -> float:
        return (self.segment_score or self.score)(statistics)

    def score_corpus(self, statistics: Sequence[Statistics]) -> float:
        return self.score([sum(column) for column in zip(*statistics, strict=True)])


def _get_sacrebleu_signature(metric: Any, references: References) -> str:
    metric.num_refs = len(references.lines[0])
    return str(metric.get_signature().format())


def _bind_sacrebleu_statistics(metric: Any) -> Callable[[str, Sequence[str]], Statistics]:
    """Only private methods expose a segment's n-gram counts, so pyproject.toml bounds sacreBLEU's version."""

    @lru_cache(maxsize=1)  # A comparison scores all systems' outputs for one segment in turn.
    def count_reference_ngrams(*refs: str) -> Any:
        return metric._extract_reference_info(list(map(metric._preprocess_segment, refs)))

    return lambda hypothesis, refs: metric._compute_segment_statistics(
        metric._preprocess_segment(hypothesis), count_reference_ngrams(*refs)
    )


def _compute_mean(sums: Statistics) -> float:
    return sums[0] / sums[1] if sums[1] else nan


def make_hter_scorer(references: References) -> Scorer:
    return Scorer(
        "HTER",
        "case:ignored|tokens:given|cap:1|pooled",
        lambda hypothesis, refs: count_edits(hypothesis, refs[0]),
        lambda sums: EditCount(*map(int, sums)).hter,
    )


def make_mean_scorer(title: str, settings: str, score: Callable[[str, str], float | None], _: References) -> Scorer:
    def compute_statistics(hypothesis: str, refs: Sequence[str]) -> Statistics:
        return (0, 0) if (value := score(hypothesis, refs[0])) is None else (value, 1)

    return Scorer(title, f"{settings}|mean", compute_statistics, _compute_mean)


def make_bleu_scorer(references: References) -> Scorer:
    # sacreBLEU's Japanese tokeniser needs MeCab and a dictionary, so tokenise by character.
    tokeniser = "zh" if get_primary_language(references.language) == "zh" else "char"
    bleu = BLEU(references.ignore_case, tokenize=tokeniser if references.is_unspaced else "13a")

    def compute_score(sums: Statistics, effective_order: bool = False) -> float:
        counts = list(sums[2:6]), list(sums[6:]), int(sums[0]), int(sums[1])
        return float(BLEU.compute_bleu(*counts, bleu.smooth_method, effective_order=effective_order).score)

    signature, compute_statistics = _get_sacrebleu_signature(bleu, references), _bind_sacrebleu_statistics(bleu)
    return Scorer("BLEU", signature, compute_statistics, compute_score, partial(compute_score, effective_order=True))


def make_chrf_scorer(references: References) -> Scorer:
    chrf = CHRF(lowercase=references.ignore_case)
    return Scorer(
        "chrF",
        _get_sacrebleu_signature(chrf, references),
        _bind_sacrebleu_statistics(chrf),
        lambda sums: float(chrf._compute_score_from_stats(list(sums)).score),
    )


def make_ter_scorer(references: References) -> Scorer:
    is_unspaced = references.is_unspaced
    ter = TER(normalized=is_unspaced, asian_support=is_unspaced)

    def compute_statistics(hypothesis: str, refs: Sequence[str]) -> Statistics:
        if len(refs) == 1 and not is_unspaced:
            return count_edits(hypothesis, refs[0])
        result = ter.sentence_score(hypothesis, refs)
        return result.num_edits, result.ref_length

    def compute_score(sums: Statistics) -> float:
        return 100 * float(sums[0] / sums[1] if sums[1] else sums[0] > 0)

    signature = _get_sacrebleu_signature(ter, references)
    return Scorer("TER", signature, compute_statistics, compute_score, lower_is_better=True)


def make_error_rate_scorer(
    title: str, count_errors: Callable[[list[str], list[str]], EditCount], references: References
) -> Scorer:
    def compute_statistics(hypothesis: str, refs: Sequence[str]) -> Statistics:
        counts = (count_errors(references.split_words(hypothesis), references.split_words(ref)) for ref in refs)
        return min(counts, key=lambda count: count.rate)

    def compute_score(statistics: Statistics) -> float:
        return 100 * EditCount(*map(int, statistics)).rate

    return Scorer(title, references.format_signature("pooled"), compute_statistics, compute_score, lower_is_better=True)


def make_gtm_scorer(references: References) -> Scorer:
    def compute_statistics(hypothesis: str, refs: Sequence[str]) -> Statistics:
        overlaps = (compute_overlap(references.split_words(hypothesis), references.split_words(ref)) for ref in refs)
        return max(overlaps, key=lambda result: result.score)

    signature = references.format_signature("exponent:2|pooled")
    return Scorer("GTM", signature, compute_statistics, lambda sums: Overlap(*sums).score, decimals=4)


def make_nist_scorer(references: References) -> Scorer:
    weights = NgramWeights(references.split_words(ref) for line in references.lines for ref in line)

    def compute_statistics(hypothesis: str, refs: Sequence[str]) -> Statistics:
        return weights.compute_statistics(references.split_words(hypothesis), list(map(references.split_words, refs)))

    return Scorer("NIST", references.format_signature("order:5"), compute_statistics, compute_nist, decimals=4)


def make_meteor_scorer(references: References) -> Scorer:
    language = get_primary_language(references.language)

    def compute_statistics(hypothesis: str, refs: Sequence[str]) -> Statistics:
        return max(compute_meteor(tokenise(hypothesis), tokenise(ref), language) for ref in refs), 1

    settings = f"stems:{language or 'none'}|synonyms:none|alpha:0.9|beta:3|gamma:0.5|mean"
    signature = References(references.lines, ignore_case=True).format_signature(settings)
    return Scorer("METEOR", signature, compute_statistics, _compute_mean, decimals=4)
