"""Reading Hugging Face weights as numpy arrays, without torch."""

import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple, override

import numpy as np
from numpy.typing import NDArray
from safetensors import deserialize

from mt_connectors.local.download import MAX_MODEL_BYTES
from tm.errors import InputError
from tm.exchange.archives import open_archive, translate_archive_errors

type Weights = Mapping[str, NDArray[np.float32]]

WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")

_NUMPY_DTYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2", "I64": "<i8"}
_STORAGE_DTYPES = {
    "FloatStorage": "F32", "HalfStorage": "F16", "BFloat16Storage": "BF16", "LongStorage": "I64"
}  # fmt: skip


def read_weights(directory: Path) -> Weights:
    safetensors_path, pickle_path = (directory / name for name in WEIGHT_FILES)
    if safetensors_path.is_file():
        return {
            name: _decode_floats(tensor["data"], tensor["dtype"]).reshape(tensor["shape"])
            for name, tensor in deserialize(safetensors_path.read_bytes())  # type: ignore[no-untyped-call]
        }
    if not pickle_path.is_file():
        raise InputError(f"it has neither {safetensors_path.name} nor {pickle_path.name}")
    return (
        _read_zip_checkpoint(pickle_path) if zipfile.is_zipfile(pickle_path) else _read_legacy_checkpoint(pickle_path)
    )


class _Tensor(NamedTuple):
    storage: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Unpickler(pickle.Unpickler):
    """Unpickles only a dictionary of tensors, so that a checkpoint cannot run code."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.storage_dtypes: dict[str, str] = {}

    @override
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda *fields: _Tensor(*fields[:4])
        if module == "torch" and name in _STORAGE_DTYPES:
            return _STORAGE_DTYPES[name]
        raise InputError(f"its checkpoint holds more than weights ({module}.{name})")

    @override
    def persistent_load(self, pid: Any) -> str:
        _, self.storage_dtypes[pid[2]], key, *_ = pid
        return str(key)


def _read_zip_checkpoint(path: Path) -> Weights:
    with open_archive(path, MAX_MODEL_BYTES) as archive, translate_archive_errors():
        root = archive.namelist()[0].partition("/")[0]
        with archive.open(f"{root}/data.pkl") as file:
            unpickler = _Unpickler(file)
            tensors = unpickler.load()
        storages = {
            key: _decode_floats(archive.read(f"{root}/data/{key}"), dtype)
            for key, dtype in unpickler.storage_dtypes.items()
        }
    return _build_arrays(tensors, storages)


def _read_legacy_checkpoint(path: Path) -> Weights:
    """Read the format before torch 1.6: three headers, tensors, storage keys, then data."""
    with path.open("rb") as file:
        for _ in range(3):
            _Unpickler(file).load()
        unpickler = _Unpickler(file)
        tensors, storages = unpickler.load(), {}
        for key in _Unpickler(file).load():
            dtype, count = unpickler.storage_dtypes[key], int.from_bytes(file.read(8), "little")
            size = min(count * np.dtype(_NUMPY_DTYPES[dtype]).itemsize, path.stat().st_size)
            storages[key] = _decode_floats(file.read(size), dtype)
    return _build_arrays(tensors, storages)


def _build_arrays(tensors: Mapping[str, _Tensor], storages: Weights) -> Weights:
    # This constructor checks that the view stays inside its buffer.
    return {
        name: np.ndarray(shape, np.float32, storages[key], 4 * offset, [4 * s for s in strides])
        for name, (key, offset, shape, strides) in tensors.items()
    }


def _decode_floats(data: bytes, dtype: str) -> NDArray[np.float32]:
    values = np.frombuffer(data, _NUMPY_DTYPES[dtype])
    if dtype == "BF16":  # The upper half of a float32.
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float32)
