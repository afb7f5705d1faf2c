"""Workers or epochs that draw the same random numbers."""

from collections.abc import Iterator, Sequence

from loaderbench.diagnosis.evidence.epochs import (
    Epoch,
    WorkerEvidence,
    workers_miss_the_epoch,
)
from loaderbench.diagnosis.evidence.likeness import (
    changed_share,
    changed_share_within,
    keep_one_order,
)
from loaderbench.diagnosis.evidence.loaders import (
    TRAINING,
    Job,
    Loader,
)
from loaderbench.diagnosis.findings import Fault, Finding

_DRAW = (
    "Draw from torch, `random` or `np.random`, which DataLoader seeds anew for each worker and "
    "epoch, and do not seed them again. Seed a generator of your own in worker_init_fn, from "
    "`torch.initial_seed() % 2**32`."
)
IN_WORKERS = Fault("Every worker draws the same random numbers from {generators}.", _DRAW)
IN_EPOCHS = Fault("Every epoch draws the same random numbers from {generators}.", _DRAW)
FEWEST_CHANGED = 0.3  # of the samples that come twice, to show a generator that cannot be found


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    epochs = loader.epochs()
    if loader.role != TRAINING or not epochs or "equal seeds" in job.experiment:
        return
    first, *later = epochs
    if _has_no_random_step(epochs):
        return
    if 1 in first.workers and (names := _same_draws(first, first.workers[1])):
        # The workers of a stream may have to shuffle alike, before each takes its share.
        yield IN_WORKERS.found(not loader.is_stream, generators=names)
    if not later or workers_miss_the_epoch(epochs) or (loader.is_stream and keep_one_order(epochs)):
        return
    if all(replayed := [_same_draws(first, each.first_worker) for each in later]):
        is_up_to_the_loop = job.experiment and first.dataset.epoch_hook
        yield IN_EPOCHS.found(not is_up_to_the_loop, generators=replayed[0])


def _has_no_random_step(epochs: Sequence[Epoch]) -> bool:
    """A pipeline may draw for steps that always come, and then its samples do not vary."""
    if changed_share_within(epochs[0]) == 0:
        return True
    return changed_share(epochs) == 0 and not keep_one_order(epochs)


def _same_draws(epoch: Epoch, other: WorkerEvidence) -> str:
    """Names the generators that went through the same states in its first worker and another."""
    one = epoch.first_worker
    names = sorted(
        name
        for name in one.used & other.used - one.reseeded
        if all(
            a.after[name] == b.after[name] for a, b in zip(one.probes, other.probes, strict=False)
        )
        and one.probes[0].after[name] != one.probes[1].after[name]
    )
    if names:
        return " and ".join(f"`{name}`" for name in names)
    varies = (changed_share_within(epoch) or 0) > FEWEST_CHANGED and not one.changed_in_place
    return "a generator" if varies and one.fingerprints == other.fingerprints else ""
