"""The loop over a memory map with which many language models are trained, as a reference."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from loaderbench_runtime.text.tuned import HEADER_BYTES, TYPE_IN_HEADER

BATCH_SIZE = 64


def plain_epoch(file: Path, offsets: Sequence[int], lengths: Sequence[int]) -> int:
    stored, size = np.asarray(np.memmap(file, np.uint8, "r")), max(lengths)
    starts = np.array(offsets)[np.array(lengths) == size]  # without a short last sequence
    kind = stored[starts[0] :][TYPE_IN_HEADER].tobytes().decode()
    order = np.random.default_rng().permutation(starts).tolist()
    for first in range(0, len(order), BATCH_SIZE):
        rows = (stored[n + HEADER_BYTES : n + size] for n in order[first : first + BATCH_SIZE])
        torch.stack([torch.from_numpy(each.view(kind).astype(np.int64)) for each in rows])
    return len(order)
