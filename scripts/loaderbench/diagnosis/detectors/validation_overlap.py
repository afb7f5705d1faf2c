"""Validation samples that training got too.

An overlap of under 2% is only a reminder.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence

from loaderbench.diagnosis.events import Fingerprint
from loaderbench.diagnosis.evidence.epochs import Epoch
from loaderbench.diagnosis.evidence.likeness import unique_in_common
from loaderbench.diagnosis.evidence.loaders import TRAINING, VALIDATION, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

OVERLAPS = Fault(
    "Validation overlaps with training: at least {count:,} of its samples also come from {other}.",
    "Split the data once, with one seed, and build both loaders from that split.",
)
LEAST_OVERLAP = 0.02  # real datasets have a few twins

_IDENTITIES: tuple[Callable[[Fingerprint], Hashable], ...] = (
    lambda f: f.origin,
    lambda f: f.fields,
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    if loader.role != VALIDATION or is_of_training_data(loader, job):
        return
    for other in job.others(loader, TRAINING):
        count, share = _overlap(loader, other)
        if count:
            yield OVERLAPS.found(share > LEAST_OVERLAP, count=count, other=other.name)


def is_of_training_data(loader: Loader, job: Job) -> bool:
    """Beside a true validation, a pass over the training data measures the fit to that."""
    rivals = job.others(loader, VALIDATION)
    return any(
        _overlap(loader, other)[1] > 0.8 and any(not _overlap(each, other)[0] for each in rivals)
        for other in job.others(loader, TRAINING)
    )


def _overlap(loader: Loader, training: Loader) -> tuple[int, float]:
    """The samples that were seen in both, and the share of validation that this stands for.

    Each rank's first validation is held against the loader that it followed, since a later
    fold rightly trains on it.
    """
    validated, trained = list[Epoch](), list[Epoch]()
    for tally in loader.ranks:
        epochs = [each for each in tally.kept if each.follows and each.batches]
        if epochs and (start := epochs[0].follows) and start.site == training.first.start.site:
            validated += [each for each in epochs if each.start.serial == epochs[0].start.serial]
            kept = (
                e for each in training.ranks if each.start.rank == start.rank for e in each.kept
            )
            trained += [each for each in kept if each.start.serial == start.serial]
    ours, theirs = _samples(validated), _samples(trained)
    count = max(
        unique_in_common(
            *([each for each in map(of, fingerprints) if each] for fingerprints in (ours, theirs))
        )
        for of in _IDENTITIES
    )
    longest = max((sum(w.samples for w in each.workers.values()) for each in trained), default=0)
    seen_share = min(1, len(theirs) / max(1, longest * len(training.ranks)))
    return count, count / max(1, len(ours) * seen_share)


def _samples(epochs: Sequence[Epoch]) -> list[Fingerprint]:
    """Each sample once."""
    fingerprints = [each for epoch in epochs for each in epoch.fingerprints]
    firsts = {each.fields if each.key is None else each.key: each for each in fingerprints[::-1]}
    return list(firsts.values())
