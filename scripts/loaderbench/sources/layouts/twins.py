"""Finds the files that each belong to one image, beside it or in a folder of their own."""

import posixpath
from collections import Counter
from collections.abc import Callable, Hashable

from loaderbench.sources.layouts.source import Source
from loaderbench.sources.names import folder_of, shard_key, stem_of, without_roles
from loaderbench.workloads.source_files import is_known_litter, suffix_of

MOST_WHOLE_FILES = 2000  # more of one kind are for single images, though these are not there

KeyOf = Callable[[str], Hashable]


def _path(name: str) -> str:
    return posixpath.splitext(name)[0]


def _parallel_path(name: str) -> Hashable:
    return without_roles(folder_of(name)), stem_of(name)


def _key(name: str) -> str:
    return shard_key(name)[0]


# For an image and for its twin, from the surest way to the loosest.
_WAYS: list[tuple[KeyOf, KeyOf]] = [
    (_path, _path),
    (str, _path),
    (_parallel_path, _parallel_path),
    (_key, _key),
    (stem_of, stem_of),
]


def twins_of(source: Source, ending: str) -> dict[str, str]:
    """Maps samples to their own annotation files.

    `ending` is a suffix, or a field such as `en.txt`.
    """
    files = [n for n in source.ending(suffix_of(ending)) if n.lower().endswith(f".{ending}")]
    best: dict[str, str] = {}
    for of_image, of_file in _WAYS:
        if len(best) >= min(len(files), len(source.all_samples)):
            break
        by_key = dict(zip(map(of_file, files), files, strict=True))
        found = {n: by_key[key] for n in source.all_samples if (key := of_image(n)) in by_key}
        is_unique = len(by_key) == len(files) and len(set(found.values())) == len(found)
        if len(found) > len(best) and (is_unique or of_file is _path):
            best = found
    return best


def twins_in_split(source: Source, ending: str) -> dict[str, str]:
    twins = source.once(twins_of, ending)
    return {name: twins[name] for name in source.samples if name in twins} if twins else {}


def whole_files(source: Source, suffix: str) -> list[str]:
    """The files with this suffix that may describe many samples, as a table does."""
    twins = set(source.once(twins_of, suffix).values())
    crowded = {folder for folder, count in Counter(map(folder_of, twins)).items() if count > 1}
    names = [
        name
        for name in source.ending(suffix)
        if name not in twins
        and not is_known_litter(name)
        and not (folder_of(name) in crowded and any(map(str.isdecimal, stem_of(name)[-1:])))
    ]
    chosen = [name for name in source.label_files if suffix_of(name) == suffix]
    return list(dict.fromkeys(chosen + (names if len(names) <= MOST_WHOLE_FILES else [])))
