"""A Zstandard file, unpacked by PyArrow."""

import io
from typing import IO, Any

import pyarrow as pa


class _KeptOpen(io.BufferedReader):
    def close(self) -> None:
        """PyArrow closes what it read from, and the file is read a second time."""


class _Unpacked(io.RawIOBase):
    """It can be rewound, as a GzipFile can."""

    def __init__(self, packed: Any) -> None:
        self._packed = _KeptOpen(packed)
        self.seek(0)

    def readable(self) -> bool:
        return True

    seekable = readable

    def tell(self) -> int:
        return self._place

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        assert (offset, whence) == (0, io.SEEK_SET)
        self._packed.seek(0)
        self._stream, self._place = pa.CompressedInputStream(self._packed, "zstd"), 0
        return 0

    def readinto(self, buffer: Any) -> int:
        self._place += (count := self._stream.readinto(buffer))
        return count


def open_zstandard(packed: IO[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Unpacked(packed))
