"""Joins the names in an annotation to a source's images, at a fixed cost for each name."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property

from loaderbench.sources.names import folder_of
from loaderbench.sources.splits import (
    DEV,
    EVAL,
    HELD_OUT,
    HOLDOUT,
    OTHER,
    TEST,
    TRAIN,
    VAL,
    split_named,
)
from loaderbench.workloads.source_files import medium_of

MOST_NAMESAKES = 8
# Where a table of each split may find its images. Validation is often cut from train's folder.
_SCOPES: dict[str | None, tuple[str | None, ...]] = {
    None: (TRAIN, None, *HELD_OUT, OTHER),
    TRAIN: (TRAIN, None, VAL, DEV),
    VAL: (VAL, DEV, EVAL, None, TRAIN, TEST, HOLDOUT, OTHER),
    DEV: (DEV, VAL, None, TRAIN, EVAL, TEST, HOLDOUT, OTHER),
    EVAL: (EVAL, VAL, None, TEST, DEV, TRAIN, HOLDOUT, OTHER),
    TEST: (TEST, None, HOLDOUT, EVAL, VAL, DEV, OTHER),
    HOLDOUT: (HOLDOUT, None, TEST, TRAIN, EVAL, VAL, DEV, OTHER),
    OTHER: (OTHER, None, TRAIN, *HELD_OUT),
}
_CAPTION_NUMBER = re.compile(r"(?<=\.jpg)#\d$")  # as in Flickr8k's tokens

Key = tuple[str | None, ...]


class ImageFinder:
    """Finds an image by any ending of its path, with or without the suffix, in any case."""

    def __init__(self, images: Sequence[str], split_of: Callable[[str], str | None]) -> None:
        self._images, self._split_of = images, split_of
        self._by_folder: dict[Key, dict[str | None, list[str]]] = {}

    @cached_property
    def _exact(self) -> set[str]:
        return set(self._images)

    @cached_property
    def _by_stem(self) -> dict[Key, list[str]]:
        found: dict[Key, list[str]] = {}
        for name in self._images:
            found.setdefault((self._split_of(name), _parts(name)[0]), []).append(name)
        return found

    @cached_property
    def _splits_share_names(self) -> bool:
        return len({stem for _split, stem in self._by_stem}) < len(self._by_stem)

    @cached_property
    def _splits(self) -> set[str | None]:
        return {split for split, _stem in self._by_stem}

    def matches(self, cell: str, table: str, split: str | None, loose: bool = False) -> list[str]:
        """The files that a cell may name.

        With `loose`, folders and suffix may differ, as for a table that was moved.
        """
        if (beside := posixpath.join(folder_of(table), cell)) in self._exact:
            return [beside]
        cell = _CAPTION_NUMBER.sub("", cell)
        parts = _parts(cell)
        own_split = next(filter(None, map(split_named, parts[1:])), None) if loose else None
        scopes = [each for each in _SCOPES[own_split or split] if each in self._splits]
        if self._splits_share_names and (loose or len(parts) == 1):
            del scopes[1:]  # or a missing train/7.jpg would be taken for test/7.jpg
        for scope in scopes:
            found = self._ending_alike(scope, parts, loose)
            if len(found) > MOST_NAMESAKES:
                return found[:2]
            if found := _closest(found, cell, parts, loose):
                return [name for name in found if name.startswith(f"{folder_of(table)}/")] or found
        return []

    def _ending_alike(self, scope: str | None, parts: list[str], loose: bool) -> list[str]:
        """The files whose paths end in these parts.

        Namesakes are indexed by folder on first need.
        """
        found = self._by_stem.get((scope, parts[0]), [])
        for depth in range(1, len(parts)):
            if len(found) < 2:
                break
            if (key := (scope, *parts[:depth])) not in self._by_folder:
                groups = self._by_folder[key] = {}
                for name in found:
                    groups.setdefault(next(iter(_parts(name)[depth:]), None), []).append(name)
            groups = self._by_folder[key]
            if parts[depth] not in groups:
                return groups.get(None, found if loose else [])
            found = groups[parts[depth]]
        return found


def _comparable(path: str) -> str:
    return unicodedata.normalize("NFC", path).replace("\\", "/").casefold()


def _parts(path: str) -> list[str]:
    """A path's parts, from its stem backwards."""
    *folders, name = [p for p in _comparable(path).split("/") if p not in ("", ".", "..")] or [""]
    stem = name.rpartition(".")[0] if medium_of(name) else name
    # Spreadsheets drop leading zeros.
    return [stem.lstrip("0") or "0" if stem.isdecimal() else stem, *reversed(folders)]


def _closest(found: list[str], cell: str, parts: list[str], loose: bool) -> list[str]:
    own = cell.replace("\\", "/").rpartition("/")[2]
    if not loose:
        found = [
            name
            for name in found
            if all(ours == theirs for ours, theirs in zip(_parts(name), parts, strict=False))
            and (not medium_of(own) or _comparable(own) == _comparable(name).rpartition("/")[2])
        ]
    if len(found) < 2:
        return found
    spelt = [n for n in found if own in (posixpath.basename(e) for e in (n, n.rpartition(".")[0]))]
    return spelt or found


class Join:
    """The join of one annotation file to the samples. Two different names never share a file."""

    def __init__(self, finder: ImageFinder, table: str, split: str | None, loose: bool) -> None:
        self._finder, self._table, self._split, self.loose = finder, table, split, loose
        self._named_as: dict[str, str] = {}

    def image_of(self, cell: str, split: str | None = None) -> str | None:
        """The file that a cell names. Raises ValueError if that is ambiguous."""
        cell = _CAPTION_NUMBER.sub("", cell)
        found = self._finder.matches(cell, self._table, split or self._split, self.loose)
        if len(found) > 1:
            raise ValueError(f"'{cell}' could be {' or '.join(found[:2])}. Give its folder")
        if found and (other := self._named_as.setdefault(found[0], cell)) != cell:
            pairs = zip(_parts(other), _parts(cell), strict=False)
            if any(first != second for first, second in pairs):
                raise ValueError(f"both '{other}' and '{cell}' could be {found[0]}")
        return next(iter(found), None)

    def remarks(self) -> list[str]:
        if not (self.loose and self._named_as):
            return []
        image, cell = next(iter(self._named_as.items()))
        return [
            f"No name in {self._table} fits a file exactly, so folders and suffixes were allowed "
            f"to differ: '{cell}' is taken for {image}."
        ]
