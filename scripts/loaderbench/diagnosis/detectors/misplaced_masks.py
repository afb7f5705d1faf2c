"""Masks with another random crop or flip than their image."""

from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

MISPLACED = Fault(
    "{count:,} of {judged:,} masks fit their image's edges only if they are flipped or moved, so "
    "image and mask are transformed by different draws.",
    "Transform both in one call: `image, mask = transform(image, tv_tensors.Mask(mask))`, or in "
    "MONAI one step with both keys.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    count = loader.contents[counts.MISPLACED_MASKS]
    judged = count + loader.contents[counts.FITTING_MASKS]
    if count >= max(6, judged / 4):
        yield MISPLACED.found(count=count, judged=judged)
