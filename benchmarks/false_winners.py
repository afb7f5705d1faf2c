"""Simulated contests under the rule of rounds, with one trial in four slowed by 40%.

Targets, at the default budget: a true lead of 1.5 is named in 95% of runs, and among equal loaders
a false winner in at most 5%.
"""

import math
import random
from collections.abc import Sequence
from pathlib import Path

from loaderbench.analysis.verdict.comparison import AHEAD
from loaderbench.analysis.verdict.rule import Decision
from loaderbench.harness.trial.reruns import MOST_RERUNS
from loaderbench.model.disturbance import counting
from loaderbench.model.entries import Entry, Step

DRIFT = 0.2  # between rounds, on the log scale
SLOWED_TO = 0.6
RIVALS, DEFAULT_TRIALS = 13, 14  # of the default study's first contest, on two cores


def play(
    levels: Sequence[float],
    noise: Sequence[float],
    trials: int,
    seed: int,
    slowed: float = 0,
    is_seen: bool = True,
) -> Decision:
    """The first is stock PyTorch. After one round of all, the budget is so many further trials.

    The share `slowed` of the trials is disturbed, which the harness sees or does not.
    """
    draws = random.Random(seed)
    played: list[list[tuple[str, float, bool]]] = [[] for _level in levels]
    playing, overtime = list(range(len(levels))), min(trials, DEFAULT_TRIALS)
    for number in range(trials + overtime + 1):
        drift = draws.gauss(0, DRIFT)
        for n in playing:
            attempts = [draws.random() < slowed]
            while attempts[-1] and is_seen and len(attempts) <= MOST_RERUNS:
                attempts.append(draws.random() < slowed)
            trials -= len(attempts) if number else 0
            rate = levels[n] * math.exp(draws.gauss(drift, noise[n])) * SLOWED_TO ** attempts[-1]
            played[n].append((str(number), rate, attempts[-1] and is_seen))
        decision = Decision([_entry(each, n) for n, each in enumerate(played)])
        if not (playing := decision.next_round()) or len(playing) > trials:
            playing = decision.gain_round()
        if not playing or len(playing) > trials + overtime:
            break
    return decision


def _entry(trials: Sequence[tuple[str, float, bool]], place: int) -> Entry:
    counted = counting(trials, lambda each: each[2])
    return Entry(
        rates={name: rate for name, rate, _is_disturbed in counted},
        step=Step.RECIPE if place else Step.SETTINGS,
        is_disturbed=any(each[2] for each in counted),
    )


def names_a_winner(decision: Decision) -> bool:
    """It advises leaving stock PyTorch, or says that stock PyTorch is ahead of all."""
    return decision.choice != 0 or not decision.unbeaten


def names_the_lead(decision: Decision) -> bool:
    return decision.choice == 1 and decision.comparison.lead(1, 0).outcome == AHEAD


def main(_folder: Path, runs: str = "400") -> None:
    equal, led = [1.0] * RIVALS, [1, 1.5, *[1] * (RIVALS - 2)]
    for slowed, is_seen, name in ((0, True, "none"), (0.25, True, "seen"), (0.25, False, "unseen")):
        for noise, trials in ((0.05, DEFAULT_TRIALS), (0.1, DEFAULT_TRIALS), (0.1, 100)):
            named, false = (
                sum(
                    judge(play(levels, [noise] * RIVALS, trials, seed, slowed, is_seen))
                    for seed in range(int(runs))
                )
                / int(runs)
                for levels, judge in ((led, names_the_lead), (equal, names_a_winner))
            )
            print(
                f"slowed trials: {name}; noise {noise:.0%}; {trials} further trials: "
                f"the lead named in {named:.1%}, a false winner in {false:.1%}",
                flush=True,
            )
