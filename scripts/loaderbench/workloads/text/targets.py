"""Targets in the form that models take."""

from typing import Any

import torch


def for_training(samples: Any, targets: Any, task: str) -> tuple[Any, Any]:
    """The targets are the true lengths."""
    return samples, torch.as_tensor(targets)
