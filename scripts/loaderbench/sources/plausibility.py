"""Doubts about a dataset that was read without a fault, but that does not look right."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.understood import Doubt
from loaderbench.sources.listing import Listing
from loaderbench.sources.names import folder_of

FEW_CLASSES = 5
_FRAME = re.compile(r".*/(img|image|frame)?_?\d+\.(jpe?g|png)", re.IGNORECASE)


def doubts_about(listing: Listing, spec: DatasetSpec) -> Iterator[str]:
    classes, samples = listing.class_counts, listing.available or 0
    is_one_each = len(classes) > max(FEW_CLASSES, 0.8 * samples)
    if listing.task == "labels" and is_one_each and listing.layout != "imagenet":
        note = (
            f"There are {len(classes):,} classes for {samples:,} samples, such as "
            f"'{min(classes)[:60]}'. If these are no classes, set `layout: flat` or `label_column`."
        )
        yield note if spec.layout or spec.label_column else Doubt(note)
    yield from classes_that_look_alike(classes)
    if listing.from_single_files and not spec.layout:
        yield from _frames_of_videos(listing)


def _frames_of_videos(listing: Listing) -> Iterator[str]:
    names = [entry.name for group in listing.groups.values() for entry in group()]
    folders = set(map(folder_of, names))
    are_frames = all(_FRAME.fullmatch(name) for name in names)
    if are_frames and len(names) > 2 * len(folders) > 2 * len(listing.groups):
        yield (
            f"Files such as {min(names)} look like the frames of {len(folders):,} videos, and each "
            "counts as an image of its own. To train on clips, encode each folder as a video."
        )


def classes_that_look_alike(classes: Iterable[str]) -> list[Doubt]:
    """Doubts classes such as 'a' and 'A'. They are not merged, since some datasets need both."""
    alike: dict[str, list[str]] = {}
    for name in sorted(classes):
        alike.setdefault(_plain(name), []).append(name)
    return [
        Doubt(f"The classes {' and '.join(map(repr, names))} look alike, and count as different.")
        for names in alike.values()
        if len(names) > 1
    ][:5]


def _plain(name: str) -> str:
    text = unicodedata.normalize("NFKC", name).casefold().strip().rstrip(".")
    if number := re.fullmatch(r"0*(\d+)(\.0+)?", text):
        return number[1]
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", " ", text)
