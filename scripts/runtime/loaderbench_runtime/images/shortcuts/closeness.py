"""Compares samples: pictures may differ a little, and everything else not at all."""

import pickle
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image

MOST_LEVELS = 1.5  # of 255, in the mean
_MARGIN = 0.9  # since the size of a level in normalised floats is an estimate
_MOST_MASK_VALUES, _LEAST_SIDE, _DEEPEST = 32, 8, 8


class Leaf(NamedTuple):
    place: str  # in the sample, with the types on the way
    value: Any  # an array, or bytes


def leaves_of(value: Any, place: str = "", depth: int = 0) -> Iterator[Leaf]:
    place += f"/{type(value).__name__}"
    if isinstance(value, Image.Image):
        yield Leaf(f"{place} {value.mode}", np.asarray(value))
    elif torch.is_tensor(value) and value.layout == torch.strided and not value.is_nested:
        tensor = value.detach().cpu()
        tensor = tensor.float() if tensor.dtype == torch.bfloat16 else tensor
        yield Leaf(f"{place} {value.dtype}", tensor.numpy().copy())
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        yield Leaf(f"{place} {value.dtype}", np.array(value))
    elif depth < _DEEPEST and (parts := _parts_of(value)):
        for key, part in parts:
            yield from leaves_of(part, f"{place}[{key!r}]", depth + 1)
    else:
        pickled = b""
        with suppress(Exception):  # then only its type is compared
            pickled = pickle.dumps(value)
        yield Leaf(place, pickled)


def _parts_of(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple):
        return list(enumerate(value))
    return list(getattr(value, "__dict__", {}).items()) if is_dataclass(value) else []


def difference(wanted: Sequence[Sequence[Leaf]], got: Sequence[Sequence[Leaf]]) -> str:
    """How two runs' samples differ, in words, or "" if they are close enough."""
    if [list(map(_form, each)) for each in wanted] != [list(map(_form, each)) for each in got]:
        return "the samples had another form"
    pairs: dict[str, list[tuple[Any, Any]]] = {}
    for sample, other in zip(wanted, got, strict=True):
        for leaf, twin in zip(sample, other, strict=True):
            pairs.setdefault(leaf.place, []).append((leaf.value, twin.value))
    is_first = True
    for place, values in pairs.items():
        is_picture = _is_picture(place, [each for each, _twin in values], is_first)
        is_first = is_first and not is_picture
        if is_picture and not (levels := _levels_apart(values)) <= _MARGIN * MOST_LEVELS:
            return f"the pixels differed by {levels:.1f} levels"
        if not is_picture and not all(_are_equal(*pair) for pair in values):
            return "a target differed"
    return ""


def _form(leaf: Leaf) -> tuple[str, Any]:
    return leaf.place, getattr(leaf.value, "shape", None)


def _are_equal(value: Any, twin: Any) -> bool:
    return (
        value == twin if isinstance(value, bytes) else np.array_equal(value, twin, equal_nan=True)
    )


def _is_picture(place: str, values: Sequence[Any], is_first: bool) -> bool:
    """Tells an input from a mask, which has few values, and from a later map of one channel."""
    first = values[0]
    if not all(isinstance(each, np.ndarray) for each in values) or "/Mask " in place:
        return False
    if first.dtype != np.uint8 and first.dtype.kind != "f":
        return False
    if sum(side >= _LEAST_SIDE for side in first.shape) < 2 or not (is_first or 3 in first.shape):
        return False
    return any(len(np.unique(_thinned(each))) > _MOST_MASK_VALUES for each in values)


def _levels_apart(pairs: Sequence[tuple[Any, Any]]) -> float:
    """The mean difference. For floats, the range that the samples span counts as 255 levels."""
    mean = np.mean([np.abs(_thinned(a).astype(np.float32) - _thinned(b)).mean() for a, b in pairs])
    if pairs[0][0].dtype == np.uint8:
        return float(mean)
    low, high = np.percentile(np.concatenate([_thinned(a) for a, _b in pairs]), [0.1, 99.9])
    return float(255 * mean / max(high - low, 1e-12))


def _thinned(values: Any) -> Any:
    """Every so many values. The step is a prime, so that it meets every channel and column."""
    return values.reshape(-1)[:: 31 if values.size > 30_000 else 1]
