"""A waveform of one rate: of one length, or whole if it has a transcript."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from loaderbench.model.media import PYAV, Facts
from loaderbench.workloads.steps import built_in_steps

FACTS = Facts(
    transform="waveform",
    decoders={
        "soundfile": ["soundfile", "soxr", "av>=18"],
        "torchcodec": ["torchcodec"],
        "pyav": ["av>=18"],
    },
    tool=PYAV,
    unit="hours of audio",
    content="waveforms",
)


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
steps_of, without_randomness = partial(built_in_steps, TRANSFORMS), tuple


def for_task(steps: Sequence[Any], task: str) -> Sequence[Any]:
    """Audio with a transcript is never cut, since the words past the cut would stay."""
    return (replace(steps[0], seconds=None),) if task == "captions" else steps


def batch_form(steps: Sequence[Any], mixed_sizes: bool, task: str) -> str:
    return "padded" if steps[0].seconds is None else "stacked"


def is_random(steps: Sequence[Any]) -> bool:
    return False


def sample_bytes(steps: Sequence[Any]) -> int:
    return 4 * steps[0].length


def units_of(size: tuple[int, int], steps: Sequence[Any]) -> float:
    """`size` is a file's samples and their rate. Padding does not count."""
    return steps[0].true_length(*size) / steps[0].rate / 3600
