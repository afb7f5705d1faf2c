"""A waveform at its fastest: only the part that is kept is decoded and resampled."""

from typing import Any

from loaderbench_runtime.audio.decoders import DECODERS
from loaderbench_runtime.processing import Work

MARGIN_S = 0.2  # for the resampler's filter, and for a codec's delay


class Tuned:
    def __init__(self, work: Work) -> None:
        self._step, self._decode = work.steps[0], DECODERS[work.decoder].decode

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[Any, Any]:
        step = self._step
        samples = self._decode(encoded, step.rate, step.seconds and step.seconds + MARGIN_S)[
            : step.length
        ]
        return samples, (target, len(samples))
