"""The jobs of a run. Each method that takes wildcards answers one question of one rule."""

import hashlib
import os
import random
from dataclasses import asdict
from pathlib import Path
from typing import Any

from loaderbench.plan.catalogue import Declaration
from loaderbench.plan.code import code_digest
from loaderbench.plan.combinations import Combination, Write, combinations, declined, writes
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
        self.writes = list(writes(config))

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
        storage = self.config.storages[wildcards.storage]
        return canonical({"storage": storage, "code": code_of("stage.py")})

    def trial_inputs(self, wildcards: Wildcards) -> dict[str, str]:
        return self._inputs(self._trials[wildcards.trial])

    def _inputs(self, trial: Combination) -> dict[str, str]:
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

    def copies_of(self, dataset: str) -> set[str]:
        """The record of each copy of the dataset that trials read, and that stays on our disk."""
        inputs = [
            self._inputs(trial) for trial in self._trials.values() if trial.dataset == dataset
        ]
        return {each[key] for each in inputs for key in ("ingested", "staged")}

    def _rows_of_writes(self) -> list[Record]:
        """The study's rows, and one for each write for trials that the study does not cover."""
        rows = [{**asdict(write), "records": write.records} for write in self.writes]
        covered = {
            (write.dataset, write.format) for write in self.writes if write.mode == "encoded"
        }
        for trial in self._trials.values():
            format_name = self._catalogue.loaders[trial.loader].facts["format"]
            if (trial.dataset, format_name) not in covered:
                covered.add((trial.dataset, format_name))
                write = Write("", trial.dataset, format_name, "encoded", None, 1)
                rows.append({**asdict(write), "records": [self._ingestion_of(trial)]})
        return rows

    def outline(self) -> Record:
        """What aggregation needs to know: every planned row, and where its records are."""
        loaders = sorted({row["loader"] for row in self._rows})
        rows_of_writes = self._rows_of_writes()
        formats = sorted({row["format"] for row in rows_of_writes})
        return {
            "combinations": self._rows,
            "datasets": [f"results/datasets/{name}/manifest.json" for name in self.config.datasets],
            "writes": rows_of_writes,
            "formats": {name: self._catalogue.formats[name].facts for name in formats},
            "loaders": {name: self._catalogue.loaders[name].facts for name in loaders},
        }

    def records(self) -> list[str]:
        outline = self.outline()
        trials = [path for row in self._rows for path in row["trials"]]
        written = [path for row in outline["writes"] for path in row["records"]]
        return list(dict.fromkeys([*outline["datasets"], *written, *trials]))

    def outline_digest(self) -> str:
        return hashlib.sha256(canonical(self.outline()).encode()).hexdigest()[:16]


def report_code() -> str:
    templates = sorted((PACKAGE / "report" / "templates").iterdir())
    return code_digest(SCRIPTS / "render_report.py", *templates)
