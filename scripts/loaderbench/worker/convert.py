"""The scenario of a conversion: writes a format or some of its shards, and proves what it wrote."""

import json
from collections.abc import Callable
from itertools import count
from typing import Any

from loaderbench.formats.contract import Sample
from loaderbench.model.protocol import Event
from loaderbench.model.store import StoredDataset
from loaderbench.model.writes import SUMMARY, ConvertTask
from loaderbench.system.linux import flush_filesystem
from loaderbench.worker.adapters import import_library
from loaderbench.worker.channel import Channel, blame_library
from loaderbench.worker.source_samples import SourceSamples
from loaderbench.worker.write import prove, read_back

SAMPLES_A_REPORT = 64


def run(task: ConvertTask, channel: Channel) -> None:
    writer = import_library("formats", task.format, task.plugin)
    if task.summaries:
        if hasattr(writer, "write_index"):
            with blame_library("writing the index"):
                writer.write_index(json.loads(task.summaries.read_text()), task.folder)
    elif task.shards:
        for number, first_id in task.shards:
            channel.mark()  # at which the job ships the last shard, and reads this one's samples
            _write_shard(writer, task, number, first_id, channel.progress)
        channel.mark()
    else:
        _write_whole(writer, task, channel)


def _write_whole(writer: Any, task: ConvertTask, channel: Channel) -> None:
    """Each sample is reported twice: when written and when read back."""
    dataset, reads = StoredDataset(task.dataset), count(1)

    def progress() -> None:
        channel.progress()
        if next(reads) % SAMPLES_A_REPORT == 0:
            channel.send(Event(batch=(0, SAMPLES_A_REPORT)))

    samples = SourceSamples(dataset, len(dataset), None, progress)
    with blame_library("writing"):
        writer.write(samples, task.folder)
    flush_filesystem(task.folder)
    prove(read_back(writer, task.folder, raw=False), samples)


class _OneShard(SourceSamples):
    first_id = 0

    def __getitem__(self, place: int) -> Sample:
        return super().__getitem__(place)._replace(id=self.first_id + place)

    def shards(self) -> list[range]:
        return [range(len(self))]


def _write_shard(
    writer: Any, task: ConvertTask, number: int, first_id: int, progress: Callable[[], None]
) -> None:
    """Each shard has a folder of its own, since libraries remember what they read by its path."""
    dataset, folder = StoredDataset(task.dataset), task.folder / str(number)
    samples = _OneShard(dataset, len(dataset), None, progress)
    samples.first_id, shift = first_id, 0 if hasattr(writer, "IDS_ARE_PLACES") else first_id
    folder.mkdir()
    with blame_library("writing"):
        writer.write(samples, folder)
    stored = read_back(writer, folder, raw=False)
    prove((each._replace(id=each.id - shift) for each in stored), samples)
    dataset.close()
    (task.dataset / SUMMARY).write_text(json.dumps(writer.as_shard(folder, number)))
