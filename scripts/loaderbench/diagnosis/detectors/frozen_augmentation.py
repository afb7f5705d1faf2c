"""An augmentation that gives each sample the same result in every epoch."""

from collections.abc import Iterator

from loaderbench.diagnosis.evidence.epochs import is_never_told_its_epoch, workers_miss_the_epoch
from loaderbench.diagnosis.evidence.likeness import changed_share
from loaderbench.diagnosis.evidence.loaders import TRAINING, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

NEVER_TOLD = Fault(
    "set_epoch is never called with a new epoch, so every epoch has the same augmentation.",
    "Call loader.dataset.set_epoch(epoch) before each epoch.",
)
RESEEDED = Fault(
    "The dataset seeds {generators} for each sample, so every epoch augments a sample alike.",
    "Do not seed it there, since DataLoader seeds it anew for each worker and epoch, or add the "
    "epoch to the seed.",
)
KEPT = Fault(
    "The augmentation never changes: samples were drawn at random in the first epoch, and came "
    "back the same in later ones.",
    "Cache the samples before any random step, and apply that step at every read.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    epochs = loader.epochs()
    if loader.role != TRAINING or changed_share(epochs) != 0 or workers_miss_the_epoch(epochs):
        return
    first, last = epochs[0].first_worker, epochs[-1].first_worker
    # Under `check`, a loader that does not shuffle may be for validation.
    is_sure = not job.experiment or (
        epochs[0].start.sampling.is_random and not epochs[0].dataset.epoch_hook
    )
    if is_never_told_its_epoch(epochs):
        yield NEVER_TOLD.found(is_sure)
    elif any(last.reseeded & each.used for each in first.probes):
        names = " and ".join(f"`{name}`" for name in sorted(last.reseeded))
        yield RESEEDED.found(is_sure, generators=names)
    elif first.used and not any(each.used for each in last.probes):
        yield KEPT.found(is_sure)
