"""A combination as the rule for the winner sees it."""

from dataclasses import dataclass
from enum import IntEnum


class Step(IntEnum):
    """In the order of what they ask of a team that uses stock PyTorch."""

    SETTINGS = 0
    RECIPE = 1
    CONVERSION = 2


def step_of(loader: str, recipe: str, reads_source_files: bool) -> Step:
    """`reads_source_files` says that the loader could read the user's data as it lies."""
    if (loader, recipe) == ("pytorch", "stock"):
        return Step.SETTINGS
    return Step.RECIPE if reads_source_files else Step.CONVERSION


@dataclass(kw_only=True)
class Entry:
    rates: dict[str, float]  # projected, by round
    step: Step
    workers: int = 0
    weak_shuffle: bool = False
    is_untried_on_gpu: bool = False  # it decodes there, and no model competed with it
    fails_to_resume: bool = False  # exactly, where `must_resume` asks for that
    busy_share: float = 1.0  # low if it waits on its storage
    trial_s: float = 0.0
