"""A stored sequence: a NumPy file of 16 bits a token, or of 32 if one of its ids needs them."""

import io
from typing import Any

import numpy as np


def ids_in(encoded: bytes) -> Any:
    return np.load(io.BytesIO(encoded)).astype(np.int64)
