"""torchcodec's frames of video, remembered one by one, since clips overlap."""

import sys
from contextlib import suppress
from typing import Any

import numpy as np
import torch

from loaderbench_runtime.speedup.cache.batches import stacked
from loaderbench_runtime.speedup.cache.calls import PureCall
from loaderbench_runtime.speedup.cache.files import identity_of
from loaderbench_runtime.speedup.cache.functions import remembering
from loaderbench_runtime.speedup.cache.values import Description, UnknownValueError

_MODULE, _OPENED = "torchcodec.decoders._video_decoder", "_loaderbench_opened"
_FIXED_TRANSFORMS = {"Resize", "CenterCrop"}


def _open(library: Any, decoder: Any, source: Any, **options: Any) -> None:
    """Notes what a decoder reads. One that was made outside of a sample has no such note."""
    opened = None
    with suppress(Exception):
        if {type(each).__name__ for each in options.get("transforms") or ()} - _FIXED_TRANSFORMS:
            raise UnknownValueError("a transform may draw its place as the decoder is made")
        is_fsspec = type(source).__name__ == "LocalFileOpener"  # as LeRobot opens its videos
        file = source.f if is_fsspec else source
        known = identity_of(file)
        if type(known) is not tuple:  # bytes are hashed once, and not for each frame
            file, known = None, Description(known).digest().hex()
        opened = file, known, Description(options, "torchcodec").digest().hex()
    library(decoder, source, **options)
    vars(decoder)[_OPENED] = opened


def _identity(given: Any) -> Any:
    decoder, place = given
    file, known, options = vars(decoder)[_OPENED]
    if file is not None and identity_of(file) != known:
        raise UnknownValueError("the file has changed since it was opened")
    return known, options, place


def _frames(decoder: Any, method: str, places: Any) -> Any:
    """What the method gives for those indices or seconds, or None if they cannot be remembered."""
    places = places.tolist() if type(places) in (torch.Tensor, np.ndarray) else places
    if type(places) is not list or not places or type(decoder).__module__ != _MODULE:
        return None

    def decode(inputs: list[Any]) -> list[Any]:
        batch = getattr(decoder, method)([place for _decoder, place in inputs])
        return list(zip(batch.data, batch.pts_seconds, batch.duration_seconds, strict=True))

    call = PureCall(f"torchcodec.{method}", identity_of=_identity)
    if not (frames := call.results([(decoder, each) for each in places], decode)):
        return None
    return sys.modules["torchcodec"].FrameBatch(*map(stacked, map(list, zip(*frames, strict=True))))


def _at(library: Any, decoder: Any, indices: Any) -> Any:
    return _frames(decoder, "get_frames_at", indices) or library(decoder, indices)


def _played_at(library: Any, decoder: Any, seconds: Any) -> Any:
    places = seconds if type(seconds) is list else None  # a tensor's may be rounded otherwise
    return _frames(decoder, "get_frames_played_at", places) or library(decoder, seconds)


def _range_of(decoder: Any, wanted: slice) -> Any:
    with suppress(TypeError, ValueError):
        if (indices := range(len(decoder))[wanted]).step > 0:
            return list(indices)
    return None


def _in_range(library: Any, decoder: Any, start: Any, stop: Any, step: Any = 1) -> Any:
    frames = _frames(decoder, "get_frames_at", _range_of(decoder, slice(start, stop, step)))
    return frames or library(decoder, start, stop, step)


def _one(decoder: Any, index: Any) -> Any:
    is_inside = isinstance(index, int | np.integer) and 0 <= index < len(decoder)
    return _frames(decoder, "get_frames_at", [int(index)] if is_inside else None)


def _frame_at(library: Any, decoder: Any, index: Any) -> Any:
    frames = _one(decoder, index)
    if not frames:
        return library(decoder, index)
    return sys.modules["torchcodec"].Frame(
        frames.data[0], frames.pts_seconds[0], frames.duration_seconds[0]
    )


def _item(library: Any, decoder: Any, key: Any) -> Any:
    if type(key) is slice and (
        frames := _frames(decoder, "get_frames_at", _range_of(decoder, key))
    ):
        return frames.data
    return frames.data[0] if (frames := _one(decoder, key)) else library(decoder, key)


_METHODS: dict[str, Any] = {
    "__init__": _open,
    "__getitem__": _item,
    "get_frame_at": _frame_at,
    "get_frames_at": _at,
    "get_frames_in_range": _in_range,
    "get_frames_played_at": _played_at,
}
PATCHES = [remembering(_MODULE, f"VideoDecoder.{name}", each) for name, each in _METHODS.items()]
