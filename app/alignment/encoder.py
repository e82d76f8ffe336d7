"""A multilingual BERT encoder on CTranslate2, which gives each subword a contextual vector."""

import json
import os
import unicodedata
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import ctranslate2
import numpy as np
import regex
from numpy.typing import NDArray

from tm.progress import Progress, ignore_progress

_MAX_WINDOW_LENGTH = 254  # Subwords. A longer sentence is encoded in parts.
_MAX_WORD_LENGTH = 100
_BATCH_SIZE = 8
# BERT's basic tokenisation: each punctuation mark and each Chinese character stands alone.
_SINGLE = r"\p{P}!-/:-@\[-`{-~\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
_BASIC_TOKEN = regex.compile(rf"[{_SINGLE}]|[^\s{_SINGLE}]+")
_CONTROL = regex.compile(r"[^\P{C}\s]|\ufffd")


class EncodedSentence(NamedTuple):
    vectors: NDArray[np.float16]  # One unit vector per subword.
    word_indices: NDArray[np.int32]  # The word that each subword belongs to.


class Encoder:
    def __init__(self, directory: Path) -> None:
        tokens = json.loads((directory / "vocabulary.json").read_bytes())
        self._ids: dict[str, int] = {token: index for index, token in enumerate(tokens)}
        thread_count = min(max((os.cpu_count() or 1) - 1, 1), 4)
        self._model = ctranslate2.Encoder(str(directory), compute_type="int8", intra_threads=thread_count)

    def encode_words(
        self, sentences: Sequence[Sequence[str]], progress: Progress = ignore_progress
    ) -> list[EncodedSentence]:
        """Encode each list of words. Identical windows are encoded once."""
        subwords = {word: self.split_word(word) for word in {word for words in sentences for word in words}}
        sentence_windows = [
            list(batched((*subwords[word] for word in words), _MAX_WINDOW_LENGTH, strict=False)) for words in sentences
        ]
        # Sorting by length minimises the padding in a batch.
        windows = sorted({*windows for windows in sentence_windows}, key=lambda window: (len(window), window))
        vectors: dict[tuple[int, ...], NDArray[np.float16]] = {}
        done, total = 0, sum(map(len, windows))
        for batch in batched(windows, _BATCH_SIZE, strict=False):
            progress(done, total)
            inputs = [[self._ids["[CLS]"], *window, self._ids["[SEP]"]] for window in batch]
            for window, states in zip(
                batch, np.array(self._model.forward_batch(inputs).last_hidden_state), strict=True
            ):
                states = states[1 : len(window) + 1]
                vectors[window] = (states / np.linalg.norm(states, axis=1, keepdims=True)).astype(np.float16)
                done += len(window)
        return [
            EncodedSentence(
                _join_windows([vectors[window] for window in windows]),
                np.repeat(np.arange(len(words), dtype=np.int32), [len(subwords[word]) for word in words]),
            )
            for words, windows in zip(sentences, sentence_windows, strict=True)
        ]

    def split_word(self, word: str) -> list[int]:
        """Return the WordPiece ids of `word`: at least one."""
        tokens = _BASIC_TOKEN.findall(_CONTROL.sub("", unicodedata.normalize("NFC", word)))
        return [*self._split_token(token) for token in tokens] or [self._ids["[UNK]"]]

    def _split_token(self, token: str) -> list[int]:
        ids, start = [], 0
        while start < len(token) <= _MAX_WORD_LENGTH:
            prefix = "##" if start else ""
            end = next((end for end in range(len(token), start, -1) if prefix + token[start:end] in self._ids), 0)
            if not end:
                break
            ids.append(self._ids[prefix + token[start:end]])
            start = end
        return ids if start == len(token) else [self._ids["[UNK]"]]


def _join_windows(windows: list[NDArray[np.float16]]) -> NDArray[np.float16]:
    if len(windows) == 1:
        return windows[0]
    return np.concatenate(windows) if windows else np.zeros((0, 0), np.float16)
