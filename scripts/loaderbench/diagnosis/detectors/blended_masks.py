"""Masks whose classes were blended as they were resized.

Values from 0 to 1 are only a reminder, since soft masks have them.
"""

from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

BLENDED = Fault(
    "The masks in {field} have blended classes: along their edges lie values between those of "
    "the regions.",
    "Resize and rotate masks with nearest-neighbour interpolation.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    seen = loader.contents
    for name in (counts.BLENDED, counts.MAYBE_BLENDED):
        for field, count in counts.details(seen, name):
            if count >= seen[f"{counts.MASK_BATCHES}:{field}"] / 2:
                yield BLENDED.found(name == counts.BLENDED, field=field)
