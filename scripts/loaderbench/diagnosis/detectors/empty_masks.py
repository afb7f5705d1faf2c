"""Masks that are all zero."""

from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import TRAINING, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

EMPTY = Fault(
    "All {count:,} masks in {field} that were looked at are zero throughout.",
    "ToTensor divides a mask's classes by 255, and `.long()` then makes them 0. Use "
    "`torch.as_tensor(np.array(mask))`.",
)
FEWEST, SURE = 16, 64


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    for field, count in counts.details(loader.contents, counts.EMPTY_MASKS):
        if FEWEST <= count == loader.contents[f"{counts.MASKS}:{field}"]:
            yield EMPTY.found(count >= SURE and loader.role == TRAINING, count=count, field=field)
