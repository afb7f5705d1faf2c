"""Keeps the folds of a cross-validation apart, since each holds out what the others train on."""

import re
from collections.abc import Mapping

from loaderbench.model.understood import Doubt
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.names import folder_of
from loaderbench.sources.splits import HELD_OUT, TRAIN, split_mentioned

_FOLD = re.compile(r"(?<![a-z])(k?fold|split|cv)[ _-]?(\d+)", re.IGNORECASE)

Members = dict[str, set[str]]  # the samples of each split


def keep_one_fold_of_files(source: Source) -> None:
    """Keeps one of the folds that folders or files name, as in `fold2/train`."""
    folds: dict[tuple[str, int], list[str]] = {}
    for name in source.files:
        if fold := _fold_of(name):
            folds.setdefault(fold, []).append(name)
    if len(folds) < 2:
        return
    asked = _fold_of(source.spec.labels or "")
    kept = asked if asked in folds else min(folds)
    assert kept
    if all(_has_both_sides(source, names) for names in folds.values()):
        others = {name for fold, names in folds.items() if fold != kept for name in names}
        source.files = {name: file for name, file in source.files.items() if name not in others}
        _leave_out(source, sorted(others), f"{kept[0]} {kept[1]}", is_asked=asked == kept)
    elif kept[0].endswith("fold"):
        source.notes.append(merged_folds(f"names such as {min(folds[kept])}"))


def merged_folds(sign: str) -> Doubt:
    return Doubt(f"It has folds, by {sign}, and no split. All are used, so none is held out.")


def of_one_fold(source: Source, lists: Mapping[str, Members]) -> dict[str, Members]:
    """Keeps the lists of one fold, where only their overlap shows that they are folds."""
    numbers = {name: tuple(re.findall(r"\d+", name)) for name in lists}
    training: dict[tuple[str, ...], set[str]] = {}
    for name in filter(numbers.get, lists):
        training.setdefault(numbers[name], set()).update(lists[name].get(TRAIN, ()))
    are_folds = any(
        number != numbers[name] and not samples.isdisjoint(lists[name].get(split, ()))
        for name in filter(numbers.get, lists)
        for split in HELD_OUT
        for number, samples in training.items()
    )
    if not are_folds:
        return dict(lists)
    asked = [name for name in source.label_files if numbers.get(name)]
    first = min(asked or filter(numbers.get, lists), key=lambda name: (numbers[name], name))
    others = [name for name in lists if numbers[name] not in ((), numbers[first])]
    source.other_folds.update(others)
    _leave_out(source, others, f"that of {first}", is_asked=bool(asked))
    return {name: members for name, members in lists.items() if name not in others}


def _fold_of(name: str) -> tuple[str, int] | None:
    found = _FOLD.search(name)
    return (found[1].lower(), int(found[2])) if found else None


def _has_both_sides(source: Source, names: list[str]) -> bool:
    places = {folder_of(name) if source.is_sample(name) else name for name in names}
    splits = set(map(split_mentioned, places))
    is_one_table = splits == {None} and len(names) == 1 and names[0].endswith((".csv", ".tsv"))
    return (TRAIN in splits and not splits.isdisjoint(HELD_OUT)) or (
        is_one_table and b"train" in source.bytes_of(names[0]).lower()
    )


def _leave_out(source: Source, names: list[str], kept: str, is_asked: bool) -> None:
    remark = f"Folds are never merged, so only {kept} is used."
    source.leave_out("files of other folds", names, remark if is_asked else Doubt(remark))
