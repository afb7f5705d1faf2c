"""The dataset stage: from a source or a generator to a stored dataset and its manifest."""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tqdm import tqdm

from loaderbench.datasets.folder import folder_listing
from loaderbench.datasets.generators import generated_listing
from loaderbench.datasets.listing import Listing
from loaderbench.datasets.normalise import Unusable
from loaderbench.datasets.packing import Packer
from loaderbench.datasets.parallel import settle_all
from loaderbench.datasets.selection import Selector
from loaderbench.datasets.store import IMAGES
from loaderbench.errors import UserError
from loaderbench.process.tree import die_with_parent
from loaderbench.records import Record, write_record


def prepare_dataset(spec: Record, cores: int, output: Path) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    try:
        manifest = _prepare(spec, cores, output.parent)
    except UserError as error:
        (output.parent / IMAGES).unlink(missing_ok=True)
        raise UserError(f"datasets.{spec['name']}: {error}") from error
    write_record(output, manifest)


def _prepare(spec: Record, cores: int, folder: Path) -> Record:
    with (
        ProcessPoolExecutor(cores, initializer=die_with_parent) as pool,
        (folder / IMAGES).open("wb") as images,
    ):
        pool.submit(int).result()  # forks now, before a large listing is in memory
        listing = _list(spec)
        packer = Packer(images, listing.task)
        _fill(packer, listing, spec, pool, cores)
    index, content = packer.finish(spec["seed"])
    index.save(folder)
    return {
        "name": spec["name"],
        "synthetic": "generator" in spec,
        "layout": listing.layout,
        "available": listing.available,
        **content,
        "notes": listing.notes,
        "skipped": [{"name": name, "reason": reason} for name, reason in sorted(listing.skipped)],
        "spec": spec,
    }


def _list(spec: Record) -> Listing:
    if "generator" in spec:
        return generated_listing(spec["generator"], spec["samples"], spec["seed"])
    return folder_listing(Path(spec["source"]))


def _fill(
    packer: Packer, listing: Listing, spec: Record, pool: ProcessPoolExecutor, cores: int
) -> None:
    """Draws again for each unusable image, so that a subset has the size that was asked for."""
    wanted = spec.get("samples")
    selector = Selector(listing.groups, spec["seed"])
    unusable: list[tuple[str, str]] = []
    while drawn := selector.take(wanted and wanted - len(packer)):
        drawn.sort(key=lambda pair: pair[1].place)
        considered = len(packer) + len(unusable) + len(drawn)
        results = settle_all(listing, (entry for _group, entry in drawn), pool, cores)
        progress = tqdm(drawn, spec["name"], unit=" images", delay=5, mininterval=5)
        for (group, entry), result in zip(progress, results, strict=True):
            if isinstance(result, Unusable):
                unusable.append((entry.name, result.reason))
                selector.discard(group)
                _stop_if_too_many(unusable, considered, spec["max_skipped"])
            else:
                packer.add(entry, result)
    listing.skipped += unusable
    if not packer:
        raise UserError(f"{spec['source']} holds no usable image.")
    if wanted and len(packer) < wanted:
        listing.notes.append(f"The source has fewer than {wanted:,} usable images; all are used.")


def _stop_if_too_many(unusable: list[tuple[str, str]], considered: int, share: float) -> None:
    # One bad file in a handful is no reason to stop, unless the user allows none.
    if len(unusable) <= max(share * considered, 1 if share else 0):
        return
    commonest = Counter(reason for _name, reason in unusable).most_common(1)[0][0]
    example = next(name for name, reason in unusable if reason == commonest)
    raise UserError(
        f"at least {len(unusable):,} of {considered:,} images are unusable, which is past "
        f"max_skipped ({share:.0%}). For example {example}: {commonest}. "
        "Mend the source, or raise this dataset's max_skipped."
    )
