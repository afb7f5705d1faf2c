"""Opens the archives in a source, and the files that the key `labels` names."""

import os
from pathlib import Path

from loaderbench.errors import UserError, suggest
from loaderbench.model.datasets import DatasetSpec
from loaderbench.sources.archives import open_archive, open_tree
from loaderbench.sources.layouts import cifar, imagenet
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.names import are_numbered_alike
from loaderbench.sources.splits import DEV, TRAIN, VAL, choose_split, present_as, split_mentioned
from loaderbench.sources.tree import Tree
from loaderbench.workloads.detection import MOST_STRAY_FILES, are_stray
from loaderbench.workloads.source_files import archive_stem, is_columnar, is_file_of, suffix_of
from loaderbench_runtime.spec import DEFAULT_MEDIUM


def has_single_files(files: Tree, medium: str = DEFAULT_MEDIUM) -> bool:
    """A banner or two beside a dataset's archives or parquet files is not the dataset."""
    images = [name for name in files if is_file_of(name, medium)]
    if not images or len(images) > MOST_STRAY_FILES:
        return bool(images)
    packed = sum(
        file.container.size(file.key)
        for name, file in files.items()
        if archive_stem(name) or is_columnar(name)
    )
    if not packed:
        return True
    return not are_stray(
        len(images), sum(files[n].container.size(files[n].key) for n in images), packed
    )


def open_archives(source: Source) -> None:
    """Lists each archive as a folder, unless the data lies unpacked beside them."""
    archives = [name for name in source.files if archive_stem(name)]
    if (
        not archives
        or has_single_files(source.files, source.spec.medium)
        or cifar.batches_of(source)
    ):
        return
    banners = [name for name in source.files if source.is_sample(name)]
    source.leave_out("images beside the archives", banners)
    files = {name: file for name, file in source.files.items() if name not in banners}
    if not imagenet.synset_archives(source):  # those are opened only when drawn from
        chosen = _of_the_split(source, archives)
        source.shards |= shards_among(chosen, source.spec)
        for name in archives:
            file = files.pop(name)
            if name in chosen:
                members = open_archive(name, file, source.text).items()
                files |= {f"{archive_stem(name)}/{member}": each for member, each in members}
    source.files = files


def shards_among(archives: list[str], spec: DatasetSpec) -> set[str]:
    """The stems of tars that differ only in their numbers."""
    names = [Path(name).name for name in archives if suffix_of(name) != "zip"]
    stems = set(filter(None, map(archive_stem, names)))
    return stems if are_numbered_alike(stems) and spec.layout != "class-folders" else set()


def _annotates(archive: str) -> bool:
    return "annotations" in archive or "devkit" in archive


def _of_the_split(source: Source, archives: list[str]) -> list[str]:
    # An archive of annotations serves every split, whatever its name says.
    splits = {name: None if _annotates(name) else split_mentioned(name) for name in archives}
    present = set(splits.values())
    if any(split is None and not _annotates(name) for name, split in splits.items()):
        present |= {TRAIN} if present - {None} else set()  # what is not held out is for training
    wanted = present_as(source.spec.split, present)
    if wanted in (VAL, DEV) and wanted not in present and TRAIN in present:
        wanted = TRAIN  # a list may cut it from there
    chosen = choose_split(present, wanted, source.notes)
    source.split_counts |= {split: None for split in splits.values() if split and split != chosen}
    return [name for name, split in splits.items() if split in (chosen, None)]


def open_label_files(source: Source) -> None:
    """A relative name is that of a file inside the source. Any other becomes one."""
    if not (labels := source.spec.labels):
        return
    if source.spec.source and Path(labels).is_relative_to(source.spec.source):
        inner = str(Path(labels).relative_to(source.spec.source))
        labels = inner if inner in source.files and not archive_stem(inner) else labels
    if os.path.isabs(labels):
        found = open_tree(Path(labels), source.text)
        found = {name: file for name, file in found.items() if not source.is_sample(name)}
        source.files |= found
        source.label_files = list(found)
    elif labels in source.files:
        source.label_files = [labels]
    else:
        known = [name for name in source.files if suffix_of(name) == suffix_of(labels)]
        raise UserError(f"labels: '{labels}' does not exist. {suggest(labels, known[:100])}")
