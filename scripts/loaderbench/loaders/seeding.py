"""Random numbers for libraries whose workers take batches in no fixed turn, and are not seeded."""

import random
from collections.abc import Sequence

import numpy as np
import torch


def seed_for(seed: int, positions: Sequence[int]) -> None:
    """Seeds a worker for one batch, so that its draws do not depend on which worker gets it."""
    random.seed(own := hash((seed, *positions)) % 2**32)
    np.random.seed(own)
    torch.default_generator.manual_seed(own)
