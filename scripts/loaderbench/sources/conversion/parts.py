"""The jobs of a conversion: looking at a part of the source, and writing a part of the format.

Each reads its plan from a pickle, and may run on another machine.
"""

import hashlib
import json
import os
import pickle
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from loaderbench.errors import UserError
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.store import ENCODED, Index, StoredTarget
from loaderbench.model.writes import SUMMARY, ConvertTask
from loaderbench.sources.conversion.destinations import DamagedError, Destination
from loaderbench.sources.listing import Entry, Listing
from loaderbench.sources.parallel import Result, payloads_of, prepare_in_turn
from loaderbench.sources.tree import File
from loaderbench.system.files import write_text
from loaderbench.system.scratch import scratch_folder
from loaderbench.workloads.contract import Usable
from loaderbench_runtime.training.digests import digests_in


@dataclass
class SourceFiles:
    """How a source's files become samples."""

    spec: DatasetSpec
    listing: Listing  # without its entries

    def results(self, places: Sequence[File]) -> Iterator[Result]:
        return prepare_in_turn(self.spec, self.listing, [Entry("", None, each) for each in places])


@dataclass
class Survey:
    reading: SourceFiles
    places: list[File]

    def run(self, _log: Path) -> Any:
        """Each file's facts, with the length of its sample in place of the bytes."""
        return [
            (each._replace(encoded=None), len(each.encoded or b""))
            if isinstance(each, Usable)
            else (each, 0)
            for each in self.reading.results(self.places)
        ]


class Planned(NamedTuple):
    name: str
    place: Any  # a File of the source, or an offset in the store
    length: int
    sha256: bytes
    target: StoredTarget


class Shard(NamedTuple):
    number: int
    first_id: int
    samples: list[Planned]


@dataclass
class Writer:
    format: str
    plugin: str | None
    run_worker: Callable[..., str]  # of a task, a log and a call at marks; says why it failed
    destination: Destination
    marks: Path  # a folder with a claim for each part that was begun, and a record once it is done

    def run(self, task: ConvertTask, log: Path, at_marks: Any = dict) -> None:
        if failure := self.run_worker(task, log, at_marks):
            raise UserError(
                f"writing '{self.format}' failed: {failure}. The same command carries on. The log "
                f"is {log}."
            )

    def is_done(self, name: object) -> bool:
        return (self.marks / f"{name}.json").exists()

    def ship(self, name: object, written: Path, summary: Any = None) -> None:
        """Ships a part that has just been written, in place of any earlier one."""
        self.destination.withdraw(self.marks / f"{name}.claim")
        record = {"digests": digests_in(written, os.listdir(written)), "summary": summary}
        write_text(self.marks / f"{name}.written", json.dumps(record))
        self.go_on_shipping(name, written)

    def go_on_shipping(self, name: object, written: Path) -> None:
        record = self.marks / f"{name}.written"
        try:
            digests = json.loads(record.read_text())["digests"]
            self.destination.ship(written, record.with_suffix(".claim"), digests)
        except DamagedError:
            record.unlink()
            raise
        record.rename(record.with_suffix(".json"))
        shutil.rmtree(written)


@dataclass
class Whole:
    """A format that is not made of shards, as one part. It is written from the store in `work`."""

    writer: Writer
    work: Path

    def run(self, log: Path) -> None:
        writer, written = self.writer, self.work / "format"
        if (writer.marks / "0.written").exists():  # a large upload is worth taking up
            writer.go_on_shipping(0, written)
            return
        shutil.rmtree(written, ignore_errors=True)
        written.mkdir()
        writer.run(ConvertTask(writer.format, writer.plugin, self.work, written), log)
        writer.ship(0, written)


@dataclass
class Group:
    """Shards that one job writes. Only one of them is in its scratch folder at a time."""

    writer: Writer
    source: SourceFiles | Path  # or the store, for a source that cannot be read in any order
    shards: list[Shard]

    def run(self, log: Path) -> None:
        writer = self.writer
        if not (shards := [each for each in self.shards if not writer.is_done(each.number)]):
            return
        with scratch_folder() as name:
            (written := (scratch := Path(name)) / "written").mkdir()
            steps = self._steps(shards, scratch, written)
            numbers = [[each.number, each.first_id] for each in shards]
            task = ConvertTask(writer.format, writer.plugin, scratch, written, numbers)
            writer.run(task, log, lambda: next(steps, None) or {})

    def _steps(self, shards: list[Shard], scratch: Path, written: Path) -> Iterator[None]:
        """The worker writes and proves a shard at each yield."""
        for shard in shards:
            self._stage(shard, scratch)
            yield
            summary = json.loads((scratch / SUMMARY).read_text())
            self.writer.ship(shard.number, written / str(shard.number), summary)

    def _stage(self, shard: Shard, scratch: Path) -> None:
        index = Index()
        with (scratch / ENCODED).open("wb") as file:
            for sample, encoded in zip(shard.samples, self._bytes_of(shard), strict=True):
                if hashlib.sha256(encoded).digest() != sample.sha256:
                    raise UserError(
                        f"{sample.name} has changed since this conversion began, or cannot be read."
                    )
                index.name.append(sample.name)
                index.offset.append(file.tell())
                index.length.append(file.write(encoded))
                index.target.append(sample.target)
        index.save(scratch)

    def _bytes_of(self, shard: Shard) -> Iterator[bytes]:
        if isinstance(source := self.source, Path):
            with source.open("rb") as store:
                yield from (os.pread(store.fileno(), e.length, e.place) for e in shard.samples)
        elif source.spec.keep_bytes:  # the digest shows that they are what the survey checked
            entries = [Entry("", None, each.place) for each in shard.samples]
            yield from (
                e if isinstance(e, bytes) else b"" for e in payloads_of(source.listing, entries)
            )
        else:
            results = source.results([each.place for each in shard.samples])
            yield from (getattr(each, "encoded", b"") for each in results)


def run_part(output: Path) -> None:
    """The stage of the rule `convert_part`."""
    part = pickle.loads(output.with_suffix(".plan").read_bytes())
    result = pickle.dumps(part.run(output.with_suffix(".log").resolve()))
    (partial := output.with_suffix(".partial")).write_bytes(result)
    partial.rename(output)
