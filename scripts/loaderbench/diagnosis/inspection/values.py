"""Reads an array's values without a trace, and without waking torch's threads or a GPU."""

import ctypes
from typing import Any

import numpy as np

_MEMORY: Any = ctypes.c_char * 2**40
_TYPES = ("float64", "float32", "float16", "int64", "int32", "int16", "int8", "uint8", "bool")
_NUMPY_TYPES = {f"torch.{name}": np.dtype(name) for name in _TYPES}


def flat_values(array: Any) -> Any:
    """A flat NumPy array that is valid while `array` lives, or None if it cannot be read.

    A tensor's own numpy() would forbid it to be resized from then on.
    """
    if isinstance(array, np.ndarray | np.generic):
        return np.asarray(array).reshape(-1)
    try:
        if not array.is_cpu:
            return None
        dtype = _NUMPY_TYPES.get(str(array.dtype))
        if dtype is None:
            return array.detach().float().numpy().reshape(-1) if array.is_floating_point() else None
        if not array.is_contiguous():
            return array.detach().contiguous().numpy().reshape(-1)
        address = array.data_ptr()
        return (
            np.frombuffer(_MEMORY.from_address(address), dtype, array.numel()) if address else None
        )
    except (AttributeError, TypeError, RuntimeError):  # such as a sparse tensor
        return None


def array_of(array: Any) -> Any:
    """The same in the array's shape."""
    values = flat_values(array)
    return values if values is None else values.reshape(tuple(array.shape))
