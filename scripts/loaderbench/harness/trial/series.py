"""The trials of one combination, for a job that decides as it goes how many to run."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from loaderbench.analysis.verdict.entries import entry_of
from loaderbench.harness.trial.run import run_trial
from loaderbench.model.datasets import Manifest
from loaderbench.model.declarations import LoaderDeclaration
from loaderbench.model.disturbance import counting
from loaderbench.model.entries import Entry
from loaderbench.model.paths import TrialInputs
from loaderbench.model.protocol import TimeLimits
from loaderbench.model.records import Status, read_record
from loaderbench.model.settings import choice_label
from loaderbench.model.trials import TrialRecord, TrialSpec
from loaderbench.system.files import write_text


class Series:
    def __init__(self, spec: TrialSpec, inputs: TrialInputs, folder: Path) -> None:
        self.spec, self.inputs, self.folder = spec, inputs, folder
        self.records: dict[Path, TrialRecord] = {}

    def add(self, path: Path) -> None:
        self.records[path] = read_record(TrialRecord, path)

    def add_earlier_rounds(self) -> None:
        for path in sorted(self.folder.glob("[0-9]*.json"), key=lambda each: int(each.stem)):
            if _still_counts(path):
                self.add(path)

    def repeat(self, number: int, limits: TimeLimits) -> None:
        if not _still_counts(path := self.folder / f"{number}.json"):
            print(f"Trial {number} of {choice_label(self.spec)}", flush=True)
            seed = random.Random(f"{self.spec.seed}/{number}").getrandbits(30)
            write_text(log := path.with_suffix(".log"), "")
            spec = replace(self.spec, repetition=number, seed=seed)
            run_trial(spec, self.inputs, "", limits, log, path)
        self.add(path)

    def has_status(self, status: Status) -> bool:
        return {each.status for each in self.records.values()} == {status}

    def entry(self, loader: LoaderDeclaration, full_samples: int) -> Entry:
        manifest = read_record(Manifest, self.inputs.manifest)
        records = counting(list(self.records.values()), lambda each: each.is_disturbed)
        return entry_of(records, manifest, loader, full_samples)


def _still_counts(path: Path) -> bool:
    """A trial of an earlier run does, if the code that it ran is unchanged."""
    return path.exists() and not read_record(TrialRecord, path).imports.have_changed()


def play_round(playing: Sequence[Series], number: int, limits: TimeLimits) -> None:
    for series in random.Random(number).sample(playing, len(playing)):
        series.repeat(number, limits)
