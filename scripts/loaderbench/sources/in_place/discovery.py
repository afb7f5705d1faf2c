"""Looks at a bounded part of a source, however many files it has, and estimates the rest.

With `in_place`, about 200 folders are drawn, with at most 50,000 names of each in a bucket. The
classes and the estimated size come from that part, so give the true size as `full_samples`. Of
uncompressed WebDataset shards and of parquet, the start of about 32 files is read. Their targets
come from our index, so the proof does not cover your labels. Masks, segments and text cannot be
measured in place.
"""

import posixpath
import random
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from loaderbench.errors import UserError
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.in_place import IMAGES, PARQUET, SHARDS
from loaderbench.sources.layouts.unpacking import has_single_files
from loaderbench.sources.splits import choose_split, of_one_split, splits_among
from loaderbench.sources.tree import File, Folder, Tree
from loaderbench.workloads.source_files import is_litter, media_by_suffix, medium_of, suffix_of

if TYPE_CHECKING:
    from loaderbench.sources.bucket import Bucket

ENOUGH_FOLDERS, MOST_NAMES, DEEPEST = 200, 200_000, 20
MOST_FOLDERS_ON_A_DISK, MOST_FOLDERS_IN_A_BUCKET = 20_000, 600
FEWEST_FOLDERS = 8  # even if each is huge, so that there is more than one class
FILES_A_SAMPLE = 4  # with its caption and other sidecars
FEW_TABLES = 20


class Discovery(NamedTuple):
    kind: str
    files: Tree
    estimate: int | None  # of the images, shards or parquet files; None if it is unknown
    notes: list[str]


def container_of(spec: DatasetSpec) -> "tuple[Folder | Bucket, str]":
    """The source's folder or bucket, and the file's name if the source is a single file."""
    if spec.bucket:
        from loaderbench.sources.bucket import Bucket  # boto3 is slow to import

        return (bucket := Bucket(spec.bucket)), bucket.only
    path = Path(spec.source or "")
    return (Folder(path), "") if path.is_dir() else (Folder(path.parent), path.name)


def discover(spec: DatasetSpec) -> Discovery:
    container, only = container_of(spec)
    walk = _Walk(container, spec)
    names, estimate = ([only], 1.0) if only else walk.names_and_estimate()
    files = {name: File((name,), name, container) for name in sorted(names)}
    kind = _kind_of(files)
    if kind != IMAGES:
        parts = [name for name in files if _holds_samples(name) and not medium_of(name)]
        chosen = of_one_split(parts, spec.split, walk.notes)
        files, estimate = (
            {name: files[name] for name in chosen},
            estimate * len(chosen) / len(parts),
        )
    return Discovery(kind, files, round(estimate) if walk.saw_whole_folders else None, walk.notes)


def _holds_samples(name: str) -> bool:
    return bool(medium_of(name)) or suffix_of(name) in ("tar", "parquet")


def _kind_of(files: Tree) -> str:
    suffixes = set(map(suffix_of, files))
    if any(has_single_files(files, medium) for medium in set(media_by_suffix().values())):
        return IMAGES
    if "tar" in suffixes:  # img2dataset puts a table of each shard beside it
        for name in [name for name in files if suffix_of(name) == "parquet"]:
            del files[name]
        return SHARDS
    if "parquet" in suffixes:
        return PARQUET
    raise UserError(
        "in_place needs a folder of images, video or audio, uncompressed tar shards or parquet "
        "files, and the source has none. Without that key, other layouts are sampled into each "
        "format."
    )


class _Walk:
    """A depth-first walk through folders, in a seeded order."""

    def __init__(self, container: "Folder | Bucket", spec: DatasetSpec) -> None:
        self._container, self._spec = container, spec
        self._wanted = FILES_A_SAMPLE * max(spec.samples or 0, 64)
        self._most_folders = MOST_FOLDERS_IN_A_BUCKET if spec.bucket else MOST_FOLDERS_ON_A_DISK
        self._found: list[list[str]] = []  # by folder
        self._seen, self.saw_whole_folders, self.notes = 0, True, list[str]()

    def names_and_estimate(self) -> tuple[list[str], float]:
        estimate, each = self._visit(""), self._wanted
        while each > FILES_A_SAMPLE and sum(min(each, len(n)) for n in self._found) > self._wanted:
            each -= 1 + each // 8
        return [name for names in self._found for name in names[:each]], estimate

    def _has_enough(self) -> bool:
        folders = len(self._found)
        has_variety = folders >= ENOUGH_FOLDERS and self._seen >= self._wanted
        return has_variety or folders >= self._most_folders or self._seen >= MOST_NAMES

    def _visit(self, prefix: str) -> float:
        """Estimates how many files with samples lie under a prefix, from the folders that it
        visits.
        """
        folders, files, are_all = self._container.children(prefix)
        self.saw_whole_folders &= are_all
        files = sorted(name for name in files if not is_litter(name))
        kinds = Counter(map(suffix_of, files))
        tables = [n for n in files if not _holds_samples(n) and kinds[suffix_of(n)] <= FEW_TABLES]
        first = dict.fromkeys([*tables[:FEW_TABLES], *files[: self._wanted]])
        self._found.append([posixpath.join(prefix, name) for name in first])
        self._seen += len(files)
        folders = self._of_one_split(sorted(n for n in folders if n and not is_litter(n)))
        random.Random(self._spec.seed).shuffle(folders)
        below: list[float] = []
        for name in folders:
            has_enough = len(self._found) > FEWEST_FOLDERS and self._has_enough()
            if has_enough or prefix.count("/") >= DEEPEST:
                break
            below.append(self._visit(f"{prefix}{name}/"))
        images = sum(bool(medium_of(name)) for name in files)
        packed = max(sum(name.endswith(end) for name in files) for end in (".tar", ".parquet"))
        return max(images, packed) + len(folders) * fmean(below or [0])

    def _of_one_split(self, folders: list[str]) -> list[str]:
        if not (splits := splits_among(folders)):
            return folders
        chosen = choose_split(splits.values(), self._spec.split, self.notes)
        return [name for name in folders if splits.get(name) in (chosen, None)]
