"""Images that training and validation get on different scales."""

from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import TRAINING, VALIDATION, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

DIFFERS = Fault(
    "Its pixels are {here}, and those of {other} are {there}, in every batch that was looked at.",
    "Give both the same last steps, such as one `Normalize(mean, std)`.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    for other in job.others(loader, TRAINING) if loader.role == VALIDATION else ():
        here, there = (dict(counts.details(e.contents, counts.SCALE)) for e in (loader, other))
        if len(here) == len(there) == 1 and here.keys() != there.keys():
            is_sure = "bytes" not in here | there  # which the job must go on to convert anyway
            yield DIFFERS.found(is_sure, here=min(here), there=min(there), other=other.name)
