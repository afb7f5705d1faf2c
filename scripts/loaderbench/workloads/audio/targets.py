"""Targets in the form that models take."""

from typing import Any

import torch


def for_training(samples: Any, targets: Any, task: str) -> tuple[Any, dict[str, Any]]:
    own, lengths = map(list, zip(*targets, strict=True))
    if task == "captions":  # samples from two of the library's batches bring their old padding
        samples = samples[:, : max(lengths)].contiguous()
    return samples, {
        "targets": torch.tensor(own) if task == "labels" else own,
        "lengths": torch.tensor(lengths),
    }
