"""Full trials of the settings that probes found fastest."""

from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from loaderbench.model.plain import fields_of
from loaderbench.model.protocol import TimeLimits
from loaderbench.model.records import Status, digest, read_record, write_text
from loaderbench.model.settings import choice_label
from loaderbench.model.trials import TrialRecord, rate
from loaderbench.model.tuning import Choice, Probe, TuningSpec
from loaderbench.trial.run import run_trial

REPLACEMENTS = 3  # for finalists that prove wrong or too large


class Contender:
    def __init__(self, tuning: TuningSpec, choice: Choice, folder: Path) -> None:
        candidate, chosen = tuning.named[choice.candidate], fields_of(Choice, choice)
        self.spec, self.inputs = replace(candidate.trial, **chosen), candidate.inputs
        self._tuning, self._folder = tuning, folder / digest(chosen, 8)
        self.paths: list[Path] = []
        self.records: list[TrialRecord] = []

    def repeat(self, limits: TimeLimits) -> None:
        number = len(self.paths) + 1
        path = self._folder / f"{number}.json"
        # One from before an interruption counts, if the code that it ran is unchanged.
        if not path.exists() or read_record(TrialRecord, path).imports.have_changed():
            print(f"Trial {number} of {choice_label(self.spec)}", flush=True)
            spec = replace(self.spec, repetition=number, seed=self._tuning.seeds[number - 1])
            write_text(log := path.with_suffix(".log"), "")
            run_trial(spec, self.inputs, "", limits, log, path)
        self.paths.append(path)
        self.records.append(read_record(TrialRecord, path))

    def is_sound(self) -> bool:
        cap = self._tuning.memory_gb * 1e9
        return all(each.status == Status.OK and each.peak_rss_bytes <= cap for each in self.records)

    def rate(self) -> float:
        return geometric_mean(rate(each.later_epochs) for each in self.records)


def confirm(
    tuning: TuningSpec, limits: TimeLimits, fastest_first: list[Probe], folder: Path
) -> list[Contender]:
    """Repetitions are interleaved, as in any experiment."""
    finalists: list[Contender] = []
    wrong: list[str] = []
    for choice in fastest_first:
        sound = sum(each.is_sound() for each in finalists)
        if sound == tuning.finalists or len(finalists) - sound > REPLACEMENTS:
            break
        if choice.candidate not in wrong:
            finalists.append(latest := Contender(tuning, choice, folder))
            latest.repeat(limits)
            if latest.records[0].status == Status.INVALID:
                wrong.append(choice.candidate)  # with any other settings too
    for _seed in tuning.seeds[1:]:
        for finalist in filter(Contender.is_sound, finalists):
            finalist.repeat(limits)
    return finalists
