"""Validation samples that change from one pass to the next."""

from collections.abc import Iterator

from loaderbench.diagnosis.detectors.validation_overlap import is_of_training_data
from loaderbench.diagnosis.evidence.likeness import (
    changed_share,
    changed_share_within,
    have_one_order,
    views,
)
from loaderbench.diagnosis.evidence.loaders import TRAINING, VALIDATION, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

AUGMENTED = Fault(
    "Validation is augmented: {sign}.",
    "Give validation a dataset object of its own, with a transform that draws nothing. The parts "
    "of random_split share one transform.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    epochs, steps = loader.epochs(), loader.first.dataset.random_steps
    if loader.role != VALIDATION or not epochs or epochs[-1].first_worker.changed_in_place:
        return
    if is_of_training_data(loader, job):
        return
    first, share = epochs[0].first_worker, changed_share_within(epochs[0]) or changed_share(epochs)
    if loader.is_stream:
        alike = [have_one_order(*each) for each in views(first, epochs[-1].first_worker)]
        share = float(not alike[0] and any(alike) and not loader.first.is_faster)
    job_trains = bool(job.others(loader, TRAINING))  # one that only evaluates may mean it
    if share:
        sign = "the same sample comes otherwise from one pass to the next"
        yield AUGMENTED.found(job_trains, sign=sign)
    elif (
        share is None
        and first.used
        and not first.reseeded
        and (steps or not loader.first.is_faster)
    ):
        sign = f"it draws random numbers{f' for {steps[0]}' if steps else ''}"
        yield AUGMENTED.found(job_trains and bool(steps), sign=sign)
