"""Targets in the form that models take."""

from typing import Any

import torch


def for_training(samples: Any, targets: Any, task: str) -> tuple[Any, Any]:
    return samples, torch.as_tensor(targets) if task == "labels" else targets
