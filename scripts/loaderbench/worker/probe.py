"""The tuner's scenario: one epoch that reports every batch, until the runner has seen enough."""

from itertools import islice
from types import SimpleNamespace

from loaderbench.model.trials import Schedule
from loaderbench.worker.adapters import GuardedLoader, import_adapter
from loaderbench.worker.adapters import load as load
from loaderbench.worker.channel import Channel
from loaderbench.worker.stopwatch import Stopwatch
from loaderbench.workloads.tasks import ProbeTask


def run(task: ProbeTask, channel: Channel) -> None:
    loader = GuardedLoader(import_adapter(task), task)
    if task.compiles:  # later epochs will not pay for that
        list(islice(loader.epoch(0), 1))
    channel.reports_batches = True
    one_epoch = SimpleNamespace(epoch=lambda _index: loader.epoch(int(task.compiles)))
    Stopwatch(Schedule(1, task.load.samples, task.load.samples, 1), channel).run(lambda: one_epoch)
