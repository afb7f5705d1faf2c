"""The scenario of an epoch's fixed cost: a few epochs of a dataset that has hardly any samples."""

from loaderbench.model.trials import Schedule
from loaderbench.worker.adapters import GuardedLoader, import_adapter
from loaderbench.worker.adapters import load as load
from loaderbench.worker.channel import Channel
from loaderbench.worker.stopwatch import Stopwatch
from loaderbench.workloads.tasks import LoaderTask

EPOCHS = 3


def run(task: LoaderTask, channel: Channel) -> list[float]:
    adapter, samples = import_adapter(task), task.load.samples
    stopwatch = Stopwatch(Schedule(EPOCHS, samples, samples, 1), channel)
    return [epoch.elapsed_s for epoch in stopwatch.run(lambda: GuardedLoader(adapter, task)).epochs]
