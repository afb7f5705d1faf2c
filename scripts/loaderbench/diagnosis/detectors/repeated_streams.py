"""Workers that each go through the whole of a stream.

`check` compares them with a lone worker, so duplicates in the data are no fault.
"""

from collections.abc import Iterator

from loaderbench.diagnosis.events import EQUAL_SEEDS
from loaderbench.diagnosis.evidence.likeness import fingerprints_in_common, repeat_each_other
from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

_SHARE = (
    "In __iter__, take only this worker's share, as with `info = get_worker_info()` and "
    "`files[info.id :: info.num_workers]`."
)
REPEAT = Fault(
    "Every worker repeats the whole stream, so each sample comes {workers} times in an epoch.",
    _SHARE,
)
BY_CHANCE = Fault(
    "Workers differ only in their random numbers. That is right for endless sampling, but if each "
    "shuffles the whole dataset, an epoch repeats it.",
    _SHARE,
)
OVERLAP = Fault(
    "Two workers give {count:,} of the same samples in one epoch, so those come twice.", _SHARE
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    pairs = [(e, e.first_worker, e.workers[1]) for e in loader.epochs() if 1 in e.workers]
    if not loader.is_stream or not pairs:
        return
    first, alone = pairs[0][0], loader.alone
    # Only what holds in every epoch counts, since resampled shards may meet by chance.
    if all(repeat_each_other(*each, None if n else alone) for n, each in enumerate(pairs)):
        if job.experiment == EQUAL_SEEDS and not (first.is_whole or first.length):
            yield BY_CHANCE.suspected()
        else:
            yield REPEAT.found(workers=first.start.workers)
    elif not alone and (count := fingerprints_in_common(*pairs[0][1:])):
        yield OVERLAP.suspected(count=count)
