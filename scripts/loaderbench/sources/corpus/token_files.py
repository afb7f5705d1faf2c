"""Reads files of token ids by their own header or index: NumPy's, llm.c's and Megatron's."""

import struct
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np

from loaderbench.errors import UserError
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.names import are_numbered_alike, folder_of
from loaderbench.sources.splits import split_mentioned
from loaderbench.sources.tree import reading
from loaderbench.workloads.source_files import suffix_of

RAW_TYPES = {"uint16": "<u2", "uint32": "<u4"}  # by `layout`
IDS_AT_ONCE = 2**18
_LLM_C_HEADER_BYTES = 1024
_LLM_C_TYPES = {(20240520, 1): "<u2", (20240801, 7): "<u4"}  # by magic number and version
_LLM_C_MAGIC = range(20240101, 20241232)  # its models and evaluations have such dates too
_MEGATRON_HEADER = struct.Struct("<9sQBQ")  # magic, version, type, sequences
_MEGATRON_TYPES = {1: "u1", 2: "i1", 3: "<i2", 4: "<i4", 5: "<i8", 8: "<u2"}
_IF_TOKENS = "If they are tokens all the same, say so with `layout: uint16` or `layout: uint32`."


class IdFile(NamedTuple):
    kind: Any
    shape: tuple[int, ...] | None  # None if nothing says how many ids there are


def is_token_file(name: str) -> bool:
    return suffix_of(name) in ("npy", "bin")


def index_of(name: str) -> str:
    return f"{name[:-3]}idx"


def ids_in(source: Source, name: str, file: IO[bytes]) -> Iterator[Any]:
    """Yields a file's ids in pieces. Its documents have their end tokens already."""
    kind, shape = _opened(source, name, file)
    size = 0
    while data := file.read(IDS_AT_ONCE * kind.itemsize):
        size += len(data)
        yield np.frombuffer(data, kind, len(data) // kind.itemsize)
    declared = size if shape is None else int(np.prod(shape)) * kind.itemsize
    if size % kind.itemsize or size < declared:
        raise UserError(f"{name} is cut off, or its ids are not {kind}.")
    if size > declared:
        raise UserError(f"{name} has {size - declared:,} bytes more than its header or index says.")


def refuse_other_arrays(source: Source, names: Sequence[str], length: int) -> None:
    """Refuses NumPy files that seem to hold images, waveforms or labels, and no ids."""
    arrays = [name for name in names if suffix_of(name) == "npy"]
    if not arrays:
        return
    with reading(arrays[0]), source.files[arrays[0]].open() as file:
        kind, shape = _of_numpy(arrays[0], file)
    assert shape is not None
    if source.spec.layout:
        return
    sign = None
    if in_class_folders(arrays):
        sign = "they lie in folders that look like classes"
    elif kind.itemsize == 1 or kind == np.int16:
        sign = f"they hold {kind}"
    elif len(shape) == 2 and len(arrays) > 1 and shape[1] not in (length, length + 1):
        sign = f"they have the shape {shape}"
    if sign:
        raise UserError(f"arrays such as {arrays[0]} seem to be no tokens: {sign}. {_IF_TOKENS}")


def in_class_folders(names: Sequence[str]) -> bool:
    folders = Counter(folder_of(name).rpartition("/")[2] for name in names)
    named = [folder for folder in folders if folder and not split_mentioned(folder)]
    return (len(named) > 1 and not are_numbered_alike(named)) or set(named) == {"0", "1"}


def _opened(source: Source, name: str, file: IO[bytes]) -> IdFile:
    """Reads the file's header or index, and leaves the file at its first id."""
    if suffix_of(name) == "npy":
        return _of_numpy(name, file)
    if index_of(name) in source.files:
        return _of_megatron(index_of(name), source.bytes_of(index_of(name)))
    header = file.read(_LLM_C_HEADER_BYTES)
    if len(header) == _LLM_C_HEADER_BYTES:
        magic, version, count = struct.unpack_from("<3i", header)
        if (magic, version) in _LLM_C_TYPES:
            return IdFile(np.dtype(_LLM_C_TYPES[magic, version]), (count,))
        if magic in _LLM_C_MAGIC and not any(header[-512:]):
            raise UserError(
                f"{name} is one of llm.c's files, but no shard of tokens. Move it away."
            )
    if source.spec.layout not in RAW_TYPES:
        raise UserError(
            f"{name} does not say how wide its ids are. Set `layout: uint16` or `layout: uint32`."
        )
    file.seek(0)
    return IdFile(np.dtype(RAW_TYPES[source.spec.layout]), None)


def _of_numpy(name: str, file: IO[bytes]) -> IdFile:
    npy: Any = np.lib.format
    try:
        is_first = npy.read_magic(file)[0] == 1
        read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, by_columns, kind = read_header(file)
    except ValueError as error:
        raise UserError(f"{name} is not a NumPy file.") from error
    if kind.kind not in "iu" or (by_columns and len(shape) > 1):
        raise UserError(f"{name} must hold whole numbers, row after row, and has {kind}.")
    if len(shape) > 2:
        raise UserError(f"{name} holds no tokens: it has the shape {shape}.")
    return IdFile(kind, shape)


def _of_megatron(name: str, index: bytes) -> IdFile:
    """Parses Megatron's index: a header, a count of documents that fairseq's lacks, and the
    lengths.
    """
    refusal = UserError(f"{name} is no memory-mapped index of Megatron's tokens, or is cut off.")
    if len(index) < _MEGATRON_HEADER.size:
        raise refusal
    magic, version, code, sequences = _MEGATRON_HEADER.unpack_from(index)
    tables = len(index) - _MEGATRON_HEADER.size - 12 * sequences  # a length and a pointer each
    if (magic, version) != (b"MMIDIDX\0\0", 1) or code not in _MEGATRON_TYPES or tables < 0:
        raise refusal
    lengths = np.frombuffer(index, "<i4", sequences, _MEGATRON_HEADER.size + min(8, tables))
    return IdFile(np.dtype(_MEGATRON_TYPES[code]), (int(lengths.sum(dtype=np.int64)),))
