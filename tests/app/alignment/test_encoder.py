import random

import numpy as np
import pytest
from scipy.special import erf, softmax

from app.alignment.encoder_install import (
    EncoderMissingError,
    install_encoder,
    is_encoder_installed,
    load_encoder,
    remove_encoder,
)
from app.alignment.sentences import align_sentences
from mt_connectors.local.model_store import get_models_directory, list_installed_models
from tests.app.alignment.bitexts import (
    DICTIONARY,
    HEAD_COUNT,
    LANGUAGES,
    create_sentences,
    generate_bitext,
    generate_texts,
    list_indices,
    translate_text,
    write_encoder,
)
from tests.mt_connectors.local.storage import serve_models
from tm.errors import CancelledError, InputError

WORDS = list(DICTIONARY)
LANGUAGE_OPTIONS = "--source-lang", LANGUAGES.source, "--target-lang", LANGUAGES.target


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    directory = tmp_path_factory.mktemp("bert") / "model"
    return directory, *write_encoder(directory)


@pytest.fixture
def encoder(checkpoint):
    install_encoder(source=checkpoint[0])
    return load_encoder()


def run_reference_model(weights, ids):
    """Return the states of a one-layer BERT, computed as in Devlin et al. (2019)."""

    def normalise(states, name):
        states = (states - states.mean(1, keepdims=True)) / states.std(1, keepdims=True)
        return states * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    def project(states, name):
        return states @ weights[f"encoder.layer.0.{name}.weight"].T + weights[f"encoder.layer.0.{name}.bias"]

    states = weights["embeddings.word_embeddings.weight"][ids] + weights["embeddings.token_type_embeddings.weight"][0]
    states = normalise(states + weights["embeddings.position_embeddings.weight"][: len(ids)], "embeddings")
    heads = (np.hsplit(project(states, f"attention.self.{name}"), HEAD_COUNT) for name in ("query", "key", "value"))
    contexts = [softmax(q @ k.T / np.sqrt(q.shape[1]), axis=1) @ v for q, k, v in zip(*heads, strict=True)]
    states = normalise(
        states + project(np.hstack(contexts), "attention.output.dense"), "encoder.layer.0.attention.output"
    )
    inner = project(states, "intermediate.dense")
    return normalise(states + project(inner * (1 + erf(inner / 2**0.5)) / 2, "output.dense"), "encoder.layer.0.output")


def test_converted_model_gives_the_vectors_of_the_original(checkpoint, encoder):
    _, tokens, weights = checkpoint
    subwords = ["[CLS]", WORDS[0], "##s", ",", "[UNK]", "水", "水", WORDS[1], "[SEP]"]
    expected = run_reference_model(weights, [tokens.index(token) for token in subwords])[1:-1]

    sentence, _ = encoder.encode_words([[f"{WORDS[0]}s,", "unknown", "水水", f"\u200b{WORDS[1]}"], WORDS[:30]])

    assert sentence.word_indices.tolist() == [0, 0, 0, 1, 2, 2, 3]
    cosines = (sentence.vectors * expected).sum(axis=1) / np.linalg.norm(expected, axis=1)
    assert cosines == pytest.approx(1, abs=0.01)  # The error of 8-bit arithmetic.


def test_sentence_longer_than_the_model_limit_has_a_vector_per_subword(encoder):
    long, empty = encoder.encode_words([WORDS * 2, []])
    assert (len(long.vectors), len(empty.vectors)) == (800, 0)


def test_install_command_downloads_by_name_and_keeps_only_the_converted_model(cli, checkpoint, monkeypatch):
    with serve_models(monkeypatch) as host:
        for path in checkpoint[0].iterdir():
            host.files[f"/sentence-transformers/LaBSE/resolve/main/{path.name}"] = path.read_bytes()
        cli("align", "install")
        download_count = len(host.downloads)
        assert "already installed" in cli("align", "install").output
        assert len(host.downloads) == download_count
    files = {path.name for path in get_models_directory().rglob("*") if path.is_file()}
    assert files == {"config.json", "model.bin", "vocabulary.json"}
    assert list_installed_models() == {}
    cli("align", "uninstall")
    assert not is_encoder_installed()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.safetensors", b"truncated", "damaged"),
        ("model.safetensors", None, "lacks model.safetensors"),
        ("vocab.txt", None, "vocab.txt: no such file"),
        ("vocab.txt", b"[CLS]\n", "damaged"),
        ("config.json", b'{"model_type": "t5"}', "model_type is t5"),
    ],
)
def test_failed_install_names_the_cause_and_keeps_the_old_model(encoder, tmp_path, checkpoint, name, content, message):
    path = checkpoint[0].copy(tmp_path / "broken") / name
    path.write_bytes(content) if content else path.unlink()
    with pytest.raises(InputError, match=message):
        install_encoder(source=path.parent)
    assert len(load_encoder().encode_words([WORDS[:3]])[0].vectors) == 3


def test_cancelled_install_leaves_no_files(checkpoint):
    def cancel(done, total):
        raise CancelledError

    with pytest.raises(CancelledError):
        install_encoder(source=checkpoint[0], progress=cancel)
    assert not list(get_models_directory().iterdir())


def test_missing_encoder_error_names_the_install_command(encoder):
    remove_encoder()
    with pytest.raises(EncoderMissingError, match="caesura align install"):
        align_sentences(*generate_bitext(5)[:2], LANGUAGES, model="labse")


def test_words_command_links_reordered_words_in_a_single_pair(cli, encoder):
    order = [3, 4, 0, 1, 2]
    line = f"{' '.join(WORDS[:5])}\t{' '.join(DICTIONARY[WORDS[index]] for index in order)}\n\n"
    records = cli.json("align", "words", *LANGUAGE_OPTIONS, "--model", "labse", input=line)
    assert records == [{"links": sorted([row, column] for column, row in enumerate(order))}, {"links": []}]


def test_documents_align_exactly_despite_blank_lines(encoder):
    source, target, expected = generate_bitext(30)
    links = align_sentences([*source, *create_sentences([""])], target, LANGUAGES, model="labse")
    assert list_indices(links) == [*expected, ((len(source),), ())]


def test_comparable_option_mines_shuffled_sentences(cli, encoder, tmp_path):
    texts = generate_texts(40)
    target_order = random.Random(0).sample(range(15, 40), 25)
    (tmp_path / "a.txt").write_text("\n".join(texts[:30]))
    (tmp_path / "b.txt").write_text("\n".join(translate_text(texts[index]) for index in target_order))
    arguments = tmp_path / "a.txt", tmp_path / "b.txt", *LANGUAGE_OPTIONS, "--one-per-line", "--comparable"

    records = cli.json("align", "documents", *arguments, "--model", "labse")

    pairs = [(r["source_indices"], r["target_indices"]) for r in records if r["source"] and r["target"]]
    assert pairs == [([index], [target_order.index(index)]) for index in range(15, 30)]
