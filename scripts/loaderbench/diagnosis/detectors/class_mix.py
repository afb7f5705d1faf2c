"""Batches with far fewer classes than a shuffle would give."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

import numpy as np

from loaderbench.diagnosis.evidence.loaders import TRAINING, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

FEW_CLASSES = Fault(
    "A batch holds {seen:.1f} classes, where a full shuffle would give {wanted:.1f}.",
    "Pass shuffle=True. For shards, shuffle the samples before you write them, since a buffer "
    "mixes only neighbours.",
)
FEWEST_BATCHES, SMALLEST_BATCH = 8, 8


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    batches = [each for each in loader.first.labels if len(each) >= SMALLEST_BATCH]
    sampling = loader.first.start.sampling
    if loader.role != TRAINING or len(batches) < FEWEST_BATCHES or sampling.kind == "fixed":
        return
    sizes = np.array([*Counter(label for each in batches for label in each).values()])
    shares, size = sizes / sizes.sum(), fmean(map(len, batches))
    seen, wanted = fmean(len(set(each)) for each in batches), (1 - (1 - shares) ** size).sum()
    if seen < 0.6 * wanted and wanted > 1.8:
        # The user's own sampler may group by class, and `check` may have been given validation.
        shuffles = sampling.is_random or any("shuffle" in each for each in loader.first.names)
        is_sure = sampling.kind != "own" and (shuffles or not job.experiment)
        yield FEW_CLASSES.found(is_sure, seen=seen, wanted=wanted)
