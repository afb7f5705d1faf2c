"""When a measurement counts as disturbed by other programs, and what then counts in its place."""

from collections.abc import Callable, Sequence
from typing import TypeVar

FOREIGN_CORES = 0.3  # an idle virtual machine shows up to 0.25
FOREIGN_SHARE = 0.05  # of a larger machine, whose own services take more

Trial = TypeVar("Trial")


def is_disturbed(foreign_cores: float, cores: int) -> bool:
    return foreign_cores > max(FOREIGN_CORES, FOREIGN_SHARE * cores)


def counting(trials: Sequence[Trial], was_disturbed: Callable[[Trial], object]) -> list[Trial]:
    """The clean trials of a row. On a machine that is mostly busy, all of them count."""
    clean = [each for each in trials if not was_disturbed(each)]
    return clean if 2 * len(clean) >= len(trials) else list(trials)
