"""Lists the segments that a table cuts from recordings, each as a sample."""

import errno
from functools import lru_cache
from typing import Any

from loaderbench.sources.layouts.reading import Reading
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.listing import Entry, Listing, listing_of
from loaderbench.workloads.medium import medium_named


def list_segments(source: Source, reading: Reading) -> Listing:
    @lru_cache(1)  # entries are read in the order of their places, so a file is decoded once
    def cutter_of(name: str) -> Any:
        return medium_named(source.spec.medium).segments().cutter(source.files[name].read())

    def read(place: tuple[Any, str, float, float]) -> bytes:
        _order, name, offset, duration = place
        try:
            return cutter_of(name)(offset, duration or None)
        except ValueError as error:
            raise OSError(errno.EINVAL, str(error)) from error

    entries = (
        Entry(
            f"{name}#{offset}+{duration}",
            target,
            (source.files[name].order, name, offset, duration),
        )
        for name, segments in reading.segments.items()
        for (offset, duration), target in segments.items()
    )
    listing = listing_of(reading.layout, read, entries, reading.task)
    # So far, recordings were counted.
    source.split_counts = {
        s: listing.available if s == source.split else None for s in source.split_counts
    }
    return listing
