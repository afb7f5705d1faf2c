"""The scenario of a conversion: writes what is not yet written of a format, then proves it all."""

import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from typing import Any

from loaderbench.model.protocol import Event
from loaderbench.model.store import StoredDataset
from loaderbench.model.writes import ConvertTask
from loaderbench.system.limits import usable_cores
from loaderbench.system.linux import die_with_parent, flush_filesystem
from loaderbench.worker.adapters import import_library
from loaderbench.worker.channel import Channel, blame_library
from loaderbench.worker.source_samples import SourceSamples
from loaderbench.worker.write import prove, read_back

SAMPLES_A_REPORT = 64

_inherited: dict[str, Any] = {}  # by the forks, so that the index is not sent with each shard


def run(task: ConvertTask, channel: Channel) -> None:
    """Writes and proves the format.

    Each sample is reported twice: when written and when read back.
    """
    writer, dataset, reads = (
        import_library("formats", task.format, task.plugin),
        StoredDataset(task.dataset),
        count(1),
    )

    def progress() -> None:
        channel.progress()
        if next(reads) % SAMPLES_A_REPORT == 0:
            channel.send(Event(batch=(0, SAMPLES_A_REPORT)))

    samples = SourceSamples(dataset, len(dataset), None, progress)
    with blame_library("writing"):
        if hasattr(writer, "write_shard"):
            _inherited.update(writer=writer, samples=samples, task=task)
            _write_shards(writer, samples, task, channel)
        else:
            shutil.rmtree(task.folder)
            task.folder.mkdir()
            writer.write(samples, task.folder)
    flush_filesystem(task.folder)
    prove(read_back(writer, task.folder, raw=False), samples)


def _write_shards(writer: Any, samples: SourceSamples, task: ConvertTask, channel: Channel) -> None:
    shards = dict(enumerate(samples.shards()))
    done = [shards.pop(int(each.name)) for each in task.done.iterdir()]
    channel.send(Event(batch=(0, sum(map(len, done)))))
    cores = usable_cores()
    with ProcessPoolExecutor(cores, multiprocessing.get_context("fork"), die_with_parent) as pool:
        list(pool.map(_write_shard, shards, shards.values()))
    if hasattr(writer, "finish"):
        writer.finish(samples, task.folder)


def _write_shard(number: int, ids: range) -> None:
    task = _inherited["task"]
    _inherited["writer"].write_shard(_inherited["samples"], task.folder, number, ids)
    (task.done / str(number)).touch()
