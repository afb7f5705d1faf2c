"""Batches that are largely padding."""

from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import (
    Job,
    Loader,
)
from loaderbench.diagnosis.findings import Fault, Finding

MUCH_PADDING = Fault(
    "{share:.0%} of the batches is padding.",
    "Batch samples of like length together, or pack them, and pad only to the batch's longest.",
)
LEAST_SHARE = 0.3


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    if (share := counts.padding_share(loader.contents) or 0) > LEAST_SHARE:
        yield MUCH_PADDING.suspected(share=share)
