"""Finds the one range that scales a source's deep pixels, whichever of its splits is read."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from loaderbench.model.datasets import DatasetSpec
from loaderbench.sources.layouts.source import spread
from loaderbench.sources.listing import Entry, Listing, Payload
from loaderbench.sources.tree import File
from loaderbench.workloads.medium import Capability, medium_named
from loaderbench.workloads.source_files import suffix_of

GLANCED_AT = 64
MOST_IMAGES, MOST_BYTES = 2000, 2**28  # of each split


def add_value_range(listing: Listing, spec: DatasetSpec, others: Iterable[Listing] = ()) -> None:
    """Sets the listing's range. The `others` splits are listed only if it has deep images."""
    listing.value_range = spec.value_range
    if spec.value_range or not medium_named(spec.medium).can(Capability.PIXEL_SURVEY):
        return
    survey = medium_named(spec.medium).pixel_survey()
    is_deep, notes = survey.glance_at_depth(_payloads(listing, _candidates(listing), GLANCED_AT))
    if is_deep:
        payloads = chain.from_iterable(map(_surveyed, chain([listing], others)))
        listing.value_range, notes = survey.value_range_of(payloads)
    listing.notes += notes


def _candidates(listing: Listing) -> list[Entry]:
    """The samples that may be deep. ImageNet's tar of tars, which is not listed yet, has none."""
    if listing.available is None:
        return []
    entries = (entry for group in listing.groups.values() for entry in group())
    found = [each for each in entries if suffix_of(each.name) not in ("jpg", "jpeg")]
    return sorted(found, key=lambda entry: entry.place)


def _surveyed(listing: Listing) -> Iterator[Payload]:
    entries = _candidates(listing)
    first = next(_payloads(listing, entries, 1), b"")
    count = min(MOST_IMAGES, max(GLANCED_AT, MOST_BYTES // max(1, len(first))))
    return _payloads(listing, entries, count)


def _payloads(listing: Listing, entries: list[Entry], count: int) -> Iterator[Payload]:
    """Reads some samples: spread over the source where seeking is cheap, and else from
    its start.
    """
    place = entries[0].place if entries else None
    can_seek = isinstance(place, File) and not place.container.sequential
    for entry in spread(entries, count) if can_seek else entries[:count]:
        with suppress(OSError):
            yield listing.read(entry.place)
