"""A user's folder of images: a class per subfolder, or none."""

from pathlib import Path

from loaderbench.datasets.listing import UNLABELLED, Entry, Listing, listing_of
from loaderbench.datasets.walk import is_image, walk


def folder_listing(folder: Path) -> Listing:
    entries = (
        Entry(name, name.split("/")[0] if "/" in name else UNLABELLED, name)
        for name in walk(folder)
        if is_image(name)
    )
    return listing_of("folder", lambda name: (folder / name).read_bytes(), entries)
