"""Whether a validation loader gave fixed samples that training never got, numbered alike."""

from collections.abc import Callable, Hashable, Iterator, Sequence

from loaderbench.analysis.job.evidence import Epoch
from loaderbench.analysis.job.likeness import changed_share, have_one_order, unique_in_common, views
from loaderbench.analysis.job.loaders import TRAINING, VALIDATION, Loader
from loaderbench.model import faults
from loaderbench.model.faults import Finding
from loaderbench.model.watching import DatasetFacts, Printed

LEAST_OVERLAP = 0.02  # real datasets have a few twins

_IDENTITIES: tuple[Callable[[Printed], Hashable], ...] = (lambda p: p.origin, lambda p: p.fields)


def validation_findings(loader: Loader, others: Sequence[Loader]) -> Iterator[Finding]:
    training = [each for each in others if each.role == TRAINING]
    is_of_training_data = False
    for other in training:
        yield from class_findings(loader.first.dataset, other.first.dataset, other.name)
        count, share = _overlap(loader, other)
        # Beside a true validation, a pass over the training data measures the fit to that.
        rivals = (each for each in others if each.role == VALIDATION)
        if share > 0.8 and any(not _overlap(each, other)[0] for each in rivals):
            is_of_training_data = True
        elif count:
            yield faults.VALIDATION_OVERLAPS.found(
                share > LEAST_OVERLAP, count=count, other=other.name
            )
    if not is_of_training_data:
        yield from _augmentation_findings(loader, bool(training))


def class_findings(here: DatasetFacts, there: DatasetFacts, other: str) -> Iterator[Finding]:
    for name, index in here.classes.items():
        if there.classes.get(name, index) != index:
            facts = {"name": name, "here": index, "there": there.classes[name]}
            yield faults.CLASSES_DIFFER.found(True, other=other, **facts)
            return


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
        unique_in_common(*([each for each in map(of, prints) if each] for prints in (ours, theirs)))
        for of in _IDENTITIES
    )
    longest = max((sum(w.samples for w in each.workers.values()) for each in trained), default=0)
    seen_share = min(1, len(theirs) / max(1, longest * len(training.ranks)))
    return count, count / max(1, len(ours) * seen_share)


def _samples(epochs: Sequence[Epoch]) -> list[Printed]:
    """Each sample once."""
    prints = [each for epoch in epochs for each in epoch.prints]
    firsts = {each.fields if each.key is None else each.key: each for each in prints[::-1]}
    return list(firsts.values())


def _augmentation_findings(loader: Loader, job_trains: bool) -> Iterator[Finding]:
    """A job that only evaluates may augment on purpose."""
    epochs, steps = loader.epochs(), loader.first.dataset.random_steps
    if not epochs or any(probe.changed_in_place for probe in epochs[-1].first_worker.probes):
        return
    first, share = epochs[0].first_worker, changed_share(epochs)
    if loader.first.start.sampling.kind == "stream":
        alike = [have_one_order(*each) for each in views(first, epochs[-1].first_worker)]
        share = float(not alike[0] and any(alike))
    if share:
        sign = "the same sample comes otherwise from one pass to the next"
        yield faults.VALIDATION_AUGMENTED.found(job_trains, sign=sign)
    elif share is None and first.used and not first.probes[0].reseeded:
        sign = f"it draws random numbers{f' for {steps[0]}' if steps else ''}"
        yield faults.VALIDATION_AUGMENTED.found(job_trains and bool(steps), sign=sign)
