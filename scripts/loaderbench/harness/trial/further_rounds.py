"""The one loop of further rounds, for an experiment's contenders and for the tuner's finalists."""

import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from loaderbench.analysis.verdict.rule import Decision
from loaderbench.harness.trial.series import Series, play_round
from loaderbench.model.protocol import TimeLimits

MOST_OVERTIME_S = 60


class Round(NamedTuple):
    players: list[Series]  # empty once the answer is settled
    seconds: float = 0  # that it is expected to take


def round_of(decision: Decision, rivals: Sequence[Series], is_overtime: bool) -> Round:
    wanted = decision.gain_round() if is_overtime else decision.next_round()
    return Round([rivals[n] for n in wanted], sum(decision.entries[n].trial_s for n in wanted))


class Rivals(Protocol):
    def everyone(self) -> Sequence[Series]: ...

    def next_round(self, is_overtime: bool) -> Round:
        """The rivals whose next trials could change the answer, or in overtime settle its gain."""


def play_until_settled(contests: Sequence[Rivals], budget_s: float, limits: TimeLimits) -> None:
    """Plays the contests' rounds in turns, as long as each is expected to end within the budget.

    The first contest gives the recommendation, so it alone gets the first half of the budget.
    Overtime goes only to sizeable gains that are still open.
    """
    started = time.monotonic()
    ends = started + budget_s
    _play(contests[:1], started + budget_s / 2, limits)
    _play(contests, ends, limits)
    for contest in contests:
        _play([contest], ends + min(budget_s, MOST_OVERTIME_S), limits, is_overtime=True)


def _play(
    contests: Sequence[Rivals], ends: float, limits: TimeLimits, is_overtime: bool = False
) -> None:
    waiting = list(contests)
    while waiting:
        rivals = waiting.pop(0)
        coming = rivals.next_round(is_overtime)
        if coming.players and time.monotonic() + coming.seconds <= ends:
            records = (record for each in rivals.everyone() for record in each.records.values())
            play_round(coming.players, 1 + max(each.spec.repetition for each in records), limits)
            waiting.append(rivals)
