"""Prints the sequences a second that one process reads from a memory map, as nanoGPT does."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch

LENGTH, BATCH_SIZE, HEADER = 2048, 64, 64  # in ids of 16 bits

folder = Path(sys.argv[1], "datasets/real")
ids = np.memmap(folder / "samples.bin", np.uint16, "r")
starts = np.array(json.loads((folder / "index.json").read_text())["offset"]) // 2 + HEADER
for _epoch in range(2):
    began = time.perf_counter()
    for batch in np.random.default_rng().permutation(starts).reshape(-1, BATCH_SIZE).tolist():
        torch.stack([torch.from_numpy(ids[n : n + LENGTH].astype(np.int64)) for n in batch])
print(len(starts) / (time.perf_counter() - began))
