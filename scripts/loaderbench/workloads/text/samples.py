"""Stores a sequence of ids as a NumPy file, in the narrowest type that holds them."""

import hashlib
import io
from typing import Any

import numpy as np

from loaderbench.workloads.contract import Usable


def prepare(payload: Any, task: str, keep_bytes: bool = True, value_range: Any = None) -> Usable:
    """Encodes a sequence, which `payload` holds as an array of ids."""
    np.save(output := io.BytesIO(), payload.astype("<u2" if payload.max() < 2**16 else "<u4"))
    encoded = output.getvalue()
    return Usable(encoded, hashlib.sha256(encoded).digest(), (len(payload),), None)
