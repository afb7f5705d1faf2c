"""Pixels that are scaled or normalised wrongly."""

from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

WRONG_SCALE = Fault(
    "The pixel values are {how}.",
    "Scale to [0, 1] once and normalise once. ToTensor divides bytes by 255, and leaves floats.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    for how, count in counts.details(loader.contents, counts.WRONG_SCALE):
        if count > loader.contents[counts.IMAGE_BATCHES] / 2:
            yield WRONG_SCALE.found(how=how)
