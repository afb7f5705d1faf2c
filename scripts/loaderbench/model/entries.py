"""A combination as the rule for the winner sees it."""

from dataclasses import dataclass
from enum import Enum

LEAST_GAIN = 1.05  # a smaller lead is no win, however certain


class Step(float, Enum):
    """What a choice asks of a team that uses stock PyTorch, from least to most.

    Results store the values, so a new step goes between the others.
    """

    SETTINGS = 0
    ONE_LINE = 0.5
    RECIPE = 1
    CONVERSION = 2


def step_of(loader: str, recipe: str, reads_source_files: bool) -> Step:
    """The step of a recipe.

    `reads_source_files` says that it could read the user's data as it lies.
    """
    if (loader, recipe) == ("pytorch", "stock"):
        return Step.SETTINGS
    if (loader, recipe) == ("pytorch", "faster") and reads_source_files:
        return Step.ONE_LINE
    return Step.RECIPE if reads_source_files else Step.CONVERSION


@dataclass(kw_only=True)
class Entry:
    rates: dict[str, float]  # projected, by round
    step: Step
    workers: int = 0
    weak_shuffle: bool = False
    is_untried_on_gpu: bool = False  # it decodes there, and no model competed with it
    fails_to_resume: bool = False  # exactly, where `must_resume` asks for that
    is_unmaintained: bool = False
    is_disturbed: bool = False  # a disturbed trial counts in its rates
    busy_share: float = 1.0  # low if it waits on its storage
    trial_s: float = 0.0
