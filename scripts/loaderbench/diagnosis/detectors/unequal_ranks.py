"""Ranks that get unequal numbers of batches.

It is only a reminder if the job ended well.
"""

from collections.abc import Iterator

from loaderbench.diagnosis.evidence.loaders import TRAINING, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

UNEQUAL = Fault(
    "Ranks get unequal numbers of batches ({counts}), which hangs a plain DDP loop.",
    "Give each rank as many samples, as DistributedSampler does, or use DDP's join().",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    if loader.role != TRAINING:
        return
    for epochs in zip(*map(loader.epochs, loader.ranks), strict=False):
        ends = [each.batches if each.has_ended else each.length for each in epochs]
        batches = [end or each.batches for end, each in zip(ends, epochs, strict=True)]
        if any(ends) and max(batches) > min(filter(None, ends)):
            # A job that ended well despite them has dealt with it, as by DDP's join().
            is_fault = bool(job.experiment) or not job.has_ended_well
            yield UNEQUAL.found(is_fault, counts=", ".join(f"{each:,}" for each in batches))
            return
