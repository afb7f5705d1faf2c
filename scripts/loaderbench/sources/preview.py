"""What a run says of a new source in its first lines, and what its plan needs to know of it."""

import json

from loaderbench.errors import UserError
from loaderbench.model.datasets import DatasetSpec
from loaderbench.sources.listing import Listing
from loaderbench.sources.parallel import payloads_of
from loaderbench.sources.prepare import list_dataset
from loaderbench.sources.selection import Selector
from loaderbench.workloads.contract import Unusable
from loaderbench.workloads.medium import medium_named

SURVEYED_ON_A_DISK, SURVEYED_IN_A_BUCKET = 5000, 500


def print_preview(spec: DatasetSpec, surveys: bool) -> None:
    """Prints how a source is read. With `surveys`, it also gives its share of unusual files."""
    try:
        listing = list_dataset(spec)[0]
        share = _unusual_share(listing, spec) if surveys else 0
    except UserError as error:
        raise UserError(f"datasets.{spec.name}: {error}") from error
    print(json.dumps({"text": listing.as_text(spec.name), "unusual_share": share}))


def _unusual_share(listing: Listing, spec: DatasetSpec) -> float:
    """The share that needs re-encoding, among the samples that preparation will draw first."""
    most = SURVEYED_IN_A_BUCKET if spec.bucket else SURVEYED_ON_A_DISK
    drawn = Selector(listing.groups, spec.seed).take(min(most, spec.samples or most))
    entries = sorted((entry for _group, entry in drawn), key=lambda entry: entry.place)
    is_unusual = medium_named(spec.medium).reencoding().is_unusual
    unusual = sum(
        not isinstance(payload, Unusable) and is_unusual(payload)
        for payload in payloads_of(listing, entries)
    )
    return unusual / max(1, len(entries))
