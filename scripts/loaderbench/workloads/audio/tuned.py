"""A waveform at its fastest: only the part that is kept is decoded and resampled."""

from collections.abc import Sequence
from typing import Any

from loaderbench.model.decoding import Decoding
from loaderbench.workloads.audio.decoders import DECODERS
from loaderbench.workloads.contract import Padded

MARGIN_S = 0.2  # for the resampler's filter, and for a codec's delay


class Tuned:
    def __init__(
        self, steps: Sequence[Any], task: str, decoder: str, decoding: Decoding = Decoding()
    ) -> None:
        self._step, self._decode = steps[0], DECODERS[decoder].decode
        self.padded = self._step.length and Padded(self._step.length, "float32")

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[Any, Any]:
        step = self._step
        samples = self._decode(encoded, step.rate, step.seconds and step.seconds + MARGIN_S)[
            : step.length
        ]
        return samples, (target, len(samples))
