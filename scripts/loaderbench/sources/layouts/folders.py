"""Layouts that names alone describe: class folders, a flat folder and FFHQ.

`class-folders` has a subfolder for each class, at any depth. In `ffhq`, as in `00000/00000.png`,
the folders are no classes. `flat` is anything else, and has the one class `unlabelled`.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from loaderbench.model.understood import Doubt
from loaderbench.sources.layouts.reading import Reading, Weight
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.listing import UNLABELLED
from loaderbench.sources.names import (
    IMAGE_WORDS,
    are_numbered_alike,
    folder_of,
    is_role,
    stem_of,
    words_of,
)
from loaderbench.sources.splits import HELD_OUT, split_named

FEW_LOOSE_IMAGES, FEW_CLASSES = 5, 3
_FFHQ_NAME = re.compile(r"(?:.*/)?(\d\d)000/(?:img000)?\1\d{3}\.\w+")
_FFHQ_FULL_SIZE = "images1024x1024"
_PORTION = re.compile(r"(shard|part|batch|chunk|fold|clip|video|seq|sequence|session|image)e?s?")
_EITHER = "`layout: flat` to use all without labels, or `layout: class-folders`"


def below_the_top(source: Source) -> dict[str, tuple[str, ...]]:
    """Each sample's folders below those that all share. A banner above those is left out."""
    folders: dict[str, tuple[str, ...]] = {}
    for name in source.samples:
        if (folder := folder_of(name)) not in folders:
            parts = source.paths.bare_folder(name).split("/")
            # macOS stores an accented letter in another form than other systems.
            kept = (p for p in parts if p and p not in source.shards)
            folders[folder] = tuple(unicodedata.normalize("NFC", part) for part in kept)
    counts = Counter(map(folder_of, source.samples))
    while len({parts[0] for parts in folders.values() if parts}) == 1:
        loose = sum(counts[folder] for folder, parts in folders.items() if not parts)
        if loose > FEW_LOOSE_IMAGES or 2 * loose >= len(source.samples):
            break
        folders = {folder: parts[1:] for folder, parts in folders.items() if parts}
    return {name: folders[f] for name in source.samples if (f := folder_of(name)) in folders}


def class_folders(source: Source) -> Iterator[Reading]:
    below, is_asked = source.once(below_the_top), source.spec.layout == "class-folders"
    classes = {name: parts[0] for name, parts in below.items() if parts}
    reading = Reading(
        layout="class-folders",
        why="the samples lie in a folder for each class",
        weight=Weight.IMPLIED,
        targets=classes,
        lacking="outside every class folder",
    )
    if is_asked and not classes:  # a single class folder
        reading.targets = {n: folder_of(n).rpartition("/")[2] or UNLABELLED for n in below}
    if is_asked or (classes and not _are_portions(source, classes)):
        if not is_asked:
            _doubt(reading, below)
        yield reading


def _are_portions(source: Source, classes: dict[str, str]) -> bool:
    names = set(classes.values())
    is_worded = are_numbered_alike(names) and any(map(_PORTION.fullmatch, words_of(min(names))))
    # img2dataset starts each key with the number of its folder.
    is_keyed = bool(source.ending("json", "txt")) and all(
        (stem := stem_of(name)).isdecimal() and len(stem) >= 6 and stem.startswith(folder)
        for name, folder in classes.items()
    )
    if is_worded:
        source.notes.append(
            f"Folders such as '{min(names)}' are taken for portions of the data. "
            "`layout: class-folders` makes them classes."
        )
    return is_worded or (is_keyed and min(map(len, names)) >= 5)


def _doubt(reading: Reading, below: dict[str, tuple[str, ...]]) -> None:
    names = sorted(set(reading.targets.values()))
    loose = [name for name, parts in below.items() if not parts]
    roles = [name for name in names if words_of(name) and all(map(is_role, words_of(name)))]
    has_images = any(any(map(IMAGE_WORDS.fullmatch, words_of(name))) for name in roles)
    if 2 * len(loose) >= len(below):
        reading.fault = (
            f"{len(loose):,} of {len(below):,} samples lie beside the subfolders, as {loose[0]}. "
            f"Set {_EITHER} to skip those."
        )
    elif has_images and len(names) <= 2 + len(roles):
        reading.fault = (
            f"the folders {', '.join(map(repr, names))} do not look like classes. Name the one "
            f"with the samples as the `source`, or set {_EITHER} if they are classes."
        )
    if reading.fault or len(names) == len(reading.targets) > FEW_LOOSE_IMAGES:
        reading.weight = Weight.DOUBTFUL
    doubts = [
        f"The folder '{name}' is taken for a class, and not for a split."
        for name in names
        if split_named(name) in HELD_OUT
    ][:1]
    stems = Counter(map(stem_of, reading.targets)) if len(names) <= FEW_CLASSES else Counter()
    # Samples that are merely numbered from 1 in each class have the same names too.
    if len(stems) > FEW_LOOSE_IMAGES and set(stems.values()) == {len(names)}:
        note = (
            f"The folders {', '.join(map(repr, names))} hold the same names. If they are versions "
            "of each sample, and no classes, name one of them as the `source`."
        )
        (reading.notes if are_numbered_alike(stems) and not roles else doubts).append(note)
    inner = Counter(pair[1] for pair in {parts[:2] for parts in below.values()} if pair[1:])
    if len(names) > 1 and len(again := [n for n, c in inner.items() if c == len(names)]) > 1:
        doubts.append(
            f"Folders such as '{names[0]}' are the classes, but each holds '{min(again)}' and "
            "others. If those are the classes, name one of the outer folders as the `source`."
        )
    reading.notes += (Doubt(f"{text} `layout: class-folders` confirms them.") for text in doubts)


def flat(source: Source) -> Reading:
    is_asked = bool(source.spec.layout)
    shards_note = (
        "Numbered archives are taken for shards. `layout: class-folders` makes them classes."
    )
    return Reading(
        layout="flat",
        why="the config asks for it" if is_asked else "nothing was found that gives targets",
        weight=Weight.DOUBTFUL,
        targets=dict.fromkeys(
            source.samples if is_asked else source.once(below_the_top), UNLABELLED
        ),
        lacking="outside the folder of the other samples",
        notes=[shards_note] if len(source.shards) > 1 and not is_asked else [],
    )


def ffhq(source: Source) -> Iterator[Reading]:
    """Reads FFHQ's layout, without the thumbnails and uncropped photos that its download adds."""
    faces = [name for name in source.samples if f"{_FFHQ_FULL_SIZE}/" in name] or source.samples
    if source.spec.layout or all(map(_FFHQ_NAME.fullmatch, faces)):
        yield Reading(
            layout="ffhq",
            why="the images are numbered as FFHQ's are",
            weight=Weight.IMPLIED,
            targets=dict.fromkeys(faces, UNLABELLED),
            lacking="",
        )
