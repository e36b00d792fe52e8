"""Tensors from a checkpoint in the format before PyTorch 1.6, in which I3D's and VGGish's weights are published.

torch.load reads that format only if it may run the file's code. Here a file can name nothing but a dictionary and
descriptions of tensors, whose bounds NumPy checks.
"""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

MAGIC = 0x1950A86A20F9469CFC6C
STORAGE_TYPES = {"FloatStorage": "<f4", "DoubleStorage": "<f8", "HalfStorage": "<f2", "LongStorage": "<i8"}


class _View(NamedTuple):
    """A tensor within a storage. Offset and strides count elements."""

    storage: tuple[str, int]  # its key, and where it begins
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Describer(pickle.Unpickler):
    types: dict[str, str]  # of each storage, by its key

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                return lambda *arguments: _View(*arguments[:4])
            case "torch._utils", "_rebuild_parameter":
                return lambda view, *_: view
            case "torch" | "torch.cuda", _ if name in STORAGE_TYPES:
                return STORAGE_TYPES[name]
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a tensor")

    def persistent_load(self, description: Any) -> tuple[str, int]:
        _, kind, key, _, _, part = description
        if kind not in STORAGE_TYPES.values():
            raise pickle.UnpicklingError("a storage is of no known type")
        self.types[key] = kind
        return key, part[1] if part else 0


def read_old_checkpoint(path: Path) -> dict[str, torch.Tensor]:
    types: dict[str, str] = {}
    with path.open("rb") as file:

        def next_value() -> Any:
            describer = _Describer(file, encoding="utf-8")
            describer.types = types
            return describer.load()

        if next_value() != MAGIC:
            raise ValueError("it is no checkpoint")
        _version, _machine, views, keys = (next_value() for _ in range(4))
        storages = {key: _read_storage(file, types[key]) for key in keys}
    tensors = {}
    for name, ((key, first), offset, shape, strides) in views.items():
        storage = storages[key]
        offset, strides = (first + offset) * storage.itemsize, [stride * storage.itemsize for stride in strides]
        tensors[name] = torch.from_numpy(np.ndarray(shape, storage.dtype, storage, offset, strides))
    return tensors


def _read_storage(file: IO[bytes], kind: str) -> NDArray[Any]:
    count = int.from_bytes(file.read(8), "little")
    storage = np.fromfile(file, kind, count)
    if not 0 < len(storage) == count:  # NumPy checks no bounds against an empty buffer
        raise EOFError("a storage is cut short")
    return storage
