"""The jobs of a run. Each method that takes wildcards answers one question of one rule."""

import os
import random
from dataclasses import asdict
from pathlib import Path
from typing import Any

from loaderbench.plan.catalogue import Declaration
from loaderbench.plan.code import code_digest
from loaderbench.plan.combinations import Combination, combinations, declined, writes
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

    def _add(self, combination: Combination) -> None:
        reason = declined(combination, self.config)
        repetitions = range(1, 1 if reason else combination.repetitions + 1)
        trials = [f"results/trials/{combination.folder}/{number}.json" for number in repetitions]
        self.rows.append({**asdict(combination), "declined": reason, "trials": trials})
        if not reason:
            self.trials[combination.folder] = combination

    def env_file(self, wildcards: Wildcards) -> str:
        return str(self._catalogue.envs[wildcards.env])

    def dataset_spec(self, wildcards: Wildcards) -> str:
        spec = self.config.datasets[wildcards.dataset]
        return canonical({**spec, "code": code_of("prepare_dataset.py")})

    def selection_spec(self, wildcards: Wildcards) -> str:
        trial = next(each for each in self.trials.values() if each.selection == wildcards.selection)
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

    def trial_inputs(self, wildcards: Wildcards) -> dict[str, str]:
        return self.inputs_of(self.trials[wildcards.trial])

    def inputs_of(self, trial: Combination) -> dict[str, str]:
        loader = self._catalogue.loaders[trial.loader].facts
        store = store_of(self.config.storages[trial.storage])["name"]
        ingested = f"results/formats/{trial.dataset}/{loader['format']}/ingest.json"
        staged = f"results/staged/{store}/{trial.dataset}/{loader['format']}/stage.json"
        manifest = f"results/datasets/{trial.dataset}/manifest.json"
        selection = f"results/datasets/{trial.dataset}/classes-{trial.selection}.json"
        return {
            "manifest": manifest,
            "selection": selection if trial.classes else manifest,
            "env": f"results/envs/{loader['env']}.json",
            "ingested": ingested,
            "staged": ingested if trial.storage == "local" else staged,
        }

    def trial_spec(self, wildcards: Wildcards) -> str:
        trial = self.trials[wildcards.trial]
        entry = self._catalogue.loaders[trial.loader]
        repetition = int(wildcards.repetition)
        settings = {k: v for k, v in vars(trial).items() if k not in _NO_PART_OF_A_TRIAL}
        consumer = self.config.consumers.get(trial.consumer)
        modules = [PACKAGE / "consumers" / f"{consumer['kind']}.py"] if consumer else []
        commands = self.config.cluster.get("commands", [])[: trial.nodes - 1]
        return canonical(
            {
                **settings,
                "storage": self.config.storages[trial.storage],
                "consumer": consumer,
                "classes": trial.classes and sorted(trial.classes),
                "cluster": self.config.cluster | {"commands": commands} if commands else {},
                "repetition": repetition,
                "seed": random.Random(f"{self.config.seed}/{repetition}").getrandbits(30),
                "plugin": entry.plugin,
                "code": code_of(*_TRIAL_SCRIPTS, *modules, entry=entry),
            }
        )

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
