"""What a run's jobs will take: a rough guess at first, then scaled by the pace so far."""

from functools import cache, partial
from pathlib import Path
from typing import Any

from loaderbench.model.settings import Combination
from loaderbench.model.tuning import FURTHER_ROUNDS_SHARE
from loaderbench.system.limits import usable_cores
from loaderbench.workflow.plan.disk import RAW_BYTES, bytes_needed, gigabytes
from loaderbench.workflow.plan.plan import Plan
from loaderbench.workflow.plan.sizes import dataset_size

# Round figures from a small server; only their proportions matter once jobs have finished.
START_S = {"trial": 2, "resume": 10, "audit": 3, "ingest": 2, "probe": 4}
OTHER_START_S = 1
CORE_S_PER_SAMPLE, CORE_S_PER_BYTE = 5e-4, 4e-8
WRITE_BYTES_PER_S = 100e6
CPU_STEP_S_PER_SAMPLE = {"resnet18": 0.1, "resnet50": 0.3, "fasterrcnn": 5, "clip": 0.03}
GPU_SPEED_UP = 200
RUNS_TO_RESUME = 4  # all its stops and restarts, in uninterrupted runs
PRIOR_S = 60  # how much finished work it takes to weigh as much as the guess


class Forecast:
    def __init__(self, plan: Plan, jobs: list[Any]) -> None:
        self._plan = plan
        self._size = cache(partial(dataset_size, plan.config))
        self._left = {job: self._seconds(job) for job in jobs}
        self._done_s = 0.0
        self._jobs = len(self._left)
        self._trials = self._trials_left()

    def opening(self) -> str:
        among = f"{self._trials:,} trials among " if self._trials else ""
        return (
            f"loaderbench: {among}{self._jobs:,} jobs. Expect roughly "
            f"{duration(sum(self._left.values()))} and {gigabytes(bytes_needed(self._plan))} more "
            "on the disk."
        )

    def progress(self, finished: set[Any], elapsed_s: float) -> tuple[float, str]:
        """The share that is done, and the same in words."""
        self._done_s += sum(self._left.pop(job) for job in finished & self._left.keys())
        pace = (elapsed_s + PRIOR_S) / (self._done_s + PRIOR_S)
        if self._trials:
            done = f"{self._trials - self._trials_left():,} of {self._trials:,} trials"
        else:  # a tuning, an ingestion study, or a report to write again
            done = f"{self._jobs - len(self._left):,} of {self._jobs:,} jobs"
        left_s = sum(self._left.values())
        share = self._done_s / (self._done_s + left_s or 1)
        return share, f"{done} done; about {duration(pace * left_s)} left."

    def _trials_left(self) -> int:
        return sum(job.rule.name == "trial" for job in self._left)

    def _seconds(self, job: Any) -> float:
        rule, named = job.rule.name, job.wildcards_dict
        work = 0.0
        if rule == "trial":
            work = self._epochs_s(self._plan.trials[named["trial"]])
        elif rule == "resume":
            work = RUNS_TO_RESUME * self._epochs_s(self._plan.resumed[named["resumed"]])
        elif rule == "rounds":
            work = self._plan.config.experiments[named["experiment"]].budget_s
        elif rule == "tune":
            first = self._plan.tunings[named["tuning"]][0]
            tuning = self._plan.config.experiments[first.experiment]
            finals = tuning.finalists * tuning.repetitions
            work = tuning.budget_s * (1 + FURTHER_ROUNDS_SHARE)
            work += finals * (START_S["trial"] + self._epochs_s(first))
        elif rule in ("prepare_dataset", "ingest", "study_ingestion", "stage"):
            samples, size, _prepared = self._size(named["dataset"])
            if named.get("mode") == "raw":
                size = RAW_BYTES * min(samples, int(named["raw_samples"] or samples))
            work = size / WRITE_BYTES_PER_S + samples * CORE_S_PER_SAMPLE
        return START_S.get(rule, OTHER_START_S) + work

    def _epochs_s(self, trial: Combination) -> float:
        config, size = self._plan.config, self._size(trial.stored)
        sample_bytes = size.bytes / size.samples
        cores = min(max(1, trial.workers) * trial.ranks, usable_cores())
        bounds = [(CORE_S_PER_SAMPLE + sample_bytes * CORE_S_PER_BYTE) / cores]
        consumer = config.consumers.get(trial.consumer)
        if consumer and consumer.is_emulated:
            bounds.append(consumer.step_s / consumer.batch_size / trial.ranks)
        elif consumer:
            speed = trial.ranks * (GPU_SPEED_UP if Path("/dev/nvidiactl").exists() else 1)
            bounds.append(CPU_STEP_S_PER_SAMPLE[consumer.model or "resnet18"] / speed)
        if link := config.storages[trial.storage].emulate:
            bounds.append(sample_bytes / 1e6 / link.bandwidth_mb_s)
            is_files = config.catalogue.formats[self._plan.format_of(trial)].facts.file_per_sample
            if is_files and (trial.recipe, trial.access) == ("stock", "direct"):
                bounds.append(link.rtt_ms / 1000 / cores)
        cut_off = (trial.max_batches or size.samples) * trial.batch_size * trial.ranks
        return trial.epochs * min(size.samples, cut_off) * max(bounds)


def duration(seconds: float) -> str:
    minutes = max(1, round(seconds / 60))
    return f"{minutes} min" if minutes < 90 else f"{minutes / 60:,.1f} h"
