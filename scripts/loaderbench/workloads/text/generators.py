"""Synthetic documents, already tokenised. One depends on the seed and its number alone."""

from typing import Any

import numpy as np

from loaderbench.workloads.contract import UNLABELLED

VOCABULARY = 128_256  # Llama 3's, so that ids pass 16 bits


def generate(generator: str, seed: int, number: int) -> Any:
    """Makes a document.

    Small ids are the common ones, as by Zipf's law, and the last id ends it.
    """
    rng = np.random.default_rng([seed, number])
    ids = (VOCABULARY - 1) ** rng.random(1 + int(rng.lognormal(6, 1)))
    return np.append(ids.astype(np.int64), VOCABULARY - 1)


def task_of(generator: str) -> str:
    return "labels"


def target_of(generator: str, seed: int, number: int) -> str:
    return UNLABELLED
