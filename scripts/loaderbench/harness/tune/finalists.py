"""Full trials of the settings that probes found fastest."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from loaderbench.analysis.verdict.comparison import OUT_OF_REACH
from loaderbench.analysis.verdict.entries import step_for
from loaderbench.analysis.verdict.rule import Decision
from loaderbench.harness.trial.further_rounds import Round, play_until_settled, round_of
from loaderbench.harness.trial.series import Series, play_round
from loaderbench.model.datasets import Manifest
from loaderbench.model.entries import Entry, Step
from loaderbench.model.plain import fields_of
from loaderbench.model.protocol import TimeLimits
from loaderbench.model.records import Status, digest, read_record
from loaderbench.model.tuning import FURTHER_ROUNDS_SHARE, Choice, Probe, TuningSpec

REPLACEMENTS = 3  # for finalists that prove wrong or too large, or that hardly shuffle


class Prospect(NamedTuple):
    step: Step
    predicted_per_s: float


def earns_a_place(prospect: Prospect, faster: Sequence[Prospect], places: int) -> bool:
    """Admits the fastest settings, and also the best simpler option, because that wins ties."""
    if len(faster) < places:
        return True
    steps = {each.step for each in faster}
    is_in_reach = prospect.predicted_per_s * OUT_OF_REACH >= faster[0].predicted_per_s
    return is_in_reach and prospect.step not in steps and prospect.step < max(steps)


class Contender(Series):
    def __init__(self, tuning: TuningSpec, probe: Probe, folder: Path) -> None:
        candidate, chosen = tuning.named[probe.candidate], fields_of(Choice, probe)
        spec = replace(candidate.trial, **chosen)
        super().__init__(spec, candidate.inputs, folder / digest(chosen, 8))
        self._tuning, self._facts = tuning, candidate.facts
        step = step_for(spec, read_record(Manifest, self.inputs.manifest), self._facts)
        self.prospect = Prospect(step, probe.samples_per_s or 0)

    def is_over_memory_cap(self) -> bool:
        cap = self._tuning.memory_gb * 1e9
        return any(each.epochs and each.peak_rss_bytes > cap for each in self.records.values())

    def is_sound(self) -> bool:
        return self.has_status(Status.OK) and not self.is_over_memory_cap()

    def can_win(self) -> bool:
        entry = self.as_entry() if self.is_sound() else None
        return bool(entry and not entry.weak_shuffle and not entry.is_untried_on_gpu)

    def as_entry(self) -> Entry:
        return self.entry(self._facts, self._tuning.full_samples)


def confirm(
    tuning: TuningSpec, limits: TimeLimits, fastest_first: list[Probe], folder: Path
) -> list[Contender]:
    """Runs the finalists in rounds: their repetitions, and more while the answer is open."""
    finalists = _first_round(tuning, limits, fastest_first, folder)
    for number in range(2, tuning.repetitions + 1):
        play_round(_sound(finalists), number, limits)
    for finalist in finalists:
        finalist.add_earlier_rounds()
    play_until_settled([_Final(finalists)], FURTHER_ROUNDS_SHARE * tuning.budget_s, limits)
    return finalists


class _Final:
    def __init__(self, finalists: list[Contender]) -> None:
        self._finalists = finalists

    def everyone(self) -> list[Contender]:
        return self._finalists

    def next_round(self, is_overtime: bool) -> Round:
        if not (sound := _sound(self._finalists)):
            return Round([])
        return round_of(Decision([each.as_entry() for each in sound]), sound, is_overtime)


def _first_round(
    tuning: TuningSpec, limits: TimeLimits, fastest_first: list[Probe], folder: Path
) -> list[Contender]:
    finalists: list[Contender] = []
    good: list[Prospect] = []
    wrong: list[str] = []
    for probe in fastest_first:
        if len(finalists) - len(good) > REPLACEMENTS:
            break
        latest = Contender(tuning, probe, folder)
        if probe.candidate not in wrong and earns_a_place(latest.prospect, good, tuning.finalists):
            finalists.append(latest)
            latest.repeat(1, limits)
            if latest.can_win():
                good.append(latest.prospect)
            elif latest.is_sound() or latest.has_status(Status.INVALID):
                wrong.append(probe.candidate)  # with any other settings too
    return finalists


def _sound(finalists: list[Contender]) -> list[Contender]:
    return [each for each in finalists if each.is_sound()]


def winner_of(finalists: list[Contender]) -> Contender | None:
    sound = _sound(finalists)
    return sound[Decision([each.as_entry() for each in sound]).choice] if sound else None
