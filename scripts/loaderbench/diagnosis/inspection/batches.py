"""Counts and fingerprints the samples in a batch of any form."""

import math
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from loaderbench.diagnosis.inspection.parts import attributes
from loaderbench.diagnosis.inspection.values import flat_values

VALUES, UNREADABLE = 1024, 0  # of an array in its fingerprint, and the fingerprint of none
_PLAIN = (str, bytes, int, float)
DEEPEST, MOST_FIELDS = 5, 16


def _shape(value: Any) -> tuple[int, ...] | None:
    with suppress(AttributeError, KeyError, TypeError, RuntimeError):
        return tuple(map(int, value.shape))
    return None


def _parts(value: Any) -> dict[Any, Any]:
    if hasattr(type(value), "shape"):
        return {}
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return dict(value if isinstance(value, Mapping) else attributes(value))


def walk(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    yield path, value
    if len(path) < DEEPEST:
        for key, part in list(_parts(value).items())[:MOST_FIELDS]:
            yield from walk(part, (*path, key))


def _holds_samples(value: Any) -> bool:
    """A list of samples, and not a batch's few fields."""
    if not isinstance(value, list | tuple) or not value:
        return False
    kinds = {
        (type(each), len(_shape(each) or ()), str(getattr(each, "dtype", ""))) for each in value
    }
    are_plain = isinstance(value[0], str | bytes | int | float | dict)
    return len(kinds) == 1 and (len(value) > 2 or are_plain)


def samples_in(batch: Any) -> int:
    """Counts the samples of a batch that was not collated from a list of them."""
    found = list(walk(batch))
    arrays = [value for _path, value in found if _shape(value)]
    has_scalar = any(isinstance(v, int) or _shape(v) == () for v in _parts(batch).values())
    if has_scalar and len(arrays) < 2 and not _holds_samples(batch):
        return 1  # one sample with its label
    sized = [value for _path, value in found if _shape(value) or _holds_samples(value)]
    # Beside stacked images, the first array may count boxes.
    is_flat = not any(_holds_samples(each) for each in sized[:1])
    stacked = [each for each in sized if is_flat and len(_shape(each) or ()) > 3]
    return next(((_shape(e) or [len(e)])[0] for e in stacked + sized), int(batch is not None))


def arrays_in(value: Any) -> list[Any]:
    """All of them, also in a long list."""
    if _is_array(value):
        return [value]
    if isinstance(value, list | tuple) and len(value) > MOST_FIELDS:
        return arrays_in(value[0]) * len(value)
    return [each for _path, each in walk(value) if _is_array(each)]


def _is_array(value: Any) -> bool:
    has_size = hasattr(type(value), "itemsize") or hasattr(type(value), "element_size")
    return has_size and _shape(value) is not None


def values_in(arrays: list[Any]) -> int:
    return sum(math.prod(each.shape) for each in arrays)


def bytes_in(arrays: list[Any]) -> int:
    sizes = (getattr(each, "itemsize", None) or each.element_size() for each in arrays)
    return sum(math.prod(each.shape) * size for each, size in zip(arrays, sizes, strict=True))


def fingerprint(value: Any, depth: int = 0) -> int:
    """A checksum that is the same in every process. Of a large array, it takes a part."""
    if isinstance(value, _PLAIN):
        return zlib.crc32(value if isinstance(value, bytes) else ascii(value).encode())
    if hasattr(type(value), "reshape"):
        if (flat := flat_values(value)) is None:
            return UNREADABLE
        some = flat[:: len(flat) // VALUES | 1]
        return zlib.crc32(ascii(some.tolist()).encode() if some.dtype.hasobject else some.tobytes())
    if hasattr(type(value), "getpixel"):  # Pillow's image, which is left undecoded
        return fingerprint([value.size, getattr(value, "filename", "")])
    parts = _parts(value) if depth < DEEPEST else {}
    if len(parts) > MOST_FIELDS and isinstance(parts.get(0), int | float):  # such as token ids
        return zlib.crc32(ascii(value[:VALUES]).encode())
    inner = [fingerprint(each, depth + 1) for each in islice(parts.values(), MOST_FIELDS)]
    return zlib.crc32(ascii(inner).encode())


def field_fingerprints(sample: Any) -> tuple[int, ...]:
    """A fingerprint of each field of one sample."""
    parts = sample if type(sample) is tuple else _parts(sample).values()
    if not parts or len(parts) > MOST_FIELDS:
        return (fingerprint(sample),)
    return tuple([fingerprint(each, 1) for each in parts])


def place_of(path: tuple[Any, ...]) -> str:
    return "batch" + "".join(f"[{key!r}]" for key in path)


def sample_fingerprints(batch: Any, count: int) -> list[tuple[int, ...]]:
    """A fingerprint of each field of each sample in a batch."""

    def fields(value: Any, depth: int) -> Iterator[Any]:
        shape = _shape(value)
        if (
            shape[:1] == (count,)
            if shape is not None
            else _holds_samples(value) and len(value) == count
        ):
            yield value
        elif depth < DEEPEST:
            for part in _parts(value).values():
                yield from fields(part, depth + 1)

    columns = [[fingerprint(each) for each in field] for field in fields(batch, 0)]
    return list(zip(*columns, strict=True)) or [(fingerprint(batch),)] * count


def has_images(batch: Any) -> bool:
    """Whether it holds images with one or three channels, stacked or in a list."""
    shapes = [shape for _path, value in walk(batch) if (shape := _shape(value))]
    stacked = [shape[1:] for shape in shapes if len(shape) == 4]
    listed = [shape for shape in shapes if len(shape) == 3 and shape[0] == 3]
    return any(each[1] >= 8 and (each[0] in (1, 3) or each[2] == 3) for each in stacked + listed)
