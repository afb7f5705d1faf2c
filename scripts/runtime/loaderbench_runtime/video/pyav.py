"""A video's frames through PyAV, numbered in the order in which they are shown."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from loaderbench_runtime.containers import open_container
from loaderbench_runtime.video.transforms import Clip

_UNSPECIFIED = 2  # in FFmpeg's lists of transfer functions and of primaries


def video_stream(container: Any) -> Any:
    """The container's video stream, or None. A cover picture does not count."""
    for stream in container.streams.video:
        if stream.codec_context and not stream.disposition & stream.disposition.attached_pic:
            stream.codec_context.thread_count = 1
            return stream
    return None


class Upright:
    """Turns frames into RGB arrays as a player shows them, scaled for the clip if there is one."""

    def __init__(self, clip: Clip | None = None) -> None:
        from av.video.reformatter import VideoReformatter

        self._clip, self._scaler, self._converter = clip, VideoReformatter(), VideoReformatter()

    def __call__(self, frame: Any) -> Any:
        # PyAV 17, the last for Python 3.10, fails on reserved tags. Neither affects the pixels.
        frame.color_trc = frame.color_primaries = _UNSPECIFIED
        small = frame
        if self._clip:  # FFmpeg has fast code for each of the two steps, but not for both at once
            small = self._scaler.reformat(
                frame, *self._clip.scaled(frame.width, frame.height), threads=1
            )
        pixels = self._converter.reformat(small, format="rgb24", threads=1).to_ndarray()
        return np.rot90(pixels, turns) if (turns := round(frame.rotation / 90)) else pixels


def all_frames(encoded: bytes) -> Iterator[Any]:
    with open_container(encoded) as container:
        yield from container.decode(video_stream(container))


class PyAv:
    library = "av"

    def __init__(self, encoded: bytes) -> None:
        """Opens a video and counts its packets, since a header's count may be wrong or missing."""
        self._container = container = open_container(encoded)
        stream = video_stream(container)
        self._codec = stream.codec_context
        self._packets = [packet for packet in container.demux(stream) if packet.size]
        times = [packet.pts for packet in self._packets if not packet.is_discard]
        self.count = len(times)
        # AVI stores no times of showing, and FFmpeg's guesses are wrong once frames are reordered.
        are_guessed = container.format.name == "avi" and self._codec.has_b_frames
        are_known = not are_guessed and None not in times and len(set(times)) == len(times)
        self.times = sorted(times) if are_known else None

    def in_order(self) -> Iterator[Any]:
        for packet in (*self._packets, None):
            yield from self._codec.decode(packet)

    def full_size(self, numbers: Sequence[int]) -> Any:
        """Decodes as torchvision's read_video did: the whole span becomes RGB, and is then thinned
        out.
        """
        span = map(Upright(), islice(self.in_order(), numbers[0], numbers[-1] + 1))
        kept = {n: pixels for n, pixels in enumerate(span, numbers[0]) if n in numbers}
        return np.stack([kept[n] for n in numbers])

    def scaled(self, numbers: Sequence[int], clip: Clip) -> Any:
        keys, convert, kept = (
            [self.times[n] if self.times else n for n in numbers],
            Upright(clip),
            {},
        )
        for key, frame in self._from_a_keyframe(keys) if self.times else enumerate(self.in_order()):
            if key in keys:
                kept[key] = convert(frame)
            if key == keys[-1]:
                break
        return [kept[key] for key in keys]

    def _from_a_keyframe(self, wanted: Sequence[int]) -> Iterator[tuple[int, Any]]:
        packets = self._packets
        starts = (n for n, p in enumerate(packets) if p.is_keyframe and p.pts <= wanted[0])
        for packet in (*packets[max(starts, default=0) :], None):
            # A frame that is neither wanted nor referred to by another is not decoded at all.
            self._codec.skip_frame = "NONREF" if packet and packet.pts not in wanted else "DEFAULT"
            yield from ((frame.pts, frame) for frame in self._codec.decode(packet))
