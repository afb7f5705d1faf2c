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
    seconds_to_settle: float = 0  # with the rounds that would follow


def round_of(decision: Decision, rivals: Sequence[Series]) -> Round:
    wanted = decision.next_round()
    seconds = sum(decision.entries[n].trial_s for n in wanted)
    return Round([rivals[n] for n in wanted], seconds, decision.seconds_to_settle())


class Rivals(Protocol):
    def everyone(self) -> Sequence[Series]: ...

    def next_round(self) -> Round:
        """The rivals whose next trials could change the answer."""


def play_until_settled(contests: Sequence[Rivals], budget_s: float, limits: TimeLimits) -> None:
    """Plays the contests' rounds in turns, as long as each is expected to end within the budget.

    The first contest gives the recommendation. So it alone gets the first half of the budget, and
    some overtime if that is expected to settle it.
    """
    started = time.monotonic()
    ends = started + budget_s
    _play(contests[:1], started + budget_s / 2, 0, limits)
    _play(contests, ends, 0, limits)
    _play(contests[:1], 0, ends + min(budget_s, MOST_OVERTIME_S), limits)


def _play(contests: Sequence[Rivals], ends: float, settles_by: float, limits: TimeLimits) -> None:
    """Plays each round that would end by the first time, or lead to an answer by the second."""
    waiting = list(contests)
    while waiting:
        rivals = waiting.pop(0)
        coming, now = rivals.next_round(), time.monotonic()
        settles = now + max(coming.seconds, coming.seconds_to_settle)
        if coming.players and (now + coming.seconds <= ends or settles <= settles_by):
            records = (record for each in rivals.everyone() for record in each.records.values())
            play_round(coming.players, 1 + max(each.spec.repetition for each in records), limits)
            waiting.append(rivals)
