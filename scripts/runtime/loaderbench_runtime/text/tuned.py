"""A sequence at its fastest. Parsing a NumPy file's header takes longer than copying its ids."""

from typing import Any

import numpy as np

HEADER_BYTES, TYPE_IN_HEADER = 128, slice(21, 24)


class Tuned:
    def from_bytes(self, encoded: bytes, target: Any) -> tuple[Any, int]:
        kind = str(encoded[TYPE_IN_HEADER], "ascii")
        ids = np.frombuffer(encoded, kind, -1, HEADER_BYTES)
        return ids, len(ids)

    def from_file(self, file: Any, starts: Any, ends: Any, length: int) -> Any:
        """A batch in one step, or None unless all its sequences are whole and of one type."""
        for kind in (np.dtype("<u2"), np.dtype("<u4")):
            if (ends - starts == HEADER_BYTES + length * kind.itemsize).all():
                shape = len(file) - length * kind.itemsize + 1, length
                rows = np.ndarray(shape, kind, file, strides=(1, kind.itemsize))
                sizes = np.frombuffer(file, np.uint8)[starts + TYPE_IN_HEADER.stop - 1] - ord("0")
                return rows[starts + HEADER_BYTES] if (sizes == kind.itemsize).all() else None
        return None
