"""A change to the dataset that its persistent workers never see."""

from collections.abc import Iterator

from loaderbench.diagnosis.evidence.epochs import (
    workers_miss_the_epoch,
)
from loaderbench.diagnosis.evidence.likeness import (
    changed_share,
    keep_one_order,
)
from loaderbench.diagnosis.evidence.loaders import (
    TRAINING,
    Job,
    Loader,
)
from loaderbench.diagnosis.findings import Fault, Finding

MISS_THE_EPOCH = Fault(
    "set_epoch never reaches the persistent workers, so every epoch has the first one's order or "
    "augmentation.",
    "Leave out persistent_workers, or keep the epoch in a multiprocessing.Value.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    epochs = loader.epochs()
    if loader.role == TRAINING and epochs[1:] and workers_miss_the_epoch(epochs):
        stays = keep_one_order(epochs) if loader.is_stream else changed_share(epochs) == 0
        yield MISS_THE_EPOCH.found(stays)
