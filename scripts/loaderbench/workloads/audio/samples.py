"""Prepares each audio file once: decodes all of it, and keeps its bytes."""

from typing import Any

from loaderbench.workloads.containers import cut_off, prepared, untouched
from loaderbench.workloads.contract import Unusable, Usable
from loaderbench_runtime.audio.decoders import has_frame_count
from loaderbench_runtime.containers import open_container

MAX_SECONDS = 3600
_UNKNOWN_SIZE = 0x7FFF0000  # and above, in a WAV file that was written to a pipe


def prepare(
    payload: Any, task: str, keep_bytes: bool = True, value_range: Any = None
) -> Usable | Unusable:
    """Decodes a file to its end. Its extent is its number of samples and their rate."""
    if task == "boxes":
        return Unusable("boxes are for images")
    return prepared(payload, "audio", _examined)


def _examined(data: bytes) -> Usable | Unusable:
    # FFmpeg takes a WAV file's length from its size, and so would not notice.
    if data[:4] == b"RIFF" and len(data) < int.from_bytes(data[4:8], "little") < _UNKNOWN_SIZE:
        return Unusable("cut off: it is shorter than its header says")
    samples = rate = 0
    with open_container(data) as container:
        if not container.streams.audio:
            return Unusable("no audio stream")
        declared_s = (container.duration or 0) / 1e6
        for frame in container.decode(audio=0):
            if frame.rate != (rate := rate or frame.rate):
                return Unusable("its sample rate changes")
            if max(declared_s, (samples := samples + frame.samples) / rate) > MAX_SECONDS:
                return Unusable(f"longer than the limit of {MAX_SECONDS // 60} minutes")
        # An MP3 file without this header has only a guess at its length.
        is_guessed = container.format.name == "mp3" and not has_frame_count(data)
    if not samples:
        return Unusable("it has no samples")
    return cut_off(samples / rate, 0 if is_guessed else declared_s) or untouched(
        data, (samples, rate)
    )
