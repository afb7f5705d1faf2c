"""The one loop of further rounds, for an experiment's contenders and for the tuner's finalists."""

import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from loaderbench.harness.trial.series import Series, play_round
from loaderbench.model.protocol import TimeLimits


class Player(NamedTuple):
    series: Series
    trial_s: float  # what its next trial is expected to take


class Rivals(Protocol):
    def everyone(self) -> Sequence[Series]: ...

    def next_players(self) -> list[Player]:
        """The rivals whose next trials could change the answer. Empty once it is settled."""


def play_until_settled(contests: Sequence[Rivals], budget_s: float, limits: TimeLimits) -> None:
    """Plays the contests' rounds in turns. No round begins that is not expected to end in time."""
    ends = time.monotonic() + budget_s
    while contests:
        contests = [each for each in contests if _play_next(each, ends, limits)]


def _play_next(rivals: Rivals, ends: float, limits: TimeLimits) -> bool:
    players = rivals.next_players()
    if not players or time.monotonic() + sum(each.trial_s for each in players) > ends:
        return False
    records = (record for series in rivals.everyone() for record in series.records.values())
    number = 1 + max(record.spec.repetition for record in records)
    play_round([each.series for each in players], number, limits)
    return True
