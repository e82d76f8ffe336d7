"""Generated document pairs with known links, and a tiny encoder that knows their words.

The two languages share no spelling, so only length, punctuation and a lexicon relate them.
"""

import json
import random
from functools import cache

import numpy as np
from safetensors.numpy import save_file

from app.alignment.sentence_links import Sentence
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

LANGUAGES = LanguagePair("eo", "sw")
WIDTH, HEAD_COUNT = 96, 2


def _create_words(consonants, vowels, lengths):
    rng, words = random.Random(0), []
    for length in lengths:
        word = ""
        while not word or word in words:
            word = "".join(rng.choice(consonants) + rng.choice(vowels) for _ in range(length))
        words.append(word)
    return words


_LENGTHS = [2 + index % 3 for index in range(400)]
DICTIONARY = dict(zip(_create_words("bdglmn", "ao", _LENGTHS), _create_words("prstvx", "eiu", _LENGTHS), strict=True))


def create_sentences(texts, **fields):
    return [Sentence(TaggedText.parse(text), **fields) for text in texts]


def translate_text(text):
    return " ".join(DICTIONARY.get(word, word) for word in text[:-1].lower().split()).capitalize() + text[-1]


def generate_texts(count, seed=0):
    """Return `count` source sentences whose words follow Zipf's law."""
    rng, weights = random.Random(seed), [1 / (rank + 5) for rank in range(len(DICTIONARY))]
    words = list(DICTIONARY)
    return [" ".join(rng.choices(words, weights, k=rng.randint(4, 24))).capitalize() + "." for _ in range(count)]


@cache
def generate_bitext(link_count, seed=0):
    """Return source sentences, target sentences and links. Every seventh link is 1:2 or 2:1."""
    texts, source, target, links = iter(generate_texts(2 * link_count, seed)), [], [], []
    for index in range(link_count):
        parts = [next(texts) for _ in range(1 + (index % 7 == 3))]
        whole = " ".join(part[:-1] for part in parts).capitalize() + "."
        sources, targets = (parts, [whole]) if index % 2 else ([whole], parts)
        links.append(
            (
                tuple(range(len(source), len(source) + len(sources))),
                tuple(range(len(target), len(target) + len(targets))),
            )
        )
        source += sources
        target += map(translate_text, targets)
    return create_sentences(source), create_sentences(target), links


def list_indices(links):
    return [(link.source_indices, link.target_indices) for link in links]


def write_encoder(directory):
    """Write a one-layer BERT model in which a word and its translation have the same embedding. Return its weights."""
    rng = np.random.default_rng(0)
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", ".", ",", "1", "##s", "水"]
    embeddings = list(rng.normal(size=(len(tokens), WIDTH)))
    for pair in DICTIONARY.items():
        tokens += [*pair, *map(str.capitalize, pair)]
        embeddings += [rng.normal(size=WIDTH)] * 4
    weights = {
        "embeddings.word_embeddings.weight": np.array(embeddings),
        "embeddings.token_type_embeddings.weight": rng.normal(0, 0.1, (2, WIDTH)),
        "embeddings.position_embeddings.weight": rng.normal(0, 0.2, (512, WIDTH)),
    }
    layer = "encoder.layer.0"
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights[f"{name}.LayerNorm.weight"] = rng.normal(1, 0.1, WIDTH)
        weights[f"{name}.LayerNorm.bias"] = rng.normal(0, 0.1, WIDTH)
    names = *(f"attention.self.{name}" for name in ("query", "key", "value")), "attention.output.dense"
    for name in (*names, "intermediate.dense", "output.dense"):
        weights[f"{layer}.{name}.weight"] = rng.normal(0, 0.08, (WIDTH, WIDTH))
        weights[f"{layer}.{name}.bias"] = rng.normal(0, 0.05, WIDTH)
    directory.mkdir(parents=True)
    save_file({name: array.astype(np.float32) for name, array in weights.items()}, directory / "model.safetensors")
    (directory / "vocab.txt").write_text("\n".join(tokens) + "\n", encoding="utf-8")
    config = {"model_type": "bert", "num_hidden_layers": 1, "num_attention_heads": HEAD_COUNT, "hidden_size": WIDTH}
    (directory / "config.json").write_text(json.dumps(config | {"vocab_size": len(tokens), "layer_norm_eps": 1e-12}))
    return tokens, weights
