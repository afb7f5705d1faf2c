"""Lists a source: finds its samples and their split, and weighs the ways to read their targets."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.understood import Doubt
from loaderbench.sources.archives import ARCHIVES, open_tree
from loaderbench.sources.corpus.examples import list_examples
from loaderbench.sources.corpus.packing import list_corpus
from loaderbench.sources.download import download
from loaderbench.sources.layouts import cifar, folders, imagenet
from loaderbench.sources.layouts.coco import coco
from loaderbench.sources.layouts.folds import keep_one_fold_of_files
from loaderbench.sources.layouts.label_table import label_tables
from loaderbench.sources.layouts.librispeech import librispeech
from loaderbench.sources.layouts.manifest import WRITE_A_MANIFEST
from loaderbench.sources.layouts.masks import find_samples
from loaderbench.sources.layouts.reading import Reading, Weight, best_of
from loaderbench.sources.layouts.sidecars import sidecars
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.layouts.split_choice import keep_one_split
from loaderbench.sources.layouts.table_files import records_of
from loaderbench.sources.layouts.unpacking import (
    has_single_files,
    open_archives,
    open_label_files,
    shards_among,
)
from loaderbench.sources.layouts.unused import name_unused_columns, name_unused_files
from loaderbench.sources.layouts.voc import voc
from loaderbench.sources.layouts.yolo import yolo
from loaderbench.sources.listing import Entry, Listing, listing_of
from loaderbench.sources.pairs import list_pairs
from loaderbench.sources.plausibility import doubts_about
from loaderbench.sources.segments import list_segments
from loaderbench.sources.skipping import check_skipped
from loaderbench.sources.text import Decoder
from loaderbench.sources.tree import File, Tree
from loaderbench.sources.value_range import add_value_range
from loaderbench.workloads.medium import Capability, medium_named
from loaderbench.workloads.source_files import is_columnar, suffix_of

ARCHIVE_DEPTH = 2

# Each reader, and the values of `layout` that ask for it. Of equals that agree, the first wins.
READERS: dict[Callable[[Source], Iterable[Reading]], tuple[str, ...]] = {
    imagenet.imagenet: ("imagenet",),
    librispeech: ("librispeech",),
    coco: ("coco-boxes", "coco-captions"),
    label_tables: ("csv", "csv-boxes"),
    voc: ("voc",),
    yolo: ("yolo",),
    sidecars: ("sidecars", "img2dataset"),
    folders.ffhq: ("ffhq",),
    folders.class_folders: ("class-folders",),
}


def list_source(spec: DatasetSpec) -> Listing:
    listing = _list_split(spec)
    add_value_range(listing, spec, _other_splits(spec, listing))
    return listing


def _other_splits(spec: DatasetSpec, listing: Listing) -> Iterator[Listing]:
    """Lists the source's other splits, without targets where those cannot be read."""
    for split in listing.split_counts:
        if split == listing.split:
            continue
        asked = replace(spec, split=split)
        for attempt in (asked, replace(asked, labels=None, label_column=None, layout="flat")):
            with suppress(UserError):
                yield _list_split(attempt)
                break


def _list_split(spec: DatasetSpec) -> Listing:
    text = Decoder(spec.encoding)
    if spec.bucket:
        from loaderbench.sources.bucket import Bucket  # boto3 is slow to import

        return list_files(Source(Bucket(spec.bucket).tree(), spec, text))
    # The archives of one download are read as if unpacked in one folder.
    paths = [Path(spec.source)] if spec.source else download(spec)
    files: Tree = {n: file for path in paths for n, file in open_tree(path, text).items()}
    shards = shards_among([path.name for path in paths if path.is_file()], spec)
    return list_files(Source(files, spec, text, shards=shards))


def list_files(source: Source) -> Listing:
    for _level in range(ARCHIVE_DEPTH):
        open_archives(source)
    keep_one_fold_of_files(source)
    if (medium := medium_named(source.spec.medium)).can(Capability.DOCUMENTS):
        return (
            list_examples(source) if medium.can(Capability.VARYING_LENGTH) else list_corpus(source)
        )
    open_label_files(source)
    of_files = list_pairs if medium.can(Capability.PAIRS) else _of_single_files
    listing = _packed(source) or of_files(source)
    if listing.read is File.read:
        listing.readers = source.readers_for(source.files)
    notes = [
        *source.notes,
        *listing.notes,
        # A model would learn garbled captions, while it never sees the name of a class.
        *map(Doubt if listing.task == "captions" else str, source.text.guesses.values()),
        *doubts_about(listing, source.spec),
    ]
    return replace(
        listing,
        notes=list(dict.fromkeys(notes)),
        skipped=source.skipped,
        left_out=source.left_out,
        split=source.split,
        split_counts=source.split_counts,
        # ASCII counts as UTF-8, and is a part of each of the others too.
        encoding=", ".join(sorted(source.text.used - {"utf-8"} or source.text.used)) or None,
    )


