"""What the names of files and folders say about a source's splits, and which split to use."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from loaderbench.errors import UserError, suggest
from loaderbench.model.understood import Doubt
from loaderbench.sources.names import (
    are_numbered_alike,
    folder_of,
    is_role,
    stem_of,
    without_roles,
    words_of,
)

ORDER = "train", "val", "dev", "eval", "test", "holdout", "other"
TRAIN, VAL, DEV, EVAL, TEST, HOLDOUT, OTHER = ORDER
HELD_OUT = VAL, DEV, EVAL, TEST, HOLDOUT
# What a wanted split stands for in a source that has none of that name.
STAND_INS = {VAL: (DEV, EVAL), DEV: (VAL,), EVAL: (VAL, DEV), TEST: (HOLDOUT, EVAL)}
_SPLIT_WORD = re.compile(
    r"(?:(?P<train>train|training|trainval)|(?P<val>val|valid|validation|validate)"
    r"|(?P<dev>dev|devel|development)|(?P<eval>eval|evaluation)"
    r"|(?P<test>test|testing|testdev|devtest)|(?P<holdout>holdout))"
    r"(?:set|data|images|list)?"
)
_OTHER_WORD = re.compile(r"pred|predict(ions?)?|unlabell?ed|extra")
_HELD_OUT = re.compile(r"h[eo]ld[ _-]?out", re.IGNORECASE)


def _splits_in(part: str) -> set[str | None]:
    words = words_of(_HELD_OUT.sub("holdout", part))
    return {match.lastgroup for match in map(_SPLIT_WORD.fullmatch, words) if match}


def split_mentioned(path: str) -> str | None:
    """The split that a word in the path names, as in `data/train-00001.parquet`.

    The last part of the path counts first.
    """
    for part in reversed(path.split("/")):
        found = _splits_in(part)
        if TEST in found:  # test-dev is for testing, and train_test_split for both
            return None if TRAIN in found else TEST
        if found:
            return next(split for split in ORDER if split in found)
    return None


def _without_mixed(splits: Mapping[str, str]) -> dict[str, str]:
    """Takes `trainval` out of the training split where a plain `train` lies beside it."""
    training = {name for name, split in splits.items() if split == TRAIN}
    mixed = {n for n in training if "trainval" in n.lower() or _splits_in(stem_of(n)) - {TRAIN}}
    return dict(splits) | (dict.fromkeys(mixed, OTHER) if training - mixed else {})


def _split_or_other(name: str) -> str | None:
    is_other = any(map(_OTHER_WORD.fullmatch, words_of(name)))
    return split_mentioned(name) or (OTHER if is_other else None)


def _remainder(name: str) -> str:
    """What a split's folder says besides, such as the class in `train_cats`."""
    return "_".join(
        word
        for word in without_roles(_HELD_OUT.sub("holdout", name))
        if not (word.isdecimal() or _SPLIT_WORD.fullmatch(word) or _OTHER_WORD.fullmatch(word))
    )


def _without_split(name: str) -> str:
    """The remainder as it is spelt."""
    words = (word for word in words_of(name) if _split_or_other(word))
    pattern = rf"(?i)[ ._-]*{next(words, '$')}[ ._-]*"
    return re.sub(pattern, "_", name, count=1).strip("_") if _remainder(name) else ""


def split_named(text: str) -> str | None:
    """The split that a whole name stands for, such as `Train`, `val2017` or `test_images`."""
    return None if _remainder(text) else _split_or_other(text)


def splits_among(siblings: Collection[str]) -> dict[str, str]:
    """The sibling folders that are splits of each other.

    A lone `train` or `test_tube` is a class.
    """
    mentioned = {name: split for name in siblings if (split := _split_or_other(name))}
    if len(mentioned) == len(siblings) and len(set(mentioned.values())) > 1:
        return _without_mixed(mentioned)
    kinds: dict[str, set[str]] = {}
    for name, split in mentioned.items():
        kinds.setdefault(_remainder(name), set()).add(split)
    paired = {name: s for name, s in mentioned.items() if len(kinds[_remainder(name)]) > 1}
    is_among_classes = set(paired.values()) == {TRAIN, OTHER} and len(siblings) > 2 * len(paired)
    return {} if is_among_classes else _without_mixed(paired)


