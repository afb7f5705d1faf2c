"""A len() that is not what arrives, and epochs that are empty.

A count that is off by no more than the workers is only a reminder.
"""

from collections.abc import Iterator

from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

WRONG_LENGTH = Fault(
    "len(loader) is {length:,}, but an epoch has {arriving:,} batches, so learning-rate schedules "
    "and progress counts are off.",
    "Make __len__ count what arrives. A stream's must allow for its share of the ranks, for "
    "samples that it drops, and for each worker's short last batch.",
)
EMPTY_AGAIN = Fault(
    "Every epoch after the first is empty.",
    "Open the stream anew in __iter__, and not once in __init__.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    ended = [each for each in loader.first.kept if each.has_ended]
    if ended[1:] and ended[0].batches and not any(each.batches for each in ended[1:]):
        yield EMPTY_AGAIN.found()
        return
    gaps = [abs(each.batches - each.length) for each in ended if each.length]
    if gaps and 0 not in gaps and (last := ended[-1]).length:
        # One short epoch may have been resumed, and each worker of a stream has a last batch.
        is_lasting = len(gaps) > 1 or last.batches > last.length or bool(job.experiment)
        is_sure = min(gaps) > last.start.workers and is_lasting
        yield WRONG_LENGTH.found(is_sure, length=last.length, arriving=last.batches)
