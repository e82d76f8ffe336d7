"""Decoding, attention alignment and scoring of plain text with a CTranslate2 model."""

import os
from collections.abc import Sequence
from itertools import batched
from typing import Any

import ctranslate2
import numpy as np

from mt_connectors.local.alignment import AttentionAligner
from mt_connectors.local.model_store import Model
from mt_connectors.local.vocabulary import SPACE, UNKNOWN, Vocabulary
from mt_connectors.tags import Locate, Span, align_proportionally
from tm.text.languages import LanguagePair

BEAM_SIZE = 4
BATCH_SIZE = 16

_MAX_PIECES = 400  # Models are trained on no more than 512 pieces.
_MAX_WORD_PIECES = 8  # How far completion searches back for the start of a word.
_CONTINUATION_COUNT = 6
_CONTINUATION_PIECES = 5
_MIN_CONTINUATION_PROBABILITY = 0.01  # Of its first piece.
_MAX_CORRECTIONS = 5  # How often completion forces a piece that matches the prefix.


class Decoder:
    """Runs one model. `route` is always a pair of the model's own language tags."""

    def __init__(self, model: Model, beam_size: int = BEAM_SIZE, thread_count: int | None = None) -> None:
        self._card, self._beam_size = model.card, beam_size
        self.source, self.target = (Vocabulary(model.directory, side) for side in ("source", "target"))
        # A second thread slows a single sentence down, so spare cores take whole batches.
        self._translator = ctranslate2.Translator(
            str(model.directory),
            compute_type="int8",
            intra_threads=1,
            inter_threads=thread_count or min(max((os.cpu_count() or 1) - 1, 1), 4),
        )

    def close(self) -> None:
        self._translator.unload_model()

    def translate(
        self, jobs: Sequence[tuple[str, str]], route: LanguagePair, strict: bool = False, is_greedy: bool = False
    ) -> list[str]:
        """Return the continuation of each (source, target prefix) pair in `jobs`.

        `strict` forbids unknown tokens and repeated n-grams.
        """
        if not jobs:
            return []
        sources = [self._add_control_tokens(self.source.encode(source), route) for source, _ in jobs]
        prefixes = [[*self._get_target_prefix(route), *self.target.encode(start)] for _, start in jobs]
        results = self._translator.translate_batch(
            sources,
            prefixes if any(prefixes) else None,
            beam_size=1 if is_greedy else self._beam_size,
            max_batch_size=BATCH_SIZE,
            max_decoding_length=max(map(_get_max_output_length, sources)) + max(map(len, prefixes)),
            disable_unk=strict,
            no_repeat_ngram_size=6 if strict else 0,
        )
        return [
            self.target.decode(result.hypotheses[0][len(start) :], route.target).strip()
            for result, start in zip(results, prefixes, strict=True)
        ]

    def align(self, pairs: Sequence[tuple[str, str]], route: LanguagePair) -> list[Locate]:
        """Force-decode each target, and align it with its source by the attention weights."""
        locators = [align_proportionally(*pair) for pair in pairs]
        prefix_length, start = len(self._get_source_prefix(route)), self._get_target_prefix(route)
        encodings = [(self.source.encode_with_spans(s), self.target.encode_with_spans(t)) for s, t in pairs]
        valid_indexes = [n for n, sides in enumerate(encodings) if all(_has_valid_length(side[0]) for side in sides)]
        valid_indexes.sort(key=lambda n: len(encodings[n][1][0]))
        for batch in batched(valid_indexes, BATCH_SIZE, strict=False):
            targets = [[*start, *encodings[n][1][0]] for n in batch]
            results = self._translator.translate_batch(
                [self._add_control_tokens(encodings[n][0][0], route) for n in batch],
                targets,
                beam_size=1,
                max_decoding_length=len(targets[-1]) + 1,
                return_attention=True,
            )
            for n, result in zip(batch, results, strict=True):
                (_, columns), (_, rows) = encodings[n]
                attention = np.array(result.attention[0], np.float32, ndmin=2)
                attention = attention[len(start) :, prefix_length:][: len(rows), : len(columns)]
                if attention.shape == (len(rows), len(columns)):
                    locators[n] = AttentionAligner(*pairs[n], columns, rows, attention)
        return locators

    def score_pieces(self, source: str, target: str, route: LanguagePair) -> list[tuple[Span, float]]:
        """Return the span and log probability of each in-vocabulary piece of `target`."""
        source_pieces, (pieces, spans) = (self.source.encode(source), self.target.encode_with_spans(target))
        if not (_has_valid_length(source_pieces) and _has_valid_length(pieces)):
            return []
        start = self._get_target_prefix(route)
        (result,) = self._translator.score_batch([self._add_control_tokens(source_pieces, route)], [[*start, *pieces]])
        scored_pieces = zip(pieces, spans, result.log_probs[len(start) :], strict=False)
        return [(span, score) for piece, span, score in scored_pieces if piece in self.target]

    def list_continuations(self, source: str, prefix: str, route: LanguagePair) -> list[tuple[str, float]]:
        """Return short continuations of `prefix` with their log probabilities, each with another first piece.

        Only with `return_alternatives` does CTranslate2 read a prefix in one step, instead of one per piece.
        """
        source_pieces, prefix_pieces = self.source.encode(source), self.target.encode(prefix)
        if not _has_valid_length(source_pieces) or len(prefix_pieces) > _MAX_PIECES:
            return []
        forced_pieces = [*self._get_target_prefix(route), *prefix_pieces]
        (result,) = self._translator.translate_batch(
            [self._add_control_tokens(source_pieces, route)],
            [forced_pieces],
            beam_size=1,
            num_hypotheses=_CONTINUATION_COUNT,
            return_alternatives=True,
            min_alternative_expansion_prob=_MIN_CONTINUATION_PROBABILITY,
            max_decoding_length=len(forced_pieces) + _CONTINUATION_PIECES,
            length_penalty=0,
            return_scores=True,
        )
        return [
            (self.target.decode(pieces[len(forced_pieces) :], route.target).partition(UNKNOWN)[0], score)
            for pieces, score in zip(result.hypotheses, result.scores, strict=True)
        ]

    def complete(self, source: str, prefix: str, route: LanguagePair) -> str:
        """Return the continuation of `prefix` in the translation of `source`, even mid-word.

        A partial word has other pieces than the whole word. So the last word is decoded again, and
        at each mismatch the best piece that matches the typed letters is forced.
        """
        source_pieces, prefix_pieces = self.source.encode(source), self.target.encode(prefix)
        if not _has_valid_length(source_pieces) or len(prefix_pieces) > _MAX_PIECES:
            return ""
        word_start = len(prefix_pieces) if prefix[-1:].isspace() else self._find_word_start(prefix_pieces)
        partial_word = "".join(prefix_pieces[word_start:]) or SPACE * prefix[-1:].isspace()
        source_pieces, forced_pieces = (
            self._add_control_tokens(source_pieces, route),
            [*self._get_target_prefix(route), *prefix_pieces[:word_start]],
        )
        committed_count = len(forced_pieces)
        for _ in range(_MAX_CORRECTIONS):
            pieces, logits = self._decode_until_mismatch(source_pieces, forced_pieces, committed_count, partial_word)
            if logits is None:
                rest = "".join(pieces[committed_count:])
                if not rest.startswith(partial_word):
                    return ""
                decoded_text = self.target.decode(pieces[committed_count:], route.target)
                return decoded_text[len(self.target.decode([partial_word])) :].partition(UNKNOWN)[0].rstrip()
            remainder = partial_word[len("".join(pieces[committed_count:])) :]
            candidate_ids = [n for n, token in enumerate(self.target.tokens) if _is_prefix_match(token, remainder)]
            if not candidate_ids:
                break
            forced_pieces = [*pieces, self.target.tokens[candidate_ids[int(np.argmax(logits[candidate_ids]))]]]
        return ""

    def _find_word_start(self, pieces: Sequence[str]) -> int:
        for index in range(len(pieces) - 1, max(len(pieces) - _MAX_WORD_PIECES, 0) - 1, -1):
            if pieces[index] not in self.target:
                return index + 1
            if pieces[index].startswith(SPACE):
                return index
        return max(len(pieces) - 1, 0)

    def _decode_until_mismatch(
        self, source: list[str], forced_pieces: list[str], committed_count: int, partial_word: str
    ) -> tuple[list[str], Any]:
        """Return the pieces before the first mismatch with `partial_word`, and its logits."""
        pieces: list[str] = list(forced_pieces)
        logits = None

        def on_step(step: Any) -> bool:
            nonlocal logits
            if step.step < len(forced_pieces):
                return False
            generated_text = "".join(pieces[committed_count:])
            if len(generated_text) < len(partial_word) and not _is_prefix_match(
                generated_text + step.token, partial_word
            ):
                # A finished sentence is not continued just because a space follows it.
                if not (partial_word == SPACE and step.token == "</s>"):
                    logits = np.array(step.logits).ravel()
                return True
            if step.token != "</s>":
                pieces.append(step.token)
            return False

        self._translator.translate_batch(
            [source],
            [forced_pieces or None],
            beam_size=1,
            max_decoding_length=_get_max_output_length(source) + len(forced_pieces),
            return_logits_vocab=bool(partial_word),
            callback=on_step,
        )
        return pieces, logits

    def _get_source_prefix(self, route: LanguagePair) -> list[str]:
        return [*self._card.sources[route.source], *self._card.targets[route.target]]

    def _get_target_prefix(self, route: LanguagePair) -> Sequence[str]:
        return self._card.starts.get(route.target, ())

    def _add_control_tokens(self, pieces: Sequence[str], route: LanguagePair) -> list[str]:
        return [*self._get_source_prefix(route), *pieces, *self._card.end]


def _get_max_output_length(source: Sequence[str]) -> int:
    """Return the number of pieces at which decoding of `source` is cut off."""
    return 3 * len(source) + 8


def _has_valid_length(pieces: Sequence[str]) -> bool:
    return 0 < len(pieces) <= _MAX_PIECES


def _is_prefix_match(first: str, second: str) -> bool:
    return bool(first) and (first.startswith(second) or second.startswith(first))
