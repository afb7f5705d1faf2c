"""Video and audio files for the tests, ordinary and odd."""

import io
import wave
from fractions import Fraction

import av
import numpy as np
from PIL import Image


def scene(seed, number, size=(128, 96)):
    """A fixed background, and a patch that is new in each frame."""

    def texture(*seeds):
        coarse = np.random.default_rng(seeds).integers(30, 225, (6, 8, 1), np.uint8).repeat(3, 2)
        return np.array(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC))

    pixels = texture(seed)
    pixels[24:72, 32:96] = texture(seed, number + 1)[24:72, 32:96]
    pixels[..., 2] //= 2
    return pixels


def video(seed=0, count=40, kind="mp4", codec="libx264", gaps=(1,), size=(128, 96), **options):
    with av.open(output := io.BytesIO(), "w", kind) as container:
        stream = container.add_stream(codec, 25, {"g": "12", "bf": "2", "b": "600k"} | options)
        stream.width, stream.height, time = *size, 0
        for number in range(count):
            frame = av.VideoFrame.from_ndarray(scene(seed, number, size), "rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 25)
            time += gaps[number % len(gaps)]
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return output.getvalue()


def rotated(mp4):
    """As a phone marks an upright video: a quarter turn clockwise in its track's matrix."""
    matrix = np.array([0, 2**16, 0, -(2**16), 0, 0, 0, 0, 2**30], ">i4").tobytes()
    start = mp4.rindex(b"tkhd") + 44
    return mp4[:start] + matrix + mp4[start + len(matrix) :]


def with_frame_count(avi, count):
    start = avi.index(b"strh") + 40
    return avi[:start] + count.to_bytes(4, "little") + avi[start + 4 :]


def odd_videos():
    reordered = {"x264-params": "b-adapt=0"}
    return {
        "a/plain.mp4": video(0, **reordered),
        "a/open-gop.mp4": video(1, **{"x264-params": "b-adapt=0:open-gop=1"}),
        "a/no-count.mkv": video(2, kind="matroska", **reordered),
        "a/vp9.webm": video(3, kind="webm", codec="libvpx-vp9", deadline="realtime"),
        "a/mpeg4.avi": video(4, kind="avi", codec="mpeg4", bf="0"),
        "b/reordered.avi": video(5, kind="avi", codec="mpeg4"),
        "b/variable-rate.mp4": video(6, gaps=(1, 3, 1, 7)),
        "b/rotated.mp4": rotated(video(7)),
        "b/short.mp4": video(8, count=3),
        "b/wrong-count.avi": with_frame_count(video(9, kind="avi", codec="mpeg4", bf="0"), 44),
    }


def tones(seed, seconds, rate):
    times, rng = np.arange(round(seconds * rate)) / rate, np.random.default_rng(seed)
    pitches = rng.uniform(150, 1200, (4, 1))
    return 0.15 * np.sin(2 * np.pi * pitches * times * (1 + times / 9)).sum(axis=0)


def wav(seed=0, seconds=0.8, rate=16_000, channels=1):
    with wave.open(output := io.BytesIO(), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        sound = np.stack([tones(seed + n, seconds, rate) for n in range(channels)], axis=1)
        file.writeframes((sound * 2**15).astype("<i2").tobytes())
    return output.getvalue()


def compressed(kind, codec, rate, seed=0, seconds=0.8, layout="mono"):
    with av.open(output := io.BytesIO(), "w", kind) as container:
        stream = container.add_stream(codec, rate, layout=layout)
        sound = [tones(seed + n, seconds, rate) for n in range(1 + (layout == "stereo"))]
        frame = av.AudioFrame.from_ndarray(np.array(sound, np.float32), "fltp", layout)
        frame.rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode()])
    return output.getvalue()


def odd_audio():
    return {
        "a/plain.wav": wav(0),
        "a/telephone.wav": wav(1, rate=8000),
        "a/stereo.wav": wav(2, rate=44_100, channels=2),
        "a/long.wav": wav(4, seconds=3, rate=22_050),
        "b/lossless.flac": compressed("flac", "flac", 48_000, 5, seconds=2),
        "b/stereo.mp3": compressed("mp3", "libmp3lame", 44_100, 6, layout="stereo"),
        "b/long.mp3": compressed("mp3", "libmp3lame", 22_050, 8, seconds=2),
        "b/speech.opus": compressed("ogg", "libopus", 16_000, 9),
    }
