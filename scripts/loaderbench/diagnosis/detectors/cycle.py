"""itertools.cycle over a loader.

It is only a reminder if nothing is random.
"""

from collections.abc import Iterator

from loaderbench.diagnosis.evidence.loaders import TRAINING, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

CYCLED = Fault(
    "itertools.cycle keeps the first epoch in memory and replays it, with the same order and the "
    "same augmentation.",
    "Write `while True: yield from loader` in a function, and use that.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    if loader.role == TRAINING and loader.first.is_cycled and (epochs := loader.epochs()):
        yield CYCLED.found(epochs[0].start.sampling.is_random or bool(epochs[0].first_worker.used))
