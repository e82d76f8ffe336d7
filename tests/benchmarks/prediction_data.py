"""The store, the samples and the optimiser that prediction and adapted MT are trained with."""

import json
import lzma
import pickle
import random
import uuid
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

from app.documents.importer import ImportOptions, import_files
from app.prediction.network import WEIGHTS_DIRECTORY, Network, load_network
from mt_connectors.local.decoder import Decoder
from tests.memories import write_xliff
from tests.projects import load_segments, write_tmx_file
from tm.store.database import Store
from tm.store.projects import find_project

TRAINING_SEED = 101
TRAINING_SIZE = 1500
# No unit of these is in the training memory, so that the weights also suit a new subject.
UNSEEN_PACKAGES = ("krita-l10n", "gnumeric-common", "audacity-data")
# No training segment is from these, so that they can be held out for a test.
TEST_PACKAGES = ("gramps", "vlc-l10n", "gnucash-common")


def open_sample(
    directory, pairs_path, seed=TRAINING_SEED, size=TRAINING_SIZE, language="de", test_packages=False, memory_size=None
):
    """Return a store, its project and the (segment, reference) pairs of a sample. The memory has the other pairs.

    With `test_packages`, the sample is from `TEST_PACKAGES` and the memory has none of their units.
    """
    with lzma.open(pairs_path, "rt", encoding="utf-8") as lines:
        rows = [line.rstrip("\n").split("\t") for line in lines]
    sentences = {s: t for name, s, t in rows if 6 <= len(s.split()) <= 30 and (name in TEST_PACKAGES) == test_packages}
    job = dict(random.Random(seed).sample(sorted(sentences.items()), size))
    directory.mkdir(parents=True, exist_ok=True)
    store = Store(directory / "store.db")
    with store.begin_read() as connection:
        project = find_project(connection, "job")
    if project is None:
        excluded = TEST_PACKAGES if test_packages else UNSEEN_PACKAGES * (seed == TRAINING_SEED)
        memory = [(source, target) for name, source, target in rows if source not in job and name not in excluded]
        memory = random.Random(seed).sample(memory, memory_size) if memory_size else memory
        files = [
            write_xliff(directory / "job.xlf", *job, target_language=language),
            write_tmx_file(directory / "memory.tmx", memory, languages=("en", language)),
        ]
        project = import_files(store, files, ImportOptions("job", split=False)).project
    return store, project, list(zip(load_segments(store, project), job.values(), strict=True))


def add_sample_arguments(parser):
    parser.add_argument("pairs", type=Path, help="package, source and target on each line; xz")
    parser.add_argument("directory", type=Path, help="keeps the store of one sample between runs")
    parser.add_argument("--size", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--target-lang", default="de")
    parser.add_argument("--held-out", action="store_true", help="sample packages that the memory lacks entirely")


def open_requested_sample(options, is_training):
    sample = () if is_training else (options.seed, options.size, options.target_lang, options.held_out)
    return open_sample(options.directory, options.pairs, *sample)


@contextmanager
def cache_decoder_outputs(directory):
    """Keep the model's outputs in `directory`, so that the features can be changed without decoding again."""
    cache = {**pickle.loads(path.read_bytes()) for path in directory.glob("outputs-*.pickle")}
    old_keys = set(cache)
    translate, list_continuations = Decoder.translate, Decoder.list_continuations

    def translate_cached(decoder, jobs, route, strict=False, is_greedy=False):
        missing = [job for job in dict.fromkeys(jobs) if (job, strict) not in cache]
        outputs = translate(decoder, missing, route, strict, is_greedy)
        cache.update(((job, strict), output) for job, output in zip(missing, outputs, strict=True))
        return [cache[job, strict] for job in jobs]

    def list_continuations_cached(decoder, source, prefix, route):
        if (source, prefix) not in cache:
            cache[source, prefix] = list_continuations(decoder, source, prefix, route)
        return cache[source, prefix]

    try:
        with patch.multiple(Decoder, translate=translate_cached, list_continuations=list_continuations_cached):
            yield
    finally:
        new_outputs = {key: output for key, output in cache.items() if key not in old_keys}
        (directory / f"outputs-{uuid.uuid4()}.pickle").write_bytes(pickle.dumps(new_outputs))


def compute_softmax_gradient(scores, targets, starts):
    """The gradient of cross-entropy, for groups of rows that begin at `starts` and have one target of 1 each."""
    sizes = np.diff(starts, append=len(scores))
    weights = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
    return weights / np.repeat(np.add.reduceat(weights, starts), sizes) - targets


def compute_squared_gradient(scores, targets, starts):
    return (scores - targets).clip(-2, 2)


def fit_network(groups, compute_gradient, hidden_size, epoch_count, decay, batch_size=64, rate=0.004):
    """Fit a `Network` to (features, targets) `groups` with AdamW, on standardised features."""
    rng = np.random.default_rng(0)
    sample = np.concatenate([features for features, _ in groups[:: len(groups) // 3000 + 1]]).astype(np.float32)
    mean, scale = sample.mean(axis=0), sample.std(axis=0) + 0.1
    shapes = (len(mean), hidden_size), (hidden_size,), (hidden_size,), (len(mean),)
    weights = [(rng.standard_normal(shape) * 0.05).astype(np.float32) for shape in shapes]
    moments = [[np.zeros_like(w), np.zeros_like(w)] for w in weights]
    batch_count = max(len(groups) // batch_size, 1)
    batches = [*np.array_split(rng.permutation(len(groups)), batch_count) for _ in range(epoch_count)]
    for step, batch in enumerate(batches, 1):
        features = np.concatenate([groups[index][0] for index in batch], dtype=np.float32)
        features -= mean
        features /= scale
        starts = np.cumsum([0, *(len(groups[index][0]) for index in batch[:-1])])
        hidden = np.maximum(features @ weights[0] + weights[1], 0)
        scores = hidden @ weights[2] + features @ weights[3]
        targets = np.concatenate([groups[index][1] for index in batch], dtype=np.float32)
        errors = compute_gradient(scores, targets, starts) / len(batch)
        hidden_errors = np.outer(errors, weights[2]) * (hidden > 0)
        gradients = features.T @ hidden_errors, hidden_errors.sum(axis=0), errors @ hidden, errors @ features
        step_rate = rate * min(1, 2 * (1 - step / len(batches)) + 0.01)
        for weight, gradient, (first, second) in zip(weights, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            update = first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.99**step)) + 1e-7)
            weight -= step_rate * (update + decay * weight)
    hidden_weights, linear_weights = weights[0] / scale[:, None], weights[3] / scale
    # An always active unit carries the constant that standardising leaves in the linear term.
    return Network(
        np.column_stack([hidden_weights, np.zeros(len(mean), np.float32)]),
        np.append(weights[1] - mean @ hidden_weights, np.float32(1)),
        np.append(weights[2], -mean @ linear_weights),
        linear_weights,
    )


def save_network(name, network):
    weights = {key: np.round(getattr(network, key).astype(float), 4).tolist() for key in network.__slots__}
    (WEIGHTS_DIRECTORY / f"{name}.json").write_text(json.dumps(weights, separators=(",", ":")) + "\n", "utf-8")
    load_network.cache_clear()