def _packed(source: Source) -> Listing | None:
    """The layouts whose samples are no files of their own, and which have no rival."""
    wanted = source.spec.layout
    if wanted in (None, "cifar10") and cifar.batches_of(source):
        listing = cifar.read_cifar(source)
    elif (tables := list(filter(is_columnar, source.ending("parquet", "arrow")))) and (
        wanted == "parquet" or not (wanted or has_single_files(source.files, source.spec.medium))
    ):
        from loaderbench.sources.layouts.parquet import read_parquet  # pyarrow is slow to import

        listing = read_parquet(source, tables)
    elif (
        wanted in (None, "imagenet")
        and not has_single_files(source.files)
        and imagenet.synset_archives(source)
    ):
        listing = imagenet.read_tar_of_tars(source)
    else:
        return None
    name_unused_files(source, listing.layout)
    return listing


def _of_single_files(source: Source) -> Listing:
    source.all_samples = find_samples(source)
    if not source.all_samples:
        raise UserError(
            f"the source holds no {source.spec.medium}. If it holds another medium, set `medium`."
        )
    keep_one_split(source)
    readings = _readings(source)
    best = best_of(readings) if readings else _without_targets(source)
    check_skipped(best.lost, len(best.targets) + len(best.lost), source.spec.max_skipped)
    lost = dict(best.lost)
    bare = [name for name in source.samples if name not in best.targets and name not in lost]
    source.skipped += best.lost + [(name, best.lacking) for name in bare if best.lacking]
    is_notable = best.lacking and len(bare) > max(1, source.spec.max_skipped * len(source.samples))
    remark = f"The reason: {best.lacking}." if is_notable else None
    source.leave_out("samples without a target", bare, remark)
    source.leave_out("annotations that lead to no sample", list(lost))
    source.explained |= best.uses
    name_unused_files(source, best.layout, best, readings)
    name_unused_columns(source, best.unused_columns)
    if best.segments:
        return replace(list_segments(source, best), why=best.why, notes=best.notes)
    entries = (Entry(name, target, source.files[name]) for name, target in best.targets.items())
    listing = listing_of(best.layout, File.read, entries, best.task)
    is_loose = not any(isinstance(source.files[name].container, ARCHIVES) for name in best.targets)
    return replace(
        listing,
        from_single_files=is_loose,
        why=best.why,
        notes=best.notes,
        boxes_are_shares=best.boxes_are_shares,
    )


def _readings(source: Source) -> list[Reading]:
    spec, found = source.spec, list[Reading]()
    for read, layouts in READERS.items():
        if spec.layout in (None, *layouts):
            found += read(source)
        # These names mean one thing, whatever lies beside them.
        is_known = found and found[-1].layout in ("imagenet", "ffhq", "librispeech")
        if is_known and not (spec.label_column or source.label_files):
            break
    if source.label_files:
        labels = set(source.label_files)
        chosen = [each for each in found if not each.uses.isdisjoint(labels)]
        return chosen or [each for each in found if spec.layout or each.layout == "imagenet"]
    if spec.label_column and not spec.layout:
        return [each for each in found if each.uses and each.weight != Weight.IMPLIED]
    return found


def _without_targets(source: Source) -> Reading:
    spec = source.spec
    if spec.layout not in (None, "flat", "img2dataset"):
        raise UserError(f"the source holds nothing of the layout '{spec.layout}'.")
    if not spec.layout and (source.label_files or spec.label_column):
        for name in source.label_files[:1]:
            if suffix_of(name) in ("jsonl", "ndjson"):  # so that a line that is no JSON is named
                next(records_of(source, name, source.text_of(name)), None)
        where = ", ".join(source.label_files[:3]) or "any table"
        raise UserError(
            f"found no column of file names with {spec.label_column or 'targets'} beside it in "
            f"{where}. The samples have names such as {source.samples[0]}. If no column has those, "
            f"{WRITE_A_MANIFEST}."
        )
    return folders.flat(source)
