"""Layouts that names alone describe: class folders, a flat folder and FFHQ."""

import re
import unicodedata

from loaderbench.datasets.layouts.source import Source
from loaderbench.datasets.listing import UNLABELLED, Listing
from loaderbench.datasets.splits import common_folder
from loaderbench.errors import UserError

_FFHQ_NAME = re.compile(r"(?:.*/)?(\d\d)000/(?:img000)?\1\d{3}\.\w+")
_FFHQ_FULL_SIZE = "images1024x1024"


def class_of_each(source: Source) -> dict[str, str | None]:
    """The first folder below the one that all images share; None for an image that has none."""
    start = len(common_folder(source.images))
    parts = ((name, name[start:].partition("/")) for name in source.images)
    # macOS stores an accented letter in another form than other systems.
    return {
        name: unicodedata.normalize("NFC", top) if slash else None
        for name, (top, slash, _) in parts
    }


def has_class_folders(source: Source) -> bool:
    return bool(source.images) and any(class_of_each(source).values())


def read_class_folders(source: Source, layout: str = "class-folders") -> Listing:
    classes = class_of_each(source)
    loose = [name for name, label in classes.items() if label is None]
    if len(loose) == len(classes):  # a single class folder
        label = common_folder(loose).rstrip("/").rpartition("/")[2] or UNLABELLED
        return source.listing(layout, ((name, label) for name in loose))
    if 2 * len(loose) >= len(classes) and not source.spec.layout:
        raise UserError(
            f"{len(loose):,} of {len(classes):,} images lie beside the subfolders, as {loose[0]}. "
            "Set layout: flat to use all without labels, or layout: class-folders to skip those."
        )
    source.skipped += [(name, "outside every class folder") for name in loose]
    return source.listing(layout, ((name, label) for name, label in classes.items() if label))


def read_flat(source: Source) -> Listing:
    return source.listing("flat", ((name, UNLABELLED) for name in source.images))


def is_ffhq(source: Source) -> bool:
    images = _full_size(source.images)
    return bool(images) and all(map(_FFHQ_NAME.fullmatch, images))


def read_ffhq(source: Source) -> Listing:
    return source.listing("ffhq", ((name, UNLABELLED) for name in _full_size(source.images)))


def _full_size(images: list[str]) -> list[str]:
    """FFHQ's download puts thumbnails and uncropped photos beside the faces."""
    return [name for name in images if _FFHQ_FULL_SIZE in name.split("/")] or images
