"""The jobs of a run. Each method that takes wildcards answers one question of one rule."""

import os
import random
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

from loaderbench.plan.catalogue import Declaration
from loaderbench.plan.code import code_digest
from loaderbench.plan.combinations import Combination, combinations, declined, tunings, writes
from loaderbench.plan.config import Config
from loaderbench.plan.locations import PACKAGE, SCRIPTS
from loaderbench.plan.storages import store_of
from loaderbench.records import Record, canonical

Wildcards = Any
_TRIAL_SCRIPTS = (
    "run_trial.py",
    "measure.py",
    "fetch.py",
    "launch_ranks.py",
    "measure_rank.py",
    "run_node.py",
)
NO_REFERENCES: Record = {"decode": [], "read": None}
_NO_PART_OF_A_TRIAL = ("experiment", "repetitions", "full_samples")


def script(name: str) -> str:
    """Relative when it lies below the working folder, so that moving a checkout reruns nothing."""
    path = SCRIPTS / name
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def code_of(*scripts: str | Path, entry: Declaration | None = None) -> str:
    files = [SCRIPTS / name for name in scripts]
    if entry:
        return code_digest(*files, entry.module, plugin=entry.plugin)
    return code_digest(*files)


class Plan:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.limits = canonical(config.limits)
        self._catalogue = config.catalogue
        self.rows: list[Record] = []
        self.trials: dict[str, Combination] = {}
        for combination in combinations(config):
            self._add(combination)
        self.writes = list(writes(config))
        self.tunings = tunings(config)
        # Every combination that some job reads.
        self.readers = [*self.trials.values(), *chain(*self.tunings.values())]

    def _add(self, combination: Combination) -> None:
        reason = declined(combination, self.config)
        repetitions = range(1, 1 if reason else combination.repetitions + 1)
        trials = [f"results/trials/{combination.folder}/{number}.json" for number in repetitions]
        wanted = self.config.experiments[combination.experiment]["references"]
        references = self._references(combination) if wanted and not reason else NO_REFERENCES
        self.rows.append(
            {**asdict(combination), "declined": reason, "trials": trials, "references": references}
        )
        if not reason:
            self.trials[combination.folder] = combination

    def _references(self, trial: Combination) -> Record:
        folder = f"results/references/{trial.dataset}"
        storage = "local" if trial.access == "copy" else trial.storage
        return {
            "decode": [f"{folder}/decode/{number + 1}.json" for number in range(trial.repetitions)],
            "read": f"{folder}/read/{storage}/{self.format_of(trial)}.json",
        }

    def env_file(self, wildcards: Wildcards) -> str:
        return str(self._catalogue.envs[wildcards.env])

    def dataset_spec(self, wildcards: Wildcards) -> str:
        spec = self.config.datasets[wildcards.dataset]
        return canonical({**spec, "code": code_of("prepare_dataset.py")})

    def selection_spec(self, wildcards: Wildcards) -> str:
        trial = next(each for each in self.readers if each.selection == wildcards.selection)
        return canonical(
            {"classes": sorted(trial.classes or []), "code": code_of("select_classes.py")}
        )

    def format_env(self, wildcards: Wildcards) -> str:
        return f"results/envs/{self._catalogue.formats[wildcards.format].facts['env']}.json"

    def ingest_spec(self, wildcards: Wildcards) -> str:
        return self._write_spec(wildcards, {"mode": "encoded"})

    def study_spec(self, wildcards: Wildcards) -> str:
        mode = {
            "mode": wildcards.mode,
            "raw_samples": int(wildcards.raw_samples) if wildcards.raw_samples else None,
            "repetition": int(wildcards.repetition),
        }
        return self._write_spec(wildcards, mode)

    def _write_spec(self, wildcards: Wildcards, mode: Record) -> str:
        entry = self._catalogue.formats[wildcards.format]
        return canonical(
            {
                "dataset": wildcards.dataset,
                "format": entry.name,
                **mode,
                "plugin": entry.plugin,
                "code": code_of("ingest.py", "write_format.py", entry=entry),
            }
        )

    def stage_spec(self, wildcards: Wildcards) -> str:
        stores = {each["name"]: each for each in map(store_of, self.config.storages.values())}
        return canonical({"storage": stores[wildcards.storage], "code": code_of("stage.py")})

    def probe_spec(self, wildcards: Wildcards) -> str:
        storage = self.config.storages[wildcards.storage]
        return canonical({"storage": storage, "code": code_of("probe.py")})

    def decode_spec(self, wildcards: Wildcards) -> str:
        return canonical(
            {"repetition": int(wildcards.repetition), "code": code_of("decode_alone.py")}
        )

    def read_spec(self, wildcards: Wildcards) -> str:
        return canonical(
            {"storage": self._storage(wildcards.storage), "code": code_of("read_alone.py")}
        )

    def _storage(self, name: str) -> Record:
        """A copy is read from the local disk, which its experiment need not name."""
        return {"name": name, "kind": name} if name == "local" else self.config.storages[name]

    def staged_format(self, wildcards: Wildcards) -> str:
        return self._staged(wildcards.dataset, wildcards.format, wildcards.storage)

    def _staged(self, dataset: str, format_name: str, storage: str) -> str:
        if storage == "local":
            return f"results/formats/{dataset}/{format_name}/ingest.json"
        store = store_of(self.config.storages[storage])["name"]
        return f"results/staged/{store}/{dataset}/{format_name}/stage.json"

    def trial_inputs(self, wildcards: Wildcards) -> dict[str, str]:
        return self.inputs_of(self.trials[wildcards.trial])

    def inputs_of(self, trial: Combination) -> dict[str, str]:
        loader = self._catalogue.loaders[trial.loader].facts
        manifest = f"results/datasets/{trial.dataset}/manifest.json"
        selection = f"results/datasets/{trial.dataset}/classes-{trial.selection}.json"
        return {
            "manifest": manifest,
            "selection": selection if trial.classes else manifest,
            "env": f"results/envs/{loader['env']}.json",
            "ingested": self._staged(trial.dataset, loader["format"], "local"),
            "staged": self._staged(trial.dataset, loader["format"], trial.storage),
        }

    def trial_spec(self, wildcards: Wildcards) -> str:
        repetition = int(wildcards.repetition)
        return canonical(self.spec_of(self.trials[wildcards.trial]) | self.repeated(repetition))

    def repeated(self, repetition: int) -> Record:
        seed = random.Random(f"{self.config.seed}/{repetition}").getrandbits(30)
        return {"repetition": repetition, "seed": seed}

    def spec_of(self, trial: Combination) -> Record:
        entry = self._catalogue.loaders[trial.loader]
        consumer = self.config.consumers.get(trial.consumer)
        modules = [PACKAGE / "consumers" / f"{consumer['kind']}.py"] if consumer else []
        commands = self.config.cluster.get("commands", [])[: trial.nodes - 1]
        return {
            **{k: v for k, v in vars(trial).items() if k not in _NO_PART_OF_A_TRIAL},
            "storage": self.config.storages[trial.storage],
            "consumer": consumer,
            "classes": trial.classes and sorted(trial.classes),
            "cluster": self.config.cluster | {"commands": commands} if commands else {},
            "plugin": entry.plugin,
            "code": code_of(*_TRIAL_SCRIPTS, *modules, entry=entry),
        }

    def turn(self, wildcards: Wildcards) -> int:
        """A priority: every combination's first repetition, in a shuffled order, then the second.

        Slow drift of the machine then falls on all loaders alike. Untimed jobs, at 0, go first.
        """
        places = 1000
        place = random.Random(f"{self.config.seed}/{wildcards}").randrange(places)
        return -(int(wildcards.repetition) * places + place)

    def format_of(self, trial: Combination) -> str:
        return str(self._catalogue.loaders[trial.loader].facts["format"])


def report_code() -> str:
    templates = sorted((PACKAGE / "report" / "templates").iterdir())
    return code_digest(SCRIPTS / "render_report.py", *templates)