class SplitsByPath:
    """The split of each sample, by its folders or else by its own name."""

    def __init__(self, images: Sequence[str]) -> None:
        self._children: dict[str, set[str]] = {}
        self._below, self._total = Counter[str](), len(images)
        for folder, count in Counter(map(folder_of, images)).items():
            while folder:
                self._below[folder] += count
                folder, _slash, own = folder.rpartition("/")
                self._children.setdefault(folder, set()).add(own)
        self._folders: dict[str, tuple[str | None, str]] = {"": (None, "")}
        waiting = [("", False)]
        while waiting:
            waiting += self._visit(*waiting.pop())
        self._by_name: dict[str, str | None] = {}
        if len({split for split, _bare in self._folders.values()} - {None}) < 2:
            self._by_name = _by_file_names(images)
        self.present = set(map(self.split_of, images))

    def split_of(self, image: str) -> str | None:
        return self._by_name.get(image) or self._folders[folder_of(image)][0]

    def bare_folder(self, image: str) -> str:
        """A sample's folder without the split, so that what is left can name a class."""
        return self._folders[folder_of(image)][1]

    def _visit(self, folder: str, is_settled: bool) -> list[tuple[str, bool]]:
        paths = {own: f"{folder}/{own}".lstrip("/") for own in self._children.get(folder, ())}
        paired = {} if is_settled else splits_among(paths)
        found = paired or ({} if is_settled else self._lone(paths))
        split, bare = self._folders[folder]
        for own, path in paths.items():
            left = _without_split(own) if own in found else own
            self._folders[path] = found.get(own, split), f"{bare}/{left}".strip("/")
        return [(path, is_settled or own in paired) for own, path in paths.items()]

    def _lone(self, paths: dict[str, str]) -> dict[str, str]:
        """Finds the folders of a split that has no other split beside it."""
        mentioned = {own: split for own in paths if (split := split_mentioned(own))}
        if 2 * sum(self._below[paths[own]] for own in mentioned) <= self._total:
            return {}
        if len(paths) == 1 or are_numbered_alike(paths):
            return mentioned
        is_alone = len(paths) <= 3 and len(mentioned) == 1
        beside_roles = all(all(map(is_role, words_of(o))) for o in paths.keys() - mentioned.keys())
        return {
            own: split
            for own, split in mentioned.items()
            if is_alone and split_named(own) and (beside_roles or paths[own] in self._children)
        }


def _by_file_names(images: Sequence[str]) -> dict[str, str | None]:
    """Splits by file name, but only if nearly all have one: `train_7.jpg` may show the vehicle."""
    found, lacking = dict[str, str | None](), 0
    for image in images:
        found[image] = split_mentioned(stem_of(image))
        if (lacking := lacking + (found[image] is None)) > len(images) // 10:
            return {}
    return found


def present_as(wanted: str | None, present: Collection[str | None]) -> str | None:
    """The source's own name for the wanted split, such as `dev` for `val`."""
    names = wanted, *STAND_INS.get(wanted or "", ())
    return next((name for name in names if name in present), wanted)


def choose_split(present: Iterable[str | None], wanted: str | None, notes: list[str]) -> str | None:
    """The wanted split, else the first in ORDER. None if there are no splits."""
    splits = sorted(filter(None, set(present)), key=ORDER.index)
    wanted = present_as(wanted, splits)
    if wanted and splits and wanted not in splits:
        raise UserError(f"split: the source has no '{wanted}'. {suggest(wanted, splits)}")
    if len(splits) > 1:
        notes.append(f"The split '{wanted or splits[0]}' is used, of {', '.join(splits)}.")
    return (wanted or splits[0]) if splits else None


def splits_of_files(paths: Sequence[str], notes: list[str]) -> dict[str, str | None]:
    """The splits of files that each hold many samples. A file that names none is never held out."""
    named = _without_mixed({path: split for path in paths if (split := split_mentioned(path))})
    unnamed, present = [path for path in paths if path not in named], set(named.values())
    rest = TRAIN if named else None
    # Beside train.jsonl and test.jsonl, a file such as all.jsonl may hold both.
    if TRAIN in present and not present.isdisjoint(HELD_OUT) and 0 < len(unnamed) <= len(named):
        rest = OTHER
        notes.append(
            Doubt(f"Not used: files that name no split ({len(unnamed):,}), such as {unnamed[0]}.")
        )
    return {path: named.get(path, rest) for path in paths}


def of_one_split(paths: Sequence[str], wanted: str | None, notes: list[str]) -> list[str]:
    splits = splits_of_files(paths, notes)
    chosen = choose_split(splits.values(), wanted, notes)
    return [path for path in paths if splits[path] == chosen]


def counterparts(name: str, siblings: Iterable[str]) -> dict[str, str]:
    """The siblings that differ from `name` only in their split, such as train.csv for val.csv."""
    alike = (each for each in sorted(siblings) if _remainder(each) == _remainder(name))
    return _without_mixed({each: split for each in alike if (split := split_mentioned(each))})
