"""A waveform at its fastest: only the part that is kept is decoded and resampled."""

from typing import Any

from loaderbench_runtime.audio.decoders import DECODERS
from loaderbench_runtime.processing import Work, own_function

MARGIN_S = 0.2  # for the resampler's filter, and for a codec's delay


class Tuned:
    def __init__(self, work: Work) -> None:
        self._steps, self._decode = work.steps, DECODERS[work.decoder].decode

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[Any, Any]:
        step = self._steps[0]
        samples = self._decode(encoded, step.rate, step.seconds and step.seconds + MARGIN_S)[
            : step.length
        ]
        if own_function(self._steps):
            from loaderbench_runtime.audio.own_function import transformed  # which needs torch

            return transformed(samples, target, self._steps)
        return samples, (target, len(samples))
