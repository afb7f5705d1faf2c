"""Cuts segments from a recording, without loss: as FLAC, or as WAV if that cannot hold them."""

import io
from collections.abc import Callable
from typing import Any

import av
import numpy as np

from loaderbench_runtime.containers import open_container

MOST_DECODED_BYTES = 2**31
SLACK_S = 0.05  # by which a list's rounded times may pass the recording's end


def cutter(encoded: bytes) -> Callable[[float, float | None], bytes]:
    samples, rate, layout = _decoded(encoded)

    def cut(offset: float, duration: float | None) -> bytes:
        whole_s = samples.shape[1] / rate
        end = whole_s if duration is None else offset + duration
        if end > whole_s + SLACK_S or offset >= whole_s:
            raise ValueError(f"it ends at {max(end, offset):g} s, and its file at {whole_s:g} s")
        part = samples[:, round(offset * rate) : round(end * rate)]
        if not part.size:
            raise ValueError("it has no samples")
        return encoded if part.shape == samples.shape else _file_of(part, rate, layout)

    return cut


def _decoded(encoded: bytes) -> tuple[Any, int, str]:
    """The channels' samples, in 16 bits if the file has those, with their rate and layout."""
    parts, size = list[Any](), 0
    try:
        with open_container(encoded) as container:
            stream = container.streams.audio[0]
            planar = av.AudioResampler("s16p" if stream.format.name[:3] == "s16" else "fltp")
            for frame in container.decode(stream):
                parts += (each.to_ndarray() for each in planar.resample(frame))
                if parts and (size := size + parts[-1].nbytes) > MOST_DECODED_BYTES:
                    raise ValueError("its recording is past the limit of 2 GiB when it is decoded")
            return np.concatenate([parts[0], *parts[1:]], axis=1), stream.rate, f"{len(parts[0])}c"
    except (av.FFmpegError, IndexError) as error:
        raise ValueError("its recording is not audio that FFmpeg can read to its end") from error


def _file_of(samples: Any, rate: int, layout: str) -> bytes:
    kind, codec, form = (
        ("flac", "flac", "s16") if samples.dtype == np.int16 else ("wav", "pcm_f32le", "flt")
    )
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples.T).reshape(1, -1), form, layout)
    frame.rate = rate
    with av.open(output := io.BytesIO(), "w", kind, {"fflags": "+bitexact"}) as container:
        stream: Any = container.add_stream(codec, rate, layout=layout, format=form)
        container.mux([*stream.encode(frame), *stream.encode()])
    return output.getvalue()
