"""Synthetic audio. A file depends on the seed and its number alone."""

import io

import av
import numpy as np

RATES, CLASSES = (16_000, 22_050, 44_100), 10


def task_of(generator: str) -> str:
    return "labels"


def target_of(generator: str, seed: int, number: int) -> str:
    return str(number % CLASSES)


def generate(generator: str, seed: int, number: int) -> bytes:
    """Makes a FLAC file of 2 to 14 seconds: syllables of a gliding tone, over some noise."""
    rng = np.random.default_rng([seed, number])
    rate = int(rng.choice(RATES))
    times = np.arange(round(rng.uniform(2, 14) * rate)) / rate
    phase = 2 * np.pi * np.cumsum(rng.uniform(90, 240) * (1 + 0.2 * np.sin(3 * times))) / rate
    voice = (
        sum(np.sin(n * phase) / n for n in range(1, 5)) * np.sin(rng.uniform(9, 15) * times) ** 2
    )
    samples = (6000 * voice + rng.normal(0, 60, len(times))).astype(np.int16)
    with av.open(output := io.BytesIO(), "w", "flac") as container:
        stream = container.add_stream("flac", rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        frame.rate = rate
        container.mux([*stream.encode(frame), *stream.encode()])
    return output.getvalue()
