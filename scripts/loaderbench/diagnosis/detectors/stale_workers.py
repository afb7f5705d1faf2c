"""A change to the dataset that its persistent workers never see."""

from collections.abc import Iterator

from loaderbench.diagnosis.evidence.epochs import workers_miss_the_epoch
from loaderbench.diagnosis.evidence.likeness import changed_share, keep_one_order
from loaderbench.diagnosis.evidence.loaders import TRAINING, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

MISS_THE_EPOCH = Fault(
    "set_epoch never reaches the persistent workers, so every epoch has the first one's order or "
    "augmentation.",
    "Leave out persistent_workers, or keep the epoch in a multiprocessing.Value.",
)
MISS_A_CHANGE = Fault(
    "The job changed `{name}`, but its {workers} workers last from epoch to epoch, and go on with "
    "the old value.",
    "Pass persistent_workers=False, or build the loader anew after the change.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    epochs = loader.epochs()
    if loader.role == TRAINING and epochs[1:] and workers_miss_the_epoch(epochs):
        stays = keep_one_order(epochs) if loader.is_stream else changed_share(epochs) == 0
        yield MISS_THE_EPOCH.found(stays)
        return
    tally = loader.first
    for name in sorted(tally.stale):
        # Only what the workers' code reads matters, and not what it sets for itself.
        attributes = [each for each in name.split(".")[1:] if each.isidentifier()]
        if tally.names.intersection(attributes[-1:]) and f"={attributes[-1]}" not in tally.names:
            yield MISS_A_CHANGE.found(name=name, workers=tally.start.workers)
            return
