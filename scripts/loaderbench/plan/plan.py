"""The jobs of a run. Each method that takes wildcards answers one question of one rule."""

import hashlib
import os
import random
from dataclasses import asdict
from pathlib import Path
from typing import Any

from loaderbench.plan.catalogue import Declaration
from loaderbench.plan.code import code_digest
from loaderbench.plan.combinations import Combination, combinations, declined
from loaderbench.plan.config import Config
from loaderbench.plan.locations import PACKAGE, SCRIPTS
from loaderbench.records import Record, canonical

Wildcards = Any


def script(name: str) -> str:
    """Relative when it lies below the working folder, so that moving a checkout reruns nothing."""
    path = SCRIPTS / name
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def code_of(*scripts: str, entry: Declaration | None = None) -> str:
    files = [SCRIPTS / name for name in scripts]
    if entry:
        return code_digest(*files, entry.module, plugin=entry.plugin)
    return code_digest(*files)


class Plan:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.limits = canonical(config.limits)
        self._catalogue = config.catalogue
        self._rows: list[Record] = []
        self._trials: dict[str, Combination] = {}
        for combination in combinations(config):
            self._add(combination)

    def _add(self, combination: Combination) -> None:
        reason = declined(combination, self.config)
        repetitions = range(1, 1 if reason else combination.repetitions + 1)
        trials = [f"results/trials/{combination.folder}/{number}.json" for number in repetitions]
        self._rows.append({**asdict(combination), "declined": reason, "trials": trials})
        if not reason:
            self._trials[combination.folder] = combination

    def env_file(self, wildcards: Wildcards) -> str:
        return str(self._catalogue.envs[wildcards.env])

    def dataset_spec(self, wildcards: Wildcards) -> str:
        spec = self.config.datasets[wildcards.dataset]
        return canonical({**spec, "code": code_of("prepare_dataset.py")})

    def format_env(self, wildcards: Wildcards) -> str:
        return f"results/envs/{self._catalogue.formats[wildcards.format].facts['env']}.json"

    def ingest_spec(self, wildcards: Wildcards) -> str:
        entry = self._catalogue.formats[wildcards.format]
        return canonical(
            {
                "dataset": wildcards.dataset,
                "format": entry.name,
                "plugin": entry.plugin,
                "code": code_of("ingest.py", "write_format.py", entry=entry),
            }
        )

    def stage_spec(self, wildcards: Wildcards) -> str:
        storage = self.config.storages[wildcards.storage]
        return canonical({"storage": storage, "code": code_of("stage.py")})

    def trial_inputs(self, wildcards: Wildcards) -> dict[str, str]:
        trial = self._trials[wildcards.trial]
        loader = self._catalogue.loaders[trial.loader].facts
        ingested = self._ingestion_of(trial)
        staged = f"results/staged/{trial.storage}/{trial.dataset}/{loader['format']}/stage.json"
        return {
            "manifest": f"results/datasets/{trial.dataset}/manifest.json",
            "env": f"results/envs/{loader['env']}.json",
            "ingested": ingested,
            "staged": ingested if trial.storage == "local" else staged,
        }

    def trial_spec(self, wildcards: Wildcards) -> str:
        trial = self._trials[wildcards.trial]
        entry = self._catalogue.loaders[trial.loader]
        repetition = int(wildcards.repetition)
        settings = {k: v for k, v in vars(trial).items() if k not in ("experiment", "repetitions")}
        return canonical(
            {
                **settings,
                "storage": self.config.storages[trial.storage],
                "repetition": repetition,
                "seed": random.Random(f"{self.config.seed}/{repetition}").getrandbits(30),
                "plugin": entry.plugin,
                "code": code_of("run_trial.py", "measure.py", entry=entry),
            }
        )

    def turn(self, wildcards: Wildcards) -> int:
        """A priority: every combination's first repetition, in a shuffled order, then the second.

        Slow drift of the machine then falls on all loaders alike. Untimed jobs, at 0, go first.
        """
        places = 1000
        place = random.Random(f"{self.config.seed}/{wildcards}").randrange(places)
        return -(int(wildcards.repetition) * places + place)

    def _ingestion_of(self, trial: Combination) -> str:
        format_name = self._catalogue.loaders[trial.loader].facts["format"]
        return f"results/formats/{trial.dataset}/{format_name}/ingest.json"

    def outline(self) -> Record:
        """What aggregation needs to know: every planned row, and where its records are."""
        loaders = sorted({row["loader"] for row in self._rows})
        return {
            "combinations": self._rows,
            "datasets": [f"results/datasets/{name}/manifest.json" for name in self.config.datasets],
            "ingestions": sorted({self._ingestion_of(trial) for trial in self._trials.values()}),
            "loaders": {name: self._catalogue.loaders[name].facts for name in loaders},
        }

    def records(self) -> list[str]:
        outline = self.outline()
        trials = [path for row in self._rows for path in row["trials"]]
        return list(dict.fromkeys([*outline["datasets"], *outline["ingestions"], *trials]))

    def outline_digest(self) -> str:
        return hashlib.sha256(canonical(self.outline()).encode()).hexdigest()[:16]


def report_code() -> str:
    templates = sorted((PACKAGE / "report" / "templates").iterdir())
    return code_digest(SCRIPTS / "render_report.py", *templates)
