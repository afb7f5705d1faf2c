"""Synthetic examples, already tokenised. One depends on the seed and its number alone."""

from typing import Any

import numpy as np

from loaderbench.workloads.text import generators as documents
from loaderbench.workloads.text.generators import target_of as target_of
from loaderbench.workloads.text.generators import task_of as task_of
from loaderbench_runtime.batches import IGNORED_LABEL

LONGEST = 2048


def generate(generator: str, seed: int, number: int) -> Any:
    """Makes an example whose first third is its prompt."""
    ids = documents.generate(generator, seed, number)[-LONGEST:]
    return np.stack(
        [ids, np.where(np.arange(len(ids)) < len(ids) // 3, IGNORED_LABEL, ids)], axis=1
    )
