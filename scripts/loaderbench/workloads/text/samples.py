"""A stored sequence: a NumPy file of 16 bits a token, or of 32 if one of its ids needs them."""

import hashlib
import io
from typing import Any

import numpy as np

from loaderbench.workloads.contract import Usable


def prepare(payload: Any, task: str, keep_bytes: bool = True, value_range: Any = None) -> Usable:
    """`payload` is an array of ids."""
    np.save(output := io.BytesIO(), payload.astype("<u2" if payload.max() < 2**16 else "<u4"))
    encoded = output.getvalue()
    return Usable(encoded, hashlib.sha256(encoded).digest(), len(payload), 1, None)


def ids_in(encoded: bytes) -> Any:
    return np.load(io.BytesIO(encoded)).astype(np.int64)
