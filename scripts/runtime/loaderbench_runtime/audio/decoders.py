"""The decoders that are compared. Each gives mono float32 at a rate, with its usual resampler.

With `seconds`, one may stop once it has that much.
"""

import io
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from loaderbench_runtime.containers import open_container


def _mono(channels: Any) -> Any:
    """The mean of the channels. FFmpeg's own mix would be louder."""
    return channels[0] if len(channels) == 1 else channels.mean(axis=0)


def by_soundfile(encoded: bytes, rate: int, seconds: float | None = None) -> Any:
    """Decodes with libsndfile, or with PyAV what that cannot read, such as WebM or
    streamed FLAC.
    """
    import soundfile
    import soxr

    if not _states_its_length(encoded):
        return by_pyav(encoded, rate, seconds)
    try:
        with soundfile.SoundFile(io.BytesIO(encoded)) as file:
            own_rate = file.samplerate
            count = math.ceil(seconds * own_rate) if seconds else -1
            samples = _mono(file.read(count, "float32", always_2d=True).T)
    except (soundfile.SoundFileError, ValueError, MemoryError):
        return by_pyav(encoded, rate, seconds)
    if not len(samples):
        return by_pyav(encoded, rate, seconds)
    return samples if own_rate == rate else soxr.resample(samples, own_rate, rate)


def _states_its_length(encoded: bytes) -> bool:
    """Whether this is no MP3 file without a count of its frames, which libsndfile may cut short."""
    start = bytes(encoded[:3])
    is_mp3 = start == b"ID3" or (start[:1] == b"\xff" and start[1:2] >= b"\xe0")
    return not is_mp3 or has_frame_count(encoded)


def has_frame_count(mp3: bytes) -> bool:
    start = bytes(mp3[: 2**20])
    return any(tag in start for tag in (b"Xing\0", b"Info\0", b"VBRI"))


def by_torchcodec(encoded: bytes, rate: int, seconds: float | None = None) -> Any:
    from torchcodec.decoders import AudioDecoder

    decoder = AudioDecoder(bytes(encoded), sample_rate=rate)
    return _mono(decoder.get_samples_played_in_range(0, seconds).data.numpy())


def by_pyav(encoded: bytes, rate: int | None, seconds: float | None = None) -> Any:
    """Decodes with PyAV. Without a rate, it keeps the file's own."""
    from av import AudioResampler

    resampler, parts, decoded_s = AudioResampler("fltp", rate=rate), [], 0.0
    with open_container(encoded) as container:
        for frame in container.decode(audio=0):
            parts += resampler.resample(frame)
            if (decoded_s := decoded_s + frame.samples / frame.rate) > (seconds or math.inf):
                break
    parts += resampler.resample(None)
    return np.concatenate([np.zeros(0, np.float32), *(_mono(p.to_ndarray()) for p in parts)])


class Decoder(NamedTuple):
    decode: Callable[..., Any]
    libraries: tuple[str, ...]


DECODERS = {
    "soundfile": Decoder(by_soundfile, ("soundfile", "soxr")),
    "torchcodec": Decoder(by_torchcodec, ("torchcodec",)),
    "pyav": Decoder(by_pyav, ("av",)),
}
