"""The one rule for the winner, which the report, the terminal, the rounds and the tuner share."""

import math
from collections.abc import Sequence

from loaderbench.analysis.verdict.comparison import (
    FEWEST_ROUNDS,
    MARGIN,
    NOT_SETTLED,
    OUT_OF_REACH,
    Comparison,
)
from loaderbench.model.entries import Entry, Step

BUSY_SHARE = 0.6
NO_WORSE = 0.85
MOST_CHALLENGERS = 64  # of a plan with thousands of rivals, not every pair is tested
RIVALS_A_ROUND = 2  # more would leave a short budget too few rounds for the gain itself


class Decision:
    """The choice among some entries, which it refers to by their index."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries, self.comparison = entries, Comparison([each.rates for each in entries])
        everyone = sorted(range(len(entries)), key=lambda n: -self.comparison.rates[n])
        allowed = [n for n in everyone if not entries[n].fails_to_resume] or everyone
        shuffling = [n for n in allowed if not entries[n].weak_shuffle] or allowed
        self.eligible = [n for n in shuffling if not entries[n].is_untried_on_gpu] or shuffling
        self.choice, *self.unbeaten = self.preferred(self.eligible)
        self.stock = [n for n in everyone if entries[n].step == Step.SETTINGS]
        self.baseline = next(iter(self.stock), None)

    def preferred(self, fastest_first: Sequence[int]) -> list[int]:
        """Orders the unbeaten entries.

        Maintained ones come first, by step, then stock PyTorch by fewest workers, then by rate.
        """
        beats, challengers = self.comparison.beats, fastest_first[:MOST_CHALLENGERS]
        leading = [n for n in fastest_first if not any(beats(m, n) for m in challengers)]

        def demands(n: int) -> tuple[bool, Step, int]:
            entry = self.entries[n]
            return entry.is_unmaintained, entry.step, entry.workers * (entry.step == Step.SETTINGS)

        return sorted(leading, key=demands)

    def _rounds(self, entry: int) -> int:
        return len(self.entries[entry].rates)

    def _reach(self, rival: int) -> float:
        """How far a rival may yet turn out to be ahead of the choice."""
        value, _low, high = self.comparison.ratio(rival, self.choice)
        return high or value * OUT_OF_REACH

    def _is_open(self, rival: int) -> bool:
        choice = self.choice
        return rival != choice and self.comparison.lead(rival, choice).outcome == NOT_SETTLED

    def next_round(self) -> list[int]:
        """The entries that should run again. It is empty once the answer is settled."""
        entries, choice = self.entries, self.choice
        # The choice must be shown to beat the best of each step that asks less.
        best = {entries[n].step: n for n in reversed(self.eligible)}
        reported = {choice, *(n for step, n in best.items() if step < entries[choice].step)}
        wanted = {n for n in reported if self._rounds(n) < FEWEST_ROUNDS or self._is_open(n)}
        if (stock := self.baseline) is not None:  # and each of those has its gain in the answer
            for n in reported - set(self.stock):
                if self.comparison.lead(n, stock).outcome == NOT_SETTLED:
                    wanted |= {n, stock}
        rivals = sorted(filter(self._is_open, self.unbeaten), key=self._reach, reverse=True)
        wanted.update(rivals[:RIVALS_A_ROUND])
        if not entries[choice].is_disturbed:  # else the machine is busy for all alike
            unlucky = [n for n in self.eligible if entries[n].is_disturbed and self._rounds(n) < 2]
            wanted.update(unlucky[:RIVALS_A_ROUND])
        return sorted(wanted | {choice}) if wanted else []

    def gain_round(self) -> list[int]:
        """Those between which a sizeable gain is open: the fastest, the choice, stock PyTorch."""
        wanted, stock = set[int](), self.choice if self.baseline is None else self.baseline
        for pair in ((self.eligible[0], self.choice), (self.choice, stock)):
            lead = self.comparison.lead(*pair)
            is_open = lead.outcome == NOT_SETTLED or len(lead.by_round) < FEWEST_ROUNDS
            if is_open and lead.ratio.value > MARGIN:
                wanted.update(pair)
        return sorted(wanted)

    def seconds_to_settle(self) -> float:
        """The time until each open rival's interval would be narrow enough, at today's noise."""
        needed = {n: FEWEST_ROUNDS - self._rounds(n) for n in self.next_round()}
        for rival in filter(self._is_open, {*needed, *self.unbeaten}):
            value, _low, high = self.comparison.ratio(rival, self.choice)
            more = done = min(map(self._rounds, (rival, self.choice)))
            if high:
                # Its interval must fit into the margin, or else clear 1 under a stricter test.
                room = max(math.log(MARGIN) - (gap := abs(math.log(value))), gap / 1.7)
                more = math.ceil(done * ((math.log(high / value) / room) ** 2 - 1))
            needed[rival] = max(needed.get(rival, 0), more)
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
