"""N5 through TensorStore."""

from loaderbench.formats.chunked_array import ChunkedArray

# N5 varies its first dimension fastest, so the axes are reversed to spare it a transposition.
_array = ChunkedArray("n5", {"compression": {"type": "raw"}}, reverse_axes=True)
write, read = _array.write, _array.read
