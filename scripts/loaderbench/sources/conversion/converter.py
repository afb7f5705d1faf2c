"""A conversion from start to end. Each step leaves enough for a later run to carry on."""

import json
import shutil
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from loaderbench.errors import UserError
from loaderbench.model.conversions import Conversion
from loaderbench.model.datasets import DatasetSpec, Skipped
from loaderbench.model.declarations import FormatDeclaration
from loaderbench.model.records import digest
from loaderbench.model.store import ENCODED, Index
from loaderbench.sources.conversion import shards
from loaderbench.sources.conversion.classes import classes_of, entries_of
from loaderbench.sources.conversion.destinations import Destination
from loaderbench.sources.conversion.doubts import settle_doubts, with_options
from loaderbench.sources.conversion.other_splits import training_split
from loaderbench.sources.conversion.parts import Planned, Writer
from loaderbench.sources.conversion.scheduler import Scheduler
from loaderbench.sources.conversion.staging import stage
from loaderbench.sources.conversion.workspace import Guard, locked, remove_jobs
from loaderbench.sources.corpus.files import packed_length
from loaderbench.sources.detection import list_source
from loaderbench.sources.listing import Entry, Listing
from loaderbench.sources.packing import Packer
from loaderbench.sources.selection import keep_classes
from loaderbench.sources.skipping import doubts_about_skipped
from loaderbench.sources.tree import File
from loaderbench.system import text
from loaderbench.system.limits import usable_cores
from loaderbench.system.linux import die_with_parent
from loaderbench.workloads.jpeg_formats import SHRUNK_BYTES_PER_PIXEL, why_not_stored
from loaderbench.workloads.medium import Capability, medium_named
from loaderbench.workloads.source_files import medium_of, suffix_of
from loaderbench_runtime.decoding import BYTE_TOKENS
from loaderbench_runtime.training.checksums import CHECKSUM_TYPE, CHECKSUMS, checksum_of
from loaderbench_runtime.training.converted import NAMES, VERSION

_JPEG = ("jpg", "jpeg", "jpe", "jfif")


def say(line: str) -> None:
    tqdm.write(with_options(line).encode(errors="replace").decode(), file=sys.stderr)


