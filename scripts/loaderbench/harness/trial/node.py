"""One node's part of a trial: its worker, or its ranks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from loaderbench.harness.process.gpus import gpu_meter, has_gpu
from loaderbench.harness.trial.runner import Runner
from loaderbench.harness.trial.supervision import Observer
from loaderbench.model.environment import Environment
from loaderbench.model.protocol import Counters, Outcome, TimeLimits
from loaderbench.model.storages import Keys
from loaderbench.workloads.tasks import EpochsTask


@dataclass
class NodeOrder:
    """What a node must run, in a form that can be sent to another machine."""

    task: EpochsTask
    env: Environment
    limits: TimeLimits
    keys: Keys


def run_node(
    runner: Runner,
    task: EpochsTask,
    log: Path,
    storage_counters: Callable[[], Counters] = dict,
    observer: Observer = lambda _outcome: None,
) -> Outcome:
    scenario = "loaderbench.worker.torchrun" if task.load.ranks > 1 else "loaderbench.worker.epochs"
    with gpu_meter() as gpu_counters:

        def counters() -> Counters:
            return storage_counters() | gpu_counters() | {"cache_bytes": runner.box.cached_bytes()}

        task = replace(task, machine_has_gpu=has_gpu())
        return runner.run(scenario, task, log, counters, observer)
