"""Stored data that is changed in place as it is read."""

from collections.abc import Iterator

from loaderbench.diagnosis.evidence.likeness import changed_share
from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

CHANGED = Fault(
    "Reading a sample changes the stored data in place, in `{name}`, so each epoch transforms it "
    "again.",
    "Copy the array before you change it, as with .clone() or .copy().",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    """Workers that end with their epoch take such a change with them, and no sample shows it."""
    epochs = loader.epochs()
    names = [each.first_worker.changed_in_place for each in epochs]
    if changed_share(epochs) and (lasting := set.intersection(*names)):
        yield CHANGED.found(name=min(lasting))
