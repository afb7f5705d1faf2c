"""Just enough of HTTP/1.1 to find where a message ends, and pass it on byte for byte."""

from collections.abc import Iterator
from io import BufferedReader
from typing import NamedTuple


class Head(NamedTuple):
    raw: bytes
    first_line: str
    length: int
    chunked: bool
    closes: bool

    @property
    def is_head(self) -> bool:
        return self.first_line.startswith("HEAD ")

    def without_expect(self) -> bytes:
        """Spares the relay an interim response; the client then sends its body unasked."""
        lines = self.raw.splitlines(keepends=True)
        return b"".join(line for line in lines if not line.lower().startswith(b"expect:"))


def read_head(stream: BufferedReader) -> Head | None:
    """None if the peer closed the connection."""
    lines = []
    while (line := stream.readline()) != b"\r\n":
        if not line:
            return None
        lines.append(line)
    fields = (line.decode("latin-1").lower().partition(":") for line in lines[1:])
    headers = {name: value.strip() for name, _colon, value in fields}
    return Head(
        b"".join(lines) + b"\r\n",
        lines[0].decode("latin-1"),
        int(headers.get("content-length", 0)),
        "chunked" in headers.get("transfer-encoding", ""),
        headers.get("connection") == "close",
    )


def body_of(head: Head, stream: BufferedReader, piece_bytes: int) -> Iterator[bytes]:
    if not head.chunked:
        yield from _exactly(head.length, stream, piece_bytes)
        return
    while size := int((line := _line(stream)).partition(b";")[0], 16):
        yield line
        yield from _exactly(size + 2, stream, piece_bytes)
    while line != b"\r\n":  # the last chunk, then any trailers
        yield line
        line = _line(stream)
    yield line


def _line(stream: BufferedReader) -> bytes:
    if not (line := stream.readline()):
        raise ConnectionResetError
    return line


def _exactly(size: int, stream: BufferedReader, piece_bytes: int) -> Iterator[bytes]:
    while size:
        if not (piece := stream.read(min(size, piece_bytes))):
            raise ConnectionResetError
        size -= len(piece)
        yield piece
