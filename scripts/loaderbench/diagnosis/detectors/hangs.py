"""A loader that stops giving batches.

No batch came for ten seconds, and for ten times the longest wait before.
"""

from collections.abc import Iterator

from loaderbench.diagnosis.evidence.loaders import Job, Loader, place_text
from loaderbench.diagnosis.findings import Fault, Finding

HANGS = Fault(
    "The loader hangs: after {samples:,} samples, no batch came for {seconds:.0f} s.{where}",
    "Give what it waits for a timeout. If so long a wait is usual, allow more time.",
)
SHORTEST_S, TIMES_LONGEST_WAIT = 10, 10


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    for tally in loader.ranks:
        if tally.unanswered_s > max(SHORTEST_S, TIMES_LONGEST_WAIT * tally.longest_wait_s):
            where = f" It waits at {place_text(job.stuck_at)}." if job.stuck_at else ""
            yield HANGS.found(samples=tally.samples, seconds=tally.unanswered_s, where=where)
            return
