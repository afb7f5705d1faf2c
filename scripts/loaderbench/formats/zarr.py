"""Zarr v3 through TensorStore."""

from loaderbench.formats.chunked_array import ChunkedArray

_array = ChunkedArray("zarr3", {"codecs": [{"name": "bytes"}]})
write, read = _array.write, _array.read
