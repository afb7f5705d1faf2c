"""Workers that are all bound to one core.

This is always a reminder.
"""

from collections.abc import Iterator

from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

ONE_CORE = Fault(
    "All {workers} workers are bound to one core, so they take turns.",
    "Call os.sched_setaffinity(0, range(os.cpu_count())) in worker_init_fn, or remove what binds "
    "them, such as KMP_AFFINITY or OMP_PROC_BIND.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    for tally in loader.ranks:
        workers = [each for epoch in tally.kept[:1] for each in epoch.workers.values()]
        cores = [each.probes[-1].cores for each in workers if each.probes]
        if len(cores) > 1 and len(set[int]().union(*cores)) == 1:
            yield ONE_CORE.suspected(workers=tally.start.workers)
            return
