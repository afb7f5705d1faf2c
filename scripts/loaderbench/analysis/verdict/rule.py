"""The one rule for the winner, which the report, the terminal, the rounds and the tuner share."""

import math
from collections.abc import Sequence

from loaderbench.analysis.verdict.comparison import (
    FEWEST_ROUNDS,
    OUT_OF_REACH,
    Comparison,
    Estimate,
)
from loaderbench.model.entries import Entry, Step

CLOSE_ENOUGH = 1.1  # settled, once every tie is known to be within this
BUSY_SHARE = 0.6
NO_WORSE = 0.85


def _is_open(ratio: Estimate) -> bool:
    if ratio.low is None or ratio.high is None:
        return ratio.value * OUT_OF_REACH > CLOSE_ENOUGH
    return max(ratio.high, 1 / ratio.low) > CLOSE_ENOUGH


class Decision:
    """The choice among some entries, which it refers to by their index."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries, self.comparison = entries, Comparison([each.rates for each in entries])
        everyone = sorted(range(len(entries)), key=lambda n: -self.comparison.rates[n])
        allowed = [n for n in everyone if not entries[n].fails_to_resume] or everyone
        shuffling = [n for n in allowed if not entries[n].weak_shuffle] or allowed
        self.eligible = [n for n in shuffling if not entries[n].is_untried_on_gpu] or shuffling
        self.choice, *self.tied = self.preferred(self.eligible)
        self.stock = [n for n in everyone if entries[n].step == Step.SETTINGS]
        self.baseline = next(iter(self.stock), None)

    def preferred(self, fastest_first: Sequence[int]) -> list[int]:
        """Orders the unbeaten entries: by step, then stock PyTorch by fewest workers, then
        by rate.
        """
        beats = self.comparison.beats
        leading = [n for n in fastest_first if not any(beats(m, n) for m in fastest_first)]
        entries = self.entries
        return sorted(
            leading, key=lambda n: (entries[n].step, entries[n].step or entries[n].workers)
        )

    def _rounds(self, entry: int) -> int:
        return len(self.entries[entry].rates)

    def open_rivals(self) -> list[int]:
        """The tied ones that may yet prove to differ from the choice by enough to matter."""
        return [n for n in self.tied if _is_open(self.comparison.ratio(n, self.choice))]

    def next_round(self) -> list[int]:
        """The entries that should run again. It is empty once the answer is settled."""
        # The choice must be shown to beat the best of each step that asks less.
        best = {self.entries[n].step: n for n in reversed(self.eligible)}
        reported = {
            self.choice,
            *(n for s, n in best.items() if s < self.entries[self.choice].step),
        }
        wanted = {n for n in reported if self._rounds(n) < FEWEST_ROUNDS} | {*self.open_rivals()}
        return sorted(wanted | {self.choice}) if wanted else []

    def seconds_to_settle(self) -> float:
        """The time until each open rival's interval would be narrow enough, at today's noise."""
        needed = {n: FEWEST_ROUNDS - self._rounds(n) for n in self.next_round()}
        for rival in self.open_rivals():
            value, _low, high = self.comparison.ratio(rival, self.choice)
            if high:
                # Its interval must clear CLOSE_ENOUGH, or else, under a stricter test, a tie.
                room = max(math.log(CLOSE_ENOUGH) - (gap := abs(math.log(value))), gap / 1.7)
                done = min(map(self._rounds, (rival, self.choice)))
                more = math.ceil(done * ((math.log(high / value) / room) ** 2 - 1))
                needed[rival] = max(needed[rival], more)
        if needed:
            needed[self.choice] = max(needed.values())
        return sum(max(1, rounds) * self.entries[n].trial_s for n, rounds in needed.items())

    def starved_baseline(self) -> int | None:
        """The stock PyTorch entry with most workers, if it mostly waited and more might have
        helped.
        """
        if not self.stock:
            return None
        entries, rates = self.entries, self.comparison.rates
        most = max(self.stock, key=lambda n: entries[n].workers)
        fewer = [n for n in self.stock if entries[n].workers < entries[most].workers]
        has_levelled = any(rates[n] > NO_WORSE * rates[most] for n in fewer)
        return None if has_levelled or entries[most].busy_share >= BUSY_SHARE else most
