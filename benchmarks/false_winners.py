"""Simulated contests under the rule of rounds. Target: a false winner in at most 5% of runs."""

import math
import random
from collections.abc import Sequence
from pathlib import Path

from loaderbench.analysis.verdict.rule import Decision
from loaderbench.model.entries import Entry, Step

DRIFT = 0.2  # between rounds, on the log scale


def play(levels: Sequence[float], noise: Sequence[float], trials: int, seed: int) -> Decision:
    """The first is stock PyTorch. After one round of all, the budget is so many further trials."""
    draws = random.Random(seed)
    steps = [Step.SETTINGS, *[Step.CONVERSION] * (len(levels) - 1)]
    entries, playing = [Entry(rates={}, step=step) for step in steps], list(range(len(levels)))
    for number in range(trials + 1):
        drift = draws.gauss(0, DRIFT)
        for n in playing:
            entries[n].rates[str(number)] = levels[n] * math.exp(draws.gauss(drift, noise[n]))
        playing = (decision := Decision(entries)).next_round()
        if not playing or (trials := trials - len(playing)) < 0:
            break
    return decision


def names_a_winner(decision: Decision) -> bool:
    """It advises leaving stock PyTorch, or says that nothing ties with it."""
    return decision.choice != 0 or not decision.tied


def main(_folder: Path, runs: str = "2000") -> None:
    noises = {f"{each:.0%}": [each] * 13 for each in (0.05, 0.1, 0.2)}
    noises["5% to 20%"] = [0.05 + 0.15 * n / 12 for n in range(13)]
    noises["20% to 5%"] = noises["5% to 20%"][::-1]
    for name, noise in noises.items():
        for trials in (26, 100, 400):
            played = (play([1] * 13, noise, trials, seed) for seed in range(int(runs)))
            share = sum(map(names_a_winner, played)) / int(runs)
            print(f"noise {name}, {trials} further trials: {share:.1%} false winners", flush=True)
