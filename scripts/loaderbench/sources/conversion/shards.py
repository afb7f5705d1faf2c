"""Deals a conversion out to jobs. With shards, its scratch space does not grow with the dataset.

A first pass checks every file, so that the order and any doubt are settled before a write.
"""

import json
import math
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.model.conversions import Conversion
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.writes import ConvertTask, shard_count
from loaderbench.sources.conversion.parts import (
    Group,
    Planned,
    Shard,
    SourceFiles,
    Survey,
    Whole,
    Writer,
)
from loaderbench.sources.conversion.scheduler import Scheduler
from loaderbench.sources.listing import Entry, Listing
from loaderbench.sources.packing import Packer
from loaderbench.sources.tree import File
from loaderbench.system.limits import usable_cores
from loaderbench_runtime.training.checksums import CHECKSUMS
from loaderbench_runtime.training.converted import NAMES

MARKS, INDEX = "shards", "index"
SMALL_BYTES = 64 * 2**20  # less is done before Snakemake would have started
JOB_BYTES, MOST_JOBS = 2 * 2**30, 2000


def has_random_access(listing: Listing, entries: Sequence[Entry]) -> bool:
    """Whether a job can read any of the source's samples by itself."""
    return listing.read is File.read and not any(e.place.container.sequential for e in entries)


def reading_of(spec: DatasetSpec, listing: Listing) -> SourceFiles:
    bare = Listing(layout=listing.layout, read=File.read, groups={}, task=listing.task)
    facts = {
        name: getattr(listing, name) for name in ("readers", "boxes_are_shares", "value_range")
    }
    return SourceFiles(spec, replace(bare, **facts))


def _runs(count: int, size: float, scheduler: Scheduler) -> Iterator[slice]:
    """Deals so many items out to jobs. Each has enough work to be worth its start."""
    jobs = min(MOST_JOBS, max(usable_cores(), math.ceil(size / JOB_BYTES)))
    jobs = min(count, jobs if scheduler.is_remote or size > SMALL_BYTES else 1)
    return (slice(*edges) for edges in pairwise(n * count // jobs for n in range(jobs + 1)))


def survey(
    spec: DatasetSpec,
    listing: Listing,
    entries: Sequence[Entry],
    size: float,
    work: Path,
    scheduler: Scheduler,
) -> Packer:
    """Describes every sample. A row's `offset` is its entry's place."""
    if not (plan := work / "survey.json").exists():  # a later run may have other cores
        plan.write_text(
            json.dumps([[e.start, e.stop] for e in _runs(len(entries), size, scheduler)])
        )
    reading, runs = reading_of(spec, listing), json.loads(plan.read_text())
    parts = (Survey(reading, [each.place for each in entries[start:stop]]) for start, stop in runs)
    results = (each for part in scheduler.run(parts, work / "reading") for each in part)
    packer = Packer(None, listing, spec)
    try:
        for place, (entry, (result, length)) in enumerate(zip(entries, results, strict=True)):
            packer.add(entry, result, len(entries), (place, length))
        packer.end_filling()
    except UserError:
        shutil.rmtree(work / "reading")  # since the user may now mend the source
        raise
    return packer


def write_parts(
    conversion: Conversion,
    writer: Writer,
    source: SourceFiles | Path,
    samples: Sequence[Planned] | None,
    scheduler: Scheduler,
) -> None:
    """Writes the parts that are missing, and then the index. The digests go into `conversion`.

    Without `samples` to deal out to shards, the format is one part.
    """
    marks, work = writer.marks, writer.marks.parent
    marks.mkdir(exist_ok=True)
    _forget_damaged(writer)
    shutil.rmtree(work / "writing", ignore_errors=True)
    count = shard_count(len(samples), conversion.bytes) if samples else 1
    left = [number for number in range(count) if not writer.is_done(number)]
    parts: Iterable[Whole | Group] = [Whole(writer, work)] if left else []
    if samples and left:
        edges = [number * len(samples) // count for number in range(count + 1)]
        shards = [Shard(n, edges[n], list(samples[edges[n] : edges[n + 1]])) for n in left]
        runs = _runs(len(left), conversion.bytes * len(left) / count, scheduler)
        parts = (Group(writer, source, shards[each]) for each in runs)
    scheduler.run(parts, work / "writing", lambda: len([*marks.glob("*.json")]) / count)
    records = [json.loads((marks / f"{number}.json").read_text()) for number in range(count)]
    _write_index(writer, [each["summary"] for each in records])
    records.append(json.loads((marks / f"{INDEX}.json").read_text()))
    conversion.digests = {name: d for each in records for name, d in each["digests"].items()}


def _write_index(writer: Writer, summaries: list[object]) -> None:
    work = writer.marks.parent
    shutil.rmtree(written := work / INDEX, ignore_errors=True)
    written.mkdir()
    (file := work / "summaries.json").write_text(json.dumps(summaries))
    if any(summaries):
        writer.run(ConvertTask(writer.format, writer.plugin, work, written, [], file), work / "log")
    for name in (NAMES, CHECKSUMS):
        shutil.copyfile(work / name, written / name)
    writer.ship(INDEX, written)


def _forget_damaged(writer: Writer) -> None:
    """An earlier run's shards count only if they still are what it wrote."""
    (writer.marks / f"{INDEX}.json").unlink(missing_ok=True)
    records = {
        each: json.loads(each.read_text())["digests"] for each in writer.marks.glob("*.json")
    }
    digests = {name: digest for each in records.values() for name, digest in each.items()}
    damaged = writer.destination.damaged(digests) if digests else set()
    for record, its in records.items():
        if damaged & its.keys():
            record.unlink()


def claims_of_others(work: Path, job: str) -> list[Path]:
    """They list the files that unfinished conversions with other settings have put in place."""
    return [each for each in work.glob(f"*/{MARKS}/*.claim") if each.parts[-3] != job]
