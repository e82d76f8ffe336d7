"""Conversion of a BERT encoder's safetensors file to an 8-bit CTranslate2 model, in bounded memory."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import TransformerEncoderModelSpec, TransformerEncoderSpec
from ctranslate2.specs.common_spec import Activation, EmbeddingsMerge
from numpy.typing import NDArray
from safetensors import safe_open

from tm.decoding import decode_text
from tm.errors import InputError
from tm.progress import Progress

type Spec = Any  # CTranslate2 has no type annotations.

# CTranslate2 returns only the last layer, and the middle layers of LaBSE align words best (Wang et al., 2022).
LAYER_COUNT = 6

_CHUNK_ROW_COUNT = 16_384


def convert_bert(config_data: bytes, vocabulary: bytes, weights: Path, directory: Path, progress: Progress) -> None:
    """Write the first `LAYER_COUNT` layers of the model in `weights` to `directory`."""
    config = json.loads(config_data)
    if config.get("model_type") != "bert":
        raise InputError(f"its model_type is {config.get('model_type')}, not bert")
    weights.stat()  # safetensors does not name a missing file.
    tokens = decode_text(vocabulary).text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    encoder = TransformerEncoderSpec(
        min(LAYER_COUNT, config["num_hidden_layers"]),
        config["num_attention_heads"],
        pre_norm=False,
        activation=Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    words, token_types = encoder.embeddings
    words.weight = np.empty((config["vocab_size"], config["hidden_size"]), np.int8)
    words.weight_scale = np.empty(len(words.weight), np.float32)
    for start in range(0, len(words.weight), _CHUNK_ROW_COUNT):
        progress(start, len(words.weight))
        rows = slice(start, min(start + _CHUNK_ROW_COUNT, len(words.weight)))
        chunk = _read_tensor(weights, "embeddings.word_embeddings.weight", rows)
        words.weight[rows], words.weight_scale[rows] = _quantise_rows(chunk)
    token_types.weight, token_types.weight_scale = _quantise_rows(
        _read_tensor(weights, "embeddings.token_type_embeddings.weight")
    )
    encoder.position_encodings.encodings = _read_tensor(weights, "embeddings.position_embeddings.weight")
    _set_layer_norm(encoder.layernorm_embedding, weights, "embeddings")
    for index, layer in enumerate(encoder.layer):
        scope = f"encoder.layer.{index}"
        projections = (f"{scope}.attention.self.{name}" for name in ("query", "key", "value"))
        _set_linear(layer.self_attention.linear[0], weights, *projections)
        _set_linear(layer.self_attention.linear[1], weights, f"{scope}.attention.output.dense")
        _set_layer_norm(layer.self_attention.layer_norm, weights, f"{scope}.attention.output")
        _set_linear(layer.ffn.linear_0, weights, f"{scope}.intermediate.dense")
        _set_linear(layer.ffn.linear_1, weights, f"{scope}.output.dense")
        _set_layer_norm(layer.ffn.layer_norm, weights, f"{scope}.output")
    spec = TransformerEncoderModelSpec(encoder)
    spec.register_vocabulary(tokens)
    spec.config.unk_token, spec.config.layer_norm_epsilon = "[UNK]", config["layer_norm_eps"]
    spec.validate()
    spec.save(str(directory))


def _read_tensor(path: Path, name: str, rows: slice = slice(None)) -> NDArray[np.float32]:
    """Read `rows` of a tensor. Closing the file each time releases the pages that were mapped."""
    with safe_open(path, framework="numpy") as file:
        return np.array(file.get_slice(name)[rows], np.float32)


def _quantise_rows(matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Return 8-bit rows and their scales. CTranslate2's own quantisation holds three copies of a matrix."""
    scales = np.float32(127) / np.maximum(np.abs(matrix).max(axis=1), np.float32(1e-20))
    return np.rint(matrix * scales[:, None]).astype(np.int8), scales


def _set_linear(linear: Spec, weights: Path, *names: str) -> None:
    matrix = np.concatenate([_read_tensor(weights, f"{name}.weight") for name in names])
    linear.weight, linear.weight_scale = _quantise_rows(matrix)
    linear.bias = np.concatenate([_read_tensor(weights, f"{name}.bias") for name in names])


def _set_layer_norm(layer_norm: Spec, weights: Path, scope: str) -> None:
    layer_norm.gamma = _read_tensor(weights, f"{scope}.LayerNorm.weight")
    layer_norm.beta = _read_tensor(weights, f"{scope}.LayerNorm.bias")