@dataclass
class Converter:
    spec: DatasetSpec
    format: str
    plugin: str | None
    facts: FormatDeclaration
    destination: Destination
    model: Conversion | None  # an earlier one, whose class indices and value range to keep
    accepts_loss: bool
    may_skip: float  # the share of samples, which is 0 unless the user has given one
    worker: Callable[[], Callable[..., str]]  # gives Writer.run_worker, once its env is built
    scheduler: Scheduler
    guard: Guard

    def run(self) -> Conversion:
        spec, destination = self.spec, self.destination
        shared = self.model and [self.model.classes, self.model.decoding.value_range]
        keys = vars(replace(spec, max_skipped=0))
        if not spec.train_on:  # so that a conversion from before that key is still known again
            del keys["train_on"]
        job = digest([keys, self.format, shared])
        if (earlier := self._earlier(job)) and earlier.complete:
            return self._verified_again(earlier)
        conversion = Conversion(
            version=VERSION,
            format=self.format,
            source=spec.source or spec.name,
            seed=spec.seed,
            job=job,
            medium=spec.medium,
            length=packed_length(spec)
            if medium_named(spec.medium).can(Capability.DOCUMENTS)
            else None,
            short_side=spec.short_side,
            keep_bytes=spec.keep_bytes,
        )
        with ProcessPoolExecutor(usable_cores(), initializer=die_with_parent) as pool:
            pool.submit(int).result()  # forks now, before a large listing is in memory
            listing, entries, conversion.classes = self._listed()
            with locked(destination.work, self.guard):
                # Another command may have written here while the source was listed.
                if not (earlier := self._earlier(job)) or not earlier.complete:
                    return self._convert(conversion, earlier, listing, entries, pool)
        return self._verified_again(earlier)

    def _convert(
        self,
        conversion: Conversion,
        earlier: Conversion | None,
        listing: Listing,
        entries: Sequence[Entry],
        pool: Executor,
    ) -> Conversion:
        destination, run_worker = self.destination, self.worker()
        destination.claim(conversion, earlier)
        for claim in shards.claims_of_others(destination.work, conversion.job):
            destination.withdraw(claim)
        remove_jobs(destination.work, but=conversion.job)
        (work := destination.work / conversion.job).mkdir(exist_ok=True)
        spec, has_shards = self.spec, self.facts.by_shards
        if is_direct := has_shards and shards.has_random_access(listing, entries):
            pool.shutdown()
            size = self._size_of(entries)
            packer = shards.survey(spec, listing, entries, size, work, self.scheduler)
        else:
            self._check_disk(entries, work, copies=1 if has_shards else 2)
            packer = stage(spec, listing, entries, pool, work, self._check_format_takes)
            pool.shutdown()
        index, samples = self._describe(conversion, listing, packer, work), None
        if has_shards:
            places = (entries[e.offset].place if is_direct else e.offset for e in packer.rows)
            rows = zip(packer.rows, places, index.target, strict=True)
            samples = [Planned(e.name, at, e.length, e.sha256, target) for e, at, target in rows]
        else:
            index.save(work)
        writer = Writer(self.format, self.plugin, run_worker, destination, work / shards.MARKS)
        source = shards.reading_of(spec, listing) if is_direct else work / ENCODED
        shards.write_parts(conversion, writer, source, samples, self.scheduler)
        conversion.complete = True
        destination.describe(conversion)
        remove_jobs(destination.work)
        return conversion

    def _verified_again(self, conversion: Conversion) -> Conversion:
        destination = self.destination
        say(f"{destination.url} was converted before. SourceFiles it back.")
        if name := destination.first_damaged(conversion):
            raise UserError(
                f"{destination.url}/{name} is missing, or has changed since it was converted. "
                f"Delete {destination.url} and convert again, or name another place."
            )
        if destination.work.exists():  # a command was killed in its last moment
            with locked(destination.work, self.guard):
                remove_jobs(destination.work)
        return conversion

    def _earlier(self, job: str) -> Conversion | None:
        url, earlier = self.destination.url, self.destination.description()
        if earlier and earlier.job != job and earlier.complete:
            raise UserError(
                f"{url} holds a conversion with other settings, by an earlier release, or of a "
                "source that has changed since. Delete it, or name another place."
            )
        if not earlier and (names := self.destination.names()):
            raise UserError(
                f"{url} is not empty, and `convert` overwrites nothing: it holds {min(names)}. "
                "Name a new or an empty place."
            )
        return earlier

    def _listed(self) -> tuple[Listing, list[Entry], list[str]]:
        """The source's listing, its entries and its classes. Refuses before anything is written."""
        spec, model = self.spec, self.model
        listing = list_source(spec)
        self._refuse_unasked_byte_tokens(listing)
        is_packed = medium_named(spec.medium).can(Capability.DOCUMENTS)
        training = None if model or is_packed else training_split(spec, listing)
        wanted = model.decoding.value_range if model else training and training.value_range
        if wanted and not spec.value_range and listing.value_range not in (None, wanted):
            listing = list_source(replace(spec, value_range=wanted))
        if spec.classes:
            keep_classes(listing, spec.classes, spec.seed)
        entries = entries_of(listing)
        classes = classes_of(spec, listing, entries, model.classes if model else None, training)
        say(replace(listing, available=len(entries)).as_text(spec.source or spec.name))
        skipping = doubts_about_skipped(listing.skipped, len(entries), self.may_skip)
        settle_doubts([*listing.notes, *skipping], self.accepts_loss)
        if spec.short_side:
            say(f"Larger images will be shrunk to a short side of {spec.short_side}, as JPEG.")
        for entry in entries:
            if medium_of(entry.name) and suffix_of(entry.name) not in _JPEG:
                self._check_format_takes(entry.name, suffix_of(entry.name).upper())
                break
        return listing, entries, classes

    def _refuse_unasked_byte_tokens(self, listing: Listing) -> None:
        found = listing.tokenization
        if found and found.tokenizer == BYTE_TOKENS and self.spec.tokenizer != BYTE_TOKENS:
            raise UserError(
                "this source is text, so it needs your model's tokenizer: add --tokenizer with "
                "the path of its tokenizer.json. For a token for each byte, add "
                f"--tokenizer {BYTE_TOKENS}."
            )

    def _check_format_takes(self, name: str, kind: str) -> None:
        """Refuses a sample that is no plain JPEG, if the format can store nothing else."""
        spec = self.spec
        if reason := why_not_stored(
            self.format, self.facts.jpeg_only, spec.medium, spec.keep_bytes
        ):
            raise UserError(
                f"{reason}, such as {name} ({kind}). Add --no-keep-bytes to re-encode them at "
                "quality 95, which loses a little, or choose another format."
            )

    def _size_of(self, entries: Sequence[Entry]) -> int:
        """An estimate, or 0 if the samples are no files."""
        files = [e.place for e in entries[:: 1 + len(entries) // 500] if isinstance(e.place, File)]
        sizes = [_size(file) for file in files]
        if side := self.spec.short_side:
            sizes = [min(size, round(SHRUNK_BYTES_PER_PIXEL * side**2)) for size in sizes]
        return sum(sizes) * len(entries) // max(1, len(sizes))

    def _check_disk(self, entries: Sequence[Entry], work: Path, copies: int) -> None:
        needed = 0 if any(work.glob(ENCODED)) else copies * self._size_of(entries)
        # Re-encoding shrinks a PNG several times, so then the need cannot be foreseen.
        is_foreseen = self.spec.keep_bytes or self.spec.short_side
        if is_foreseen and needed > (free := shutil.disk_usage(work).free):
            times = "twice " if copies == 2 else ""
            raise UserError(
                f"this needs about {text.size(needed)} in {work}, {times}the dataset's size, and "
                f"{text.size(free)} is free."
            )

    def _describe(
        self, conversion: Conversion, listing: Listing, packer: Packer, work: Path
    ) -> Index:
        """Settles the last doubts, and the order."""
        for note in (notes := packer.notes()):
            say(note)
        notes += doubts_about_skipped(listing.skipped, len(packer), self.may_skip)
        conversion.accepted = settle_doubts([*listing.notes, *notes], self.accepts_loss)
        index, content = packer.finish(self.spec.seed, conversion.classes)
        _write_names(index, work / NAMES)
        rows = zip(packer.rows, index.target, strict=True)
        checksums = [checksum_of(row.sha256, target, content.task) for row, target in rows]
        np.array(checksums, CHECKSUM_TYPE).tofile(work / CHECKSUMS)
        conversion.samples, conversion.task = content.samples, content.task
        conversion.bytes = content.bytes
        conversion.mixed_sizes, conversion.conversions = content.mixed_sizes, content.conversions
        conversion.decoding, conversion.tokenization = content.decoding, content.tokenization
        conversion.skipped = [Skipped(*each) for each in sorted(listing.skipped)]
        return index


def _size(file: File) -> int:
    try:
        return file.container.size(file.key)
    except OSError:  # a broken link, which will be listed as skipped
        return 0


def _write_names(index: Index, path: Path) -> None:
    with path.open("w") as file:
        for sample_id, (name, target) in enumerate(zip(index.name, index.target, strict=True)):
            row = {"id": sample_id, "name": name, "target": target}
            print(json.dumps(row | {"extent": index.extent_of(sample_id)}), file=file)
