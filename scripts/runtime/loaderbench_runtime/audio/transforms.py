"""A waveform of one rate: of one length, or whole if it has a transcript."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Waveform:
    """The mean of the channels, from the start, and cut or padded with silence."""

    rate: int = 16_000
    seconds: float | None = 10  # None keeps it whole

    @property
    def length(self) -> int | None:
        return None if self.seconds is None else round(self.rate * self.seconds)

    def true_length(self, samples: int, rate: int) -> int:
        whole = round(samples * self.rate / rate)
        return whole if self.length is None else min(self.length, whole)


TRANSFORMS = {"waveform": (Waveform(),)}
