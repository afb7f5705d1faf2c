"""Tells a source's samples from the images that only annotate them.

Images such as `x_mask.png`, or with a few flat colours, are left out with a note unless the medium
is `masks`.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from loaderbench.errors import UserError, suggest
from loaderbench.sources.layouts.source import Source, spread
from loaderbench.sources.names import (
    MASK_WORDS,
    common_folder,
    folder_of,
    is_role,
    shard_key,
    stem_of,
    words_of,
)
from loaderbench.sources.splits import split_named
from loaderbench.workloads.medium import Capability, medium_named
from loaderbench.workloads.source_files import suffix_of

LOOKED_AT = 5
MOST_KINDS = 20
_LOSSLESS = ("png", "bmp", "gif", "tif", "tiff", "pgm")
_AFFIX = re.compile(r"[._-][^._-]+$")


class _Kind(NamedTuple):
    word: str  # that marks it as a mask, or none for a mere twin
    suffix: str
    folder: str = ""


def find_samples(source: Source) -> list[str]:
    images = list(filter(source.is_sample, source.files))
    if not medium_named(source.spec.medium).can(Capability.PIXEL_SURVEY):  # it has no masks
        return images
    images = images or _under_any_suffix(source)
    if len(images) < 2:
        return images
    if column := source.spec.image_column:
        return _of_one_field(source, images, column.lower())
    kinds = _suspects(images) or _twin_folders(source, images)
    suspects = {name for names in kinds.values() for name in names}
    plain = {stem_of(name): name for name in images if name not in suspects}
    masks, twins = set[str](), list[str]()
    for kind, names in sorted(kinds.items(), key=lambda pair: -len(pair[1]))[:MOST_KINDS]:
        originals = [each for name in names if (each := _original(name, plain))]
        has_twins = 2 * len(originals) >= len(names)
        is_said = kind.word and has_twins and _has_no_class(originals[0], names[0])
        others = originals if has_twins else list(plain.values())
        if is_said or (others and _look_flat(source, names) and not _look_flat(source, others)):
            masks.update(names)
        elif has_twins and 4 * len(names) >= len(images):
            twins += [n for n in names if folder_of(_original(n, plain) or "") == folder_of(n)]
    source.leave_out(
        "masks", list(masks), source.doubt("`medium: masks` takes them as the targets.")
    )
    images = [name for name in images if name not in masks]
    if twins:
        note = (
            f"{len(twins):,} images have a twin, as {twins[0]} has {_original(twins[0], plain)}, "
            f"and both are samples. `image_column: {shard_key(twins[0])[1]}` takes only one."
        )
        source.notes.append(source.doubt(note))
    return _one_for_each_key(source, images)


def suspected_masks(source: Source, images: Sequence[str]) -> set[str]:
    kinds = _suspects(images) or _twin_folders(source, images)
    return {name for names in kinds.values() for name in names}


def _suspects(images: Sequence[str]) -> dict[_Kind, list[str]]:
    top, kinds = len(common_folder(images)), dict[_Kind, list[str]]()
    by_stem = {stem_of(n): n for n in sorted(images, key=lambda n: suffix_of(n) not in _LOSSLESS)}
    for name in images:
        folder, stem, suffix = folder_of(name[top:]), stem_of(name), suffix_of(name)
        word = _mask_word(stem) or _mask_word(folder)
        twin = _original(name, by_stem) if suffix in _LOSSLESS and not word else None
        if word or (twin and (suffix_of(twin) != suffix or stem_of(twin) != stem)):
            kinds.setdefault(_Kind(word, suffix), []).append(name)
    return kinds


def _twin_folders(source: Source, images: Sequence[str]) -> dict[_Kind, list[str]]:
    """Suspects one of two lossless sets with the same names, where no folder's name tells."""
    top, by_folder = len(common_folder(images)), dict[str, list[str]]()
    for name in images:
        by_folder.setdefault(_without_splits(folder_of(name[top:])), []).append(name)
    if len(by_folder) != 2 or len({frozenset(map(stem_of, n)) for n in by_folder.values()}) != 1:
        return {}
    return {
        _Kind("", suffix, folder): names
        for folder, names in by_folder.items()
        if (suffix := suffix_of(names[0])) in _LOSSLESS and _look_flat(source, names)
    }


def _mask_word(text: str) -> str:
    """The word that marks a name as a mask's. `seg_train` has none: it is a split's folder."""
    words = words_of(text)
    found = [word for word in words if MASK_WORDS.fullmatch(word)]
    is_prefix = found == ["seg"] and any(map(split_named, words)) and words[-1] != "seg"
    return "" if is_prefix else "".join(found[-1:])


@lru_cache(2**16)
def _without_splits(folder: str) -> str:
    return "/".join(part for part in folder.split("/") if not split_named(part))


def _original(name: str, by_stem: dict[str, str]) -> str | None:
    return next(
        (n for s in stems_of_its_image(stem_of(name)) if (n := by_stem.get(s, name)) != name), None
    )


def stems_of_its_image(stem: str) -> Iterator[str]:
    yield stem
    yield _AFFIX.sub("", stem)
    yield stem.partition("_")[2]
    yield re.sub(r"_gt(Fine|Coarse)_\w+$", "_leftImg8bit", stem)  # Cityscapes
    yield from (re.sub(r"(?i)mask|label|seg", word, stem) for word in ("image", "img"))


def _has_no_class(original: str, mask: str) -> bool:
    """Whether the folders differ only in role, as `images` and `masks` do, and not in class."""
    own = set(words_of(folder_of(original))) - set(words_of(folder_of(mask)))
    return all(map(is_role, own))


def _look_flat(source: Source, names: Sequence[str]) -> bool:
    is_flat, verdicts = medium_named(source.spec.medium).pixel_survey().is_flat, []
    for name in sorted(spread(names, LOOKED_AT), key=lambda each: source.files[each].order):
        with suppress(OSError):
            verdicts.append(is_flat(source.files[name].read()))
    return 2 * sum(verdicts) > len(verdicts)


def _fields(names: Sequence[str]) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    for name in names:
        fields.setdefault(shard_key(name)[1].lower(), []).append(name)
    return fields


def _under_any_suffix(source: Source) -> list[str]:
    """Finds images under any suffix, since WebDataset lets a field have a name such as `image`."""
    fields = _fields(list(source.files)) if source.shards else {}
    is_readable = medium_named(source.spec.medium).pixel_survey().is_readable
    return [
        name
        for names in list(fields.values())[:MOST_KINDS]
        if is_readable(source.bytes_of(names[0]))
        for name in names
    ]


def _of_one_field(source: Source, images: list[str], wanted: str) -> list[str]:
    fields = _fields(images)
    if wanted not in fields and source.ending("csv", "tsv", "jsonl", "json", "txt"):
        return images  # it may name a table's column
    if wanted not in fields:
        raise UserError(f"image_column: no file ends in '.{wanted}'. {suggest(wanted, fields)}")
    others = [name for field, names in fields.items() if field != wanted for name in names]
    source.leave_out("images of other fields", others)
    return fields[wanted]


def _one_for_each_key(source: Source, images: list[str]) -> list[str]:
    if not source.shards or len(fields := _fields(images)) > MOST_KINDS:
        return images
    if len({shard_key(name)[0] for name in images}) > 2 * len(images) // 3:
        return images
    choices = " or ".join(f"`image_column: {field}`" for field in fields)
    raise UserError(f"each key in the shards has several images. Set {choices}.")
