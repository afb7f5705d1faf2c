"""CIFAR-10, binary and pickled.

`cifar10` reads binary or pickled batches, and stores them as PNG. A pickle can run no code.
"""

import io
import pickle
import posixpath
import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from loaderbench.errors import UserError
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.listing import Entry, Listing, listing_of
from loaderbench.sources.splits import choose_split
from loaderbench.sources.tree import read_table

CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
IMAGE_BYTES = 3 * 32 * 32
_BATCH = re.compile(r"(data_batch_\d+|test_batch)(\.bin)?")

Pixels = NDArray[np.uint8]


def batches_of(source: Source) -> list[str]:
    names = [name for name in source.files if _BATCH.fullmatch(posixpath.basename(name))]
    return [name for name in names if name.endswith(".bin")] or names  # users may have both


def read_cifar(source: Source) -> Listing:
    splits = {name: "test" if "test_batch" in name else "train" for name in batches_of(source)}
    wanted = source.spec.split
    chosen = choose_split(splits.values(), "test" if wanted == "val" else wanted, source.notes)
    source.explained.update([*splits, *(n for n in source.files if "batches.meta" in n)])
    pixels: dict[str, Pixels] = {}
    entries = []
    for name, split in splits.items():
        if split != chosen:
            continue
        data = read_table(name, source.files[name])
        labels, pixels[name] = (
            _binary(name, data) if name.endswith(".bin") else _pickled(name, data)
        )
        if not set(labels) <= set(range(len(CLASSES))):
            raise UserError(f"{name} is not a CIFAR-10 batch: it has labels outside 0 to 9.")
        entries += [Entry(f"{name}#{n}", CLASSES[y], (name, n)) for n, y in enumerate(labels)]

    def read(place: tuple[str, int]) -> Pixels:
        return pixels[place[0]][place[1]].reshape(3, 32, 32).transpose(1, 2, 0)

    source.split = chosen
    source.split_counts = {s: len(entries) if s == chosen else None for s in splits.values()}
    return replace(listing_of("cifar10", read, entries), why="it has CIFAR-10's batches")


def _binary(name: str, data: bytes) -> tuple[list[int], Pixels]:
    if len(data) % (1 + IMAGE_BYTES):
        raise UserError(f"{name} is cut off: its size is no multiple of {1 + IMAGE_BYTES} bytes.")
    records = np.frombuffer(data, np.uint8).reshape(-1, 1 + IMAGE_BYTES)
    return records[:, 0].tolist(), records[:, 1:]


def _pickled(name: str, data: bytes) -> tuple[list[int], Pixels]:
    try:
        loaded = _DataOnly(io.BytesIO(data), encoding="bytes").load()
        batch = {k.decode() if isinstance(k, bytes) else k: v for k, v in loaded.items()}
        labels = [int(label) for label in batch["labels"]]
        return labels, batch["data"].as_pixels(len(labels))
    except Exception as error:  # a damaged pickle can raise any kind
        raise UserError(f"{name} is not a CIFAR-10 batch: {error}.") from error


class _Inert:
    """Stands in for numpy's array and dtype, so that no numpy code runs on a pickle's word."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments
        self.state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def as_pixels(self, count: int) -> Pixels:
        if self.state is None:  # protocol 5: buffer, dtype, shape, order
            content, order = self.arguments[0], self.arguments[3]
        else:  # version, shape, dtype, Fortran order, content
            content, order = self.state[4], "F" if self.state[3] else "C"
        return np.frombuffer(content, np.uint8).reshape((count, IMAGE_BYTES), order=order)


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.split(".")[0] == "numpy" and name in (
            "_reconstruct",
            "_frombuffer",
            "ndarray",
            "dtype",
        ):
            return _Inert
        if (module, name) == ("_codecs", "encode"):  # how protocol 2 spells bytes
            return lambda text, _encoding: text.encode("latin-1")
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}, which is refused")
