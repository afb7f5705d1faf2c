"""The dataset stage: from a source or a generator to a stored dataset and its manifest."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from tqdm import tqdm

from loaderbench.errors import UserError
from loaderbench.model.datasets import DatasetSpec, Manifest, Skipped
from loaderbench.model.in_place import Row
from loaderbench.model.plain import fields_of
from loaderbench.model.records import write_record
from loaderbench.model.store import ENCODED
from loaderbench.model.understood import Understood
from loaderbench.sources.corpus.examples import list_generated_examples
from loaderbench.sources.corpus.packing import list_generated
from loaderbench.sources.detection import list_source
from loaderbench.sources.in_place.index import list_in_place, save_rows
from loaderbench.sources.listing import Entry, Listing, listing_of
from loaderbench.sources.packing import Packer
from loaderbench.sources.parallel import prepare_all
from loaderbench.sources.selection import Selector, keep_classes
from loaderbench.system.linux import die_with_parent
from loaderbench.workloads.medium import Capability, medium_named


def prepare_dataset(spec: DatasetSpec, cores: int, output: Path) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    try:
        manifest = _prepare(spec, cores, output.parent)
    except UserError as error:
        (output.parent / ENCODED).unlink(missing_ok=True)
        raise UserError(f"datasets.{spec.name}: {error}") from error
    write_record(output, manifest)


def _prepare(spec: DatasetSpec, cores: int, folder: Path) -> Manifest:
    with (
        ProcessPoolExecutor(cores, initializer=die_with_parent) as pool,
        (folder / ENCODED).open("wb") as images,
    ):
        pool.submit(int).result()  # forks now, before a large listing is in memory
        listing, in_place = list_dataset(spec)
        packer = Packer(None if spec.in_place else images, listing, spec)
        _fill(packer, listing, spec, pool, cores)
    listing.notes += packer.notes()
    listing.groups.clear()  # so that the source's index and ours are not both in memory
    index, content = packer.finish(None if spec.in_place else spec.seed)
    if spec.in_place:
        save_rows(index, in_place, folder)
    index.save(folder)
    return Manifest(
        **fields_of(Understood, listing) | vars(content),
        name=spec.name,
        synthetic=bool(spec.generator),
        skipped=[Skipped(*each) for each in sorted(listing.skipped)],
        spec=spec,
    )


def list_dataset(spec: DatasetSpec) -> tuple[Listing, dict[str, Row]]:
    listing, in_place = list_in_place(spec) if spec.in_place else (_list(spec), {})
    if spec.classes:
        keep_classes(listing, spec.classes, spec.seed)
    return listing, in_place


def _list(spec: DatasetSpec) -> Listing:
    if not (name := spec.generator):
        return list_source(spec)
    made = (medium := medium_named(spec.medium)).generator()
    if medium.can(Capability.DOCUMENTS):
        listed = (
            list_generated_examples if medium.can(Capability.VARYING_LENGTH) else list_generated
        )
        return listed(spec, partial(made.generate, name, spec.seed))
    listing = listing_of(
        name,
        lambda number: partial(made.generate, name, spec.seed, number),
        (
            Entry(f"{n:08}.jpg", made.target_of(name, spec.seed, n), n)
            for n in range(spec.samples or 0)
        ),
        made.task_of(name),
    )
    return replace(listing, from_single_files=True)  # as the data that it stands in for


def _fill(
    packer: Packer, listing: Listing, spec: DatasetSpec, pool: ProcessPoolExecutor, cores: int
) -> None:
    """Draws again for each unusable image, so that a subset has the size that was asked for."""
    wanted = spec.samples
    selector = Selector(listing.groups, spec.seed)
    while drawn := selector.take(wanted and wanted - len(packer)):
        drawn.sort(key=lambda pair: pair[1].place)
        considered = len(packer) + len(packer.unusable) + len(drawn)
        results = prepare_all(spec, listing, (entry for _group, entry in drawn), pool, cores)
        progress = tqdm(drawn, spec.name, unit=" samples", delay=5, mininterval=5)
        for (group, entry), result in zip(progress, results, strict=True):
            if not packer.add(entry, result, considered):
                selector.discard(group)
    packer.end_filling()
    if (listing.available is None or spec.classes) and not spec.in_place:
        listing.available = selector.available()
