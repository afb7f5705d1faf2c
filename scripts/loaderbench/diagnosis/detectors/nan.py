"""NaN in a batch."""

from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

NAN = Fault(
    "{field} holds NaN, in {count:,} of the {batches:,} batches that were looked at.",
    "Find the samples with torch.isnan. A division by a deviation of zero is the usual cause.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    for field, count in counts.details(loader.contents, counts.NAN):
        yield NAN.found(field=field, count=count, batches=loader.contents[counts.BATCHES])
