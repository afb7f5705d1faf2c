"""Workers that take turns on one core."""

from loaderbench.diagnosis.detectors import one_core
from loaderbench.diagnosis.evidence.loaders import Job
from loaderbench.diagnosis.evidence.waiting import Cause, Waiting


def explain(waiting: Waiting) -> Cause | None:
    if not (finding := next(one_core.detect(waiting.loader, Job([])), None)):
        return None
    usable = min(waiting.cores, waiting.tally.start.workers)
    return Cause(finding.text, finding.cure, waiting.gain(1 - 1 / usable), is_root=True)
