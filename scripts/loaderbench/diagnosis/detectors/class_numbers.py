"""Classes that validation numbers otherwise than training."""

from collections.abc import Iterator

from loaderbench.diagnosis.evidence.loaders import TRAINING, VALIDATION, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

DIFFER = Fault(
    "The classes are numbered otherwise than in {other}: {name!r} is {here} here and {there} "
    "there.",
    "Build both datasets from one list of classes. ImageFolder numbers the folders that it finds.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    for other in job.others(loader, TRAINING) if loader.role == VALIDATION else ():
        theirs = other.first.dataset.classes
        for name, here in loader.first.dataset.classes.items():
            if theirs.get(name, here) != here:
                yield DIFFER.found(other=other.name, name=name, here=here, there=theirs[name])
                return
