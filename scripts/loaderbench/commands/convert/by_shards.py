"""Converts into a format of shards, with scratch space that does not grow with the dataset.

A first pass checks every file, so that the order and any doubt are settled before a write.
"""

import json
import math
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from loaderbench.commands.convert.scheduler import run_parts
from loaderbench.errors import UserError
from loaderbench.harness.convert.parts import Group, Planned, Reading, Shard, Survey, Writer
from loaderbench.harness.datasets.listing import Entry, Listing
from loaderbench.harness.datasets.packing import Packer
from loaderbench.harness.datasets.skipping import check_skipped
from loaderbench.harness.datasets.tree import File
from loaderbench.model.conversions import Conversion
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.writes import ConvertTask, shard_count
from loaderbench.system.limits import usable_cores
from loaderbench.workloads.contract import Unusable
from loaderbench_runtime.training.checksums import CHECKSUMS
from loaderbench_runtime.training.converted import NAMES

MARKS, INDEX = "shards", "index"
SMALL_BYTES = 64 * 2**20  # less is done before Snakemake would have started
JOB_BYTES, MOST_JOBS = 2 * 2**30, 2000


def has_random_access(listing: Listing, entries: Sequence[Entry]) -> bool:
    """Whether a job can read any of the source's samples by itself."""
    return listing.read is File.read and not any(e.place.container.sequential for e in entries)


def reading_of(spec: DatasetSpec, listing: Listing) -> Reading:
    bare = Listing(layout=listing.layout, read=File.read, groups={}, task=listing.task)
    facts = {
        name: getattr(listing, name) for name in ("readers", "boxes_are_shares", "value_range")
    }
    return Reading(spec, replace(bare, **facts))


def _runs(count: int, size: float, arguments: Sequence[str]) -> Iterator[slice]:
    """Deals so many items out to jobs. Each has enough work to be worth its start."""
    jobs = min(MOST_JOBS, max(usable_cores(), math.ceil(size / JOB_BYTES)))
    jobs = min(count, jobs if arguments or size > SMALL_BYTES else 1)
    return (slice(*edges) for edges in pairwise(n * count // jobs for n in range(jobs + 1)))


def survey(
    spec: DatasetSpec,
    listing: Listing,
    entries: Sequence[Entry],
    size: float,
    work: Path,
    arguments: Sequence[str],
) -> Packer:
    """Describes every sample. A row's `offset` is its entry's place."""
    if not (plan := work / "survey.json").exists():  # a later run may have other cores
        plan.write_text(
            json.dumps([[e.start, e.stop] for e in _runs(len(entries), size, arguments)])
        )
    reading, runs = reading_of(spec, listing), json.loads(plan.read_text())
    parts = (Survey(reading, [each.place for each in entries[start:stop]]) for start, stop in runs)
    results = (each for part in run_parts(parts, work / "reading", arguments) for each in part)
    packer, unusable = Packer(None, listing, spec), []
    for place, (entry, (result, length)) in enumerate(zip(entries, results, strict=True)):
        if isinstance(result, Unusable):
            unusable.append((entry.name, result.reason))
        else:
            packer.describe(entry, result, place, length)
    try:
        check_skipped(unusable, len(entries), spec.max_skipped)
        if not packer:
            raise UserError("the source holds no usable sample.")
    except UserError:
        shutil.rmtree(work / "reading")  # since the user may now mend the source
        raise
    listing.skipped += unusable
    return packer


def write_by_shards(
    conversion: Conversion,
    writer: Writer,
    source: Reading | Path,
    samples: Sequence[Planned],
    arguments: Sequence[str],
) -> None:
    """Writes the shards that are missing, and then the index. The digests go into `conversion`."""
    marks, work = writer.marks, writer.marks.parent
    marks.mkdir(exist_ok=True)
    _forget_damaged(conversion, writer)
    count = shard_count(len(samples), conversion.bytes)
    edges = pairwise(n * len(samples) // count for n in range(count + 1))
    shards = [Shard(n, start, list(samples[start:stop])) for n, (start, stop) in enumerate(edges)]
    left = [each for each in shards if not (marks / f"{each.number}.json").exists()]
    shutil.rmtree(work / "writing", ignore_errors=True)
    if left:
        runs = _runs(len(left), conversion.bytes * len(left) / count, arguments)
        groups = (Group(writer, source, left[each]) for each in runs)
        run_parts(groups, work / "writing", arguments, lambda: len([*marks.glob("*.json")]) / count)
    records = [json.loads((marks / f"{each.number}.json").read_text()) for each in shards]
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


def _forget_damaged(conversion: Conversion, writer: Writer) -> None:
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


def claimed_names(work: Path, but: str) -> list[str]:
    """The files that unfinished conversions with other settings have put in place."""
    claims = (each for each in work.glob(f"*/{MARKS}/*.claim") if each.parts[-3] != but)
    return [name for each in claims for name in json.loads(each.read_text())]
