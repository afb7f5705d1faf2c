"""Two subsets of one dataset, whose transform was replaced for one of them."""

import re
from collections.abc import Iterator

from loaderbench.diagnosis.evidence.loaders import TRAINING, VALIDATION, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

REPLACED = Fault(
    "It shares its dataset with {other}, so {line} replaced the transform of both, and training "
    "has no augmentation.",
    "Build two datasets, each with its transform, and split both by the same indices: "
    "`Subset(for_training, first), Subset(for_validation, second)`.",
)
_ASSIGNMENT = re.compile(r"\.dataset\.\w*(transform|augment)\w* *= *(?!=)")


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    epochs, facts = loader.epochs(), loader.first.dataset
    if loader.role != TRAINING or not epochs or not facts.base or not epochs[0].first_worker.probes:
        return
    if any(probe.used for epoch in epochs for probe in epoch.first_worker.probes):
        return
    for other in job.others(loader, VALIDATION):
        if other.first.dataset.base == facts.base and (lines := loader.lines_with(_ASSIGNMENT)):
            # torchvision's datasets still hold the transform that they were built with.
            values = {_ASSIGNMENT.split(text)[-1] for _line, text in lines}
            is_sure = bool(facts.random_steps) or len(values) > 1
            yield REPLACED.found(is_sure, other=other.name, line=lines[-1][0])
