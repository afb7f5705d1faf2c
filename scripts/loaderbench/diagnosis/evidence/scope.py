"""What the detectors had the evidence to look at, and what they had not."""

from collections.abc import Callable, Sequence

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import TRAINING, VALIDATION, Job, Loader


def _has(*names: str) -> Callable[[Loader, Job], object]:
    return lambda loader, _job: any(
        count and key.partition(":")[0] in names for key, count in loader.contents.items()
    )


_SUBJECTS: dict[str, Callable[[Loader, Job], object]] = {
    "the samples of a whole epoch": lambda loader, _job: loader.whole_epochs(),
    "order and random numbers over epochs": lambda loader, _job: loader.epochs()[1:],
    "several ranks": lambda loader, _job: loader.ranks[1:],
    "training against validation": lambda e, job: e.role == VALIDATION and job.others(e, TRAINING),
    "swallowed errors": _has(counts.TRACED, counts.ATTEMPTS),
    "NaN": _has(counts.BATCHES),
    "the classes in a batch": lambda loader, _job: loader.first.labels,
    "pixel values": _has(counts.IMAGE_BATCHES),
    "boxes": _has(counts.BOXES),
    "masks": _has(counts.MASKS, counts.MASK_BATCHES),
    "clips": _has(counts.CLIPS),
    "audio": _has(counts.SAMPLE_RATE, counts.AUDIO_PLACES),
    "tokens": _has(counts.ROWS, counts.STARTED_ROWS),
    "workers' memory": lambda loader, _job: loader.first.memory.has_a_trend(),
}


def seen_and_unseen(jobs: Sequence[Job]) -> tuple[list[str], list[str]]:
    pairs = [(loader, job) for job in jobs for loader in job.loaders]
    seen = [name for name, is_there in _SUBJECTS.items() if any(is_there(*each) for each in pairs)]
    return seen, [name for name in _SUBJECTS if name not in seen]
