"""Gives every image its split, and keeps one. A column counts first, then lists, then paths.

A sample's split comes from the first of these that speaks of it: a column such as `split` or
`is_valid`, a list such as `meta/test.txt`, its folder or archive, and its own name. If only
held-out samples are marked, the rest are `train`. A sample that is also held out is left out of
`train`. Of several folds the first is used, or the one whose list `labels` names. `val` also
selects `dev` or `eval` where there is no `val`.
"""

import posixpath
from collections.abc import Iterator

from loaderbench.errors import UserError
from loaderbench.model.understood import Doubt
from loaderbench.sources.layouts.coco import annotated, coco_files
from loaderbench.sources.layouts.folds import Members, of_one_fold
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.layouts.table_files import lines_of
from loaderbench.sources.layouts.tables import Table, find_tables, split_of_table
from loaderbench.sources.names import folder_of
from loaderbench.sources.splits import HELD_OUT, ORDER, TEST, TRAIN, choose_split


def keep_one_split(source: Source) -> None:
    members = _by_column(source) or _by_numbered_flags(source) or _by_lists(source)
    stated, rest = set[str]().union(*members.values()), set[str]()
    for name in source.all_samples:
        if name in stated:
            continue
        split = source.paths.split_of(name)
        (members.setdefault(split, set()) if split else rest).add(name)
    wanted = source.spec.split
    if members and TRAIN not in members and 2 * len(rest) > max(map(len, members.values())):
        members[TRAIN], rest = rest, set()  # what is not held out is for training
    if list(members) == [TRAIN] and len(members[TRAIN]) < len(rest) and not wanted:
        members = {}
    if wanted and not members:
        raise UserError(f"split: the source has no split '{wanted}'.")
    if not members:
        source.samples = source.all_samples
        return
    if len(source.label_files) == 1 and split_of_table(source.label_files[0]) in members:
        wanted = wanted or split_of_table(source.label_files[0])
    if not any(table.segment_columns for table in source.once(find_tables)):  # rows have the splits
        _hold_out(source, members)
    source.split = choose_split(members, wanted, source.notes)
    chosen = members[source.split or ""]
    source.samples = [name for name in source.all_samples if name in chosen]
    counts = source.split_counts | {split: len(names) for split, names in members.items()}
    source.split_counts = {split: counts[split] for split in ORDER if split in counts}
    source.leave_out("samples in no split", list(rest), "")


def _hold_out(source: Source, members: Members) -> None:
    """Takes out of the training split what another split holds out."""
    for split in HELD_OUT:
        if not (both := members.get(split, set()) & members.get(TRAIN, set())):
            continue
        note = f"{len(both):,} samples are in both 'train' and '{split}', as {min(both)}."
        if both == members[TRAIN]:
            source.notes.append(Doubt(f"{note} So nothing is held out."))
        else:
            members[TRAIN] -= both
            source.notes.append(f"{note} They are left out of 'train'.")


def _by_column(source: Source) -> Members:
    by_table: dict[str, Members] = {}
    tables = [table for table in source.once(find_tables) if table.split_column]
    for table in [each for each in tables if each.name in source.label_files] or tables:
        if not table.other_columns:
            source.explained.add(table.name)
        for _where, _row, image, split in table.joined(table.join()):
            if image and split:
                by_table.setdefault(table.name, {}).setdefault(split, set()).add(image)
    members: Members = {}
    for stated in of_one_fold(source, by_table).values():
        for split, images in stated.items():
            members.setdefault(split, set()).update(images)
    return members


def _by_numbered_flags(source: Source) -> Members:
    """Reads CUB's splits: one file numbers the images, and another flags those for training."""
    members: Members = {}
    for table in source.once(find_tables):
        if len(table.other_columns) != 1:
            continue
        flags = posixpath.join(folder_of(table.name), "train_test_split.txt")
        if flags in source.files and flags != table.name:
            rows = (cells for _line, cells in lines_of(flags, source.text_of(flags), " "))
            splits = {cells[0]: {"1": TRAIN, "0": TEST}.get(cells[-1]) for cells in rows}
            for _where, row, image, _split in table.joined(table.join()):
                if image and (split := splits.get(row.get(table.other_columns[0], ""))):
                    members.setdefault(split, set()).add(image)
            if members:
                source.explained.update((flags, table.name))
                break
    return members


def _by_lists(source: Source) -> Members:
    """Reads splits from files that are named for one and list samples, unless it has a folder."""
    found = dict(_lists(source))
    kept = of_one_fold(source, {n: {split_of_table(n) or "": found[n]} for n in found})
    found = {name: found[name] for name in kept}
    by_folder: dict[str, set[str]] = {}
    for name, images in found.items():
        by_folder.setdefault(folder_of(name), set()).update(images)
    members: Members = {}
    # Pascal VOC has lists for each task and class, and others have some for each fold.
    for name in sorted(found, key=lambda n: (-len(by_folder[folder_of(n)]), len(n), n)):
        split = split_of_table(name) or ""
        others = (names for other, names in members.items() if other != split)
        is_rival = split in members and any(not found[name].isdisjoint(each) for each in others)
        is_copy = split in members and not found[name].isdisjoint(members[split])
        if found[name] and not (is_rival or is_copy):
            members.setdefault(split, set()).update(found[name])
            if _is_bare_list(source, name):
                source.explained.add(name)
    return members


def _is_bare_list(source: Source, name: str) -> bool:
    return any(t.name == name and not t.other_columns for t in source.once(find_tables))


def _lists(source: Source) -> Iterator[tuple[str, set[str]]]:
    def is_news(name: str) -> bool:
        split, present = split_of_table(name), source.paths.present
        return split not in (None, *present) and (split != TRAIN or None in present)

    for table in source.once(find_tables):
        if is_news(table.name) and table.name not in source.other_folds:
            yield table.name, _named_in(table)
    for name in filter(is_news, source.once(coco_files)):
        yield name, set(source.once(annotated, name).targets)


def _named_in(table: Table) -> set[str]:
    try:
        return {image for _where, _row, image, _split in table.joined(table.join()) if image}
    except UserError:
        if not table.other_columns:
            raise
        return set()  # it has a reading of its own, which reports that
