"""Stores an example as a NumPy file of L x 2."""

import hashlib
import io
from typing import Any

import numpy as np

from loaderbench.workloads.contract import Usable
from loaderbench_runtime.batches import IGNORED_LABEL


def prepare(payload: Any, task: str, keep_bytes: bool = True, value_range: Any = None) -> Usable:
    """Encodes an example, which `payload` holds as an array of pairs of an id and its label."""
    np.save(output := io.BytesIO(), np.ascontiguousarray(payload, "<i4"))
    encoded = output.getvalue()
    doubt = "have no token with a label" if (payload[:, 1] == IGNORED_LABEL).all() else ""
    return Usable(encoded, hashlib.sha256(encoded).digest(), (len(payload),), None, doubt=doubt)
