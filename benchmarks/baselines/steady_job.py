"""A job with steps of 20 ms that hardly waits. It prints the seconds that its loop took.

Its arguments are the workers, and `images` or `tokens`.
"""

import sys
import time

import torch
from torch.utils.data import DataLoader, TensorDataset

STEP_S, BATCHES, BATCH_SIZE, EPOCHS = 0.02, 100, 32, 5


def main(workers: str, medium: str) -> None:
    count = BATCHES * BATCH_SIZE
    rows: object = TensorDataset(torch.rand(count, 3, 32, 32), torch.randint(10, (count,)))
    if medium == "tokens":
        mask = torch.ones(256, dtype=torch.long)
        ids = torch.randint(50_000, (count, 256))
        rows = [{"input_ids": each, "attention_mask": mask, "labels": each} for each in ids]
    loader = DataLoader(rows, BATCH_SIZE, shuffle=True, num_workers=int(workers))
    optimizer = torch.optim.SGD([torch.ones(1, requires_grad=True)], 0.1)
    began = time.monotonic()
    for _epoch in range(EPOCHS):
        for _batch in loader:
            optimizer.step()
            time.sleep(STEP_S)
    print("seconds", time.monotonic() - began, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
