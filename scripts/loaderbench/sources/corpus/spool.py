"""A temporary file of token ids, so that memory does not grow with a corpus."""

import os
import tempfile
from typing import Any

import numpy as np

ID_BYTES = 4


class Spool:
    def __init__(self, dtype: type[np.int32] | type[np.uint32]) -> None:
        self._dtype, self._file = dtype, tempfile.TemporaryFile()  # noqa: SIM115
        self.length = 0

    def append(self, ids: Any) -> None:
        self._file.write(ids.astype(self._dtype, copy=False).tobytes())
        self.length += ids.size

    def read(self, start: int, count: int) -> Any:
        stored = os.pread(self._file.fileno(), ID_BYTES * count, ID_BYTES * start)
        return np.frombuffer(stored, self._dtype)

    def flush(self) -> None:
        """Comes before any reading, and before the readers are forked."""
        self._file.flush()
