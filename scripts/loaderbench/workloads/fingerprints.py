"""A few values from every sample, cheap enough to take while the clock runs."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

VALUES = 16
# Even a transform that only flips repeats half of its samples. Chance passes this once in 10^11.
REPEATED_SHARE, FEWEST_PAIRS = 0.9, 64


def as_array(tensor: Any) -> Any:
    """A view, unless it has to come from a GPU."""
    if str(getattr(tensor, "dtype", "")) == "torch.bfloat16":  # which NumPy lacks
        tensor = tensor.float()
    return tensor.cpu().numpy() if hasattr(tensor, "cpu") else np.asarray(tensor)


def fingerprints_of(samples: Any) -> Any:
    """Takes N x VALUES from the middle line of a batch's samples: one page of memory for each."""
    if isinstance(samples, list | tuple):
        return np.stack([_along_the_middle(each, 0) for each in samples])
    if samples.ndim in (2, 3) and str(samples.dtype).endswith("int64"):  # tokens: all count
        rows = as_array(samples).reshape(len(samples), -1, samples.shape[-1])
        count = rows[0].size  # a place has the same weight however long the padding is
        weights = _weights(2 ** count.bit_length())[:count].reshape(rows.shape[:0:-1])
        return np.repeat(np.einsum("nrl,lr->n", rows, weights)[:, None], VALUES, axis=1)
    return _along_the_middle(samples, 1)


@cache
def _weights(length: int) -> Any:
    """The checksum's weights.

    They are odd, so that an overflow hides no change of a single value.
    """
    return np.random.RandomState(0).randint(0, 2**62, length, np.int64) | 1


def _along_the_middle(tensor: Any, kept_axes: int) -> Any:
    if not getattr(tensor, "is_cuda", False) and str(tensor.dtype) != "torch.bfloat16":
        tensor = as_array(tensor)  # NumPy indexes ten times faster
    middle = (*[slice(None)] * kept_axes, *(side // 2 for side in tensor.shape[kept_axes:-1]))
    return as_array(tensor[middle])[..., _places(tensor.shape[-1])]


@cache
def _places(length: int) -> Any:
    return (2 * np.arange(VALUES) + 1) * length // (2 * VALUES)


def reuse_fault(epochs: Sequence[tuple[Sequence[int], Any]]) -> str | None:
    """Finds a random transform's results used again. An epoch is its ids and their fingerprints."""
    last: dict[int, bytes] = {}
    for number, (ids, fingerprints) in enumerate(epochs, 1):
        varied = np.flatnonzero(fingerprints.min(axis=1) != fingerprints.max(axis=1)).tolist()
        now = {ids[place]: fingerprints[place].tobytes() for place in varied}
        pairs = now.keys() & last.keys()
        same = sum(now[each] == last[each] for each in pairs)
        if len(pairs) >= FEWEST_PAIRS and same > REPEATED_SHARE * len(pairs):
            return (
                f"epoch {number}: {same:,} of {len(pairs):,} samples are just as in the epoch "
                "before, so the random transform was kept and not done anew"
            )
        last = now
    return None
