"""Finds the train and validation parts of a source, and keeps one."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from loaderbench.errors import UserError, suggest

_SPELLINGS = {
    "train": "train|training",
    "val": "val|valid|validation",
    "test": "test|testing",
}


def split_named(folder: str) -> str | None:
    """For a whole name, such as `Train` or `val2017`."""
    return _first_match(r"(?:{})[_-]?\d*", folder)


def split_mentioned(path: str) -> str | None:
    """For a word anywhere in it, as in `data/train-00001.parquet`. The last part counts first."""
    found = (
        _first_match(r"(?:.*[^a-z])?(?:{})(?:[^a-z].*)?", p) for p in reversed(path.split("/"))
    )
    return next(filter(None, found), None)


def _first_match(pattern: str, text: str) -> str | None:
    for split, spellings in _SPELLINGS.items():
        if re.fullmatch(pattern.format(spellings), text.lower()):
            return split
    return None


def choose_split(present: Iterable[str | None], wanted: str | None, notes: list[str]) -> str | None:
    """The wanted split, else the first of train, val and test. None if there are no splits."""
    splits = sorted(filter(None, set(present)), key=list(_SPELLINGS).index)
    if wanted and splits and wanted not in splits:
        raise UserError(f"split: the source has no '{wanted}'. {suggest(wanted, splits)}")
    if len(splits) > 1:
        notes.append(f"The split '{wanted or splits[0]}' is used, of {', '.join(splits)}.")
    return (wanted or splits[0]) if splits else None


def of_one_split(paths: Sequence[str], wanted: str | None, notes: list[str]) -> list[str]:
    """Leaves out the files whose names mention another split than the chosen one."""
    chosen = choose_split(map(split_mentioned, paths), wanted, notes)
    return [path for path in paths if split_mentioned(path) in (chosen, None)]


def images_of_split(images: list[str], wanted: str | None, notes: list[str]) -> list[str]:
    start = len(common_folder(images))
    tops = {name[start:].partition("/")[0] for name in images if "/" in name[start:]}
    splits = {top: split_named(top) for top in tops}
    # One folder called "train" among others is a class: the vehicle.
    if len(set(splits.values()) - {None}) < 2:
        if wanted and split_mentioned(images[0][:start]) != wanted:
            raise UserError(f"split: the source has no split '{wanted}'.")
        return images
    chosen = choose_split(splits.values(), wanted, notes)
    return [name for name in images if splits.get(name[start:].partition("/")[0]) == chosen]


def common_folder(names: Sequence[str]) -> str:
    """With its closing slash, or empty."""
    shared = posixpath.commonprefix([min(names), max(names)])
    return shared[: shared.rfind("/") + 1]
