"""An order of samples that is the same in every epoch.

It is only a reminder if nothing asked for a shuffle.
"""

from collections.abc import Iterator
from itertools import islice

from loaderbench.diagnosis.evidence.epochs import (
    Epoch,
    is_never_told_its_epoch,
    workers_miss_the_epoch,
)
from loaderbench.diagnosis.evidence.likeness import keep_one_order
from loaderbench.diagnosis.evidence.loaders import TRAINING, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

SAME_ORDER = Fault(
    "Every epoch has the same order, since it is never shuffled anew.",
    "Unless it is for validation, pass shuffle=True, and do not seed the sampler with the same "
    "number before each epoch.",
)
_TELL = "Call loader.{holder}.set_epoch(epoch) before each epoch."
NEVER_TOLD = Fault(
    "set_epoch is never called with a new epoch, so every epoch has the same order.", _TELL
)
MUST_BE_TOLD = Fault(
    "The order changes only if your training loop, not seen here, calls set_epoch.", _TELL
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    epochs, start = loader.epochs(), loader.first.start
    if loader.role != TRAINING or start.sampling.kind == "fixed" or not epochs[1:]:
        return
    if not keep_one_order(epochs) or workers_miss_the_epoch(epochs):
        return
    holder = _holder_of_the_epoch(loader)
    if holder and not job.experiment:
        yield NEVER_TOLD.found(holder=holder)
    elif holder and not start.is_under_framework:
        yield MUST_BE_TOLD.suspected(holder=holder)
    elif not holder:
        draws = loader.is_stream and any(each.used for each in epochs[0].first_worker.probes)
        is_meant_to_change = draws or (start.sampling.is_random and not _is_sorted(epochs[0]))
        yield SAME_ORDER.found(is_meant_to_change and not job.experiment)


def _holder_of_the_epoch(loader: Loader) -> str:
    """What has a set_epoch that would change the order."""
    epochs, sampling = loader.epochs(), loader.first.start.sampling
    if loader.is_stream:
        return "dataset" if is_never_told_its_epoch(epochs) else ""
    if sampling.has_set_epoch and not _is_sorted(epochs[0]):
        return "batch_sampler" if sampling.has_own_batching else "sampler"
    return ""


def _is_sorted(epoch: Epoch) -> bool:
    keys = list(islice(epoch.keys or (), 64))
    return keys == sorted(keys)
