"""A sequence at its fastest. Parsing a NumPy file's header takes longer than copying its ids."""

from typing import Any

import numpy as np

HEADER_BYTES, TYPE_IN_HEADER = 128, slice(21, 24)


class Tuned:
    def from_bytes(self, encoded: bytes, target: Any) -> tuple[Any, int]:
        kind = str(encoded[TYPE_IN_HEADER], "ascii")
        ids = np.frombuffer(encoded, kind, -1, HEADER_BYTES)
        return ids, len(ids)
