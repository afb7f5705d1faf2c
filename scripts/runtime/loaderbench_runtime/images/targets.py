"""Targets in the form that torchvision's models and transforms take."""

from typing import Any

import torch


def detection_target(boxes: Any) -> dict[str, Any]:
    """Converts boxes to corners and to labels from 1.

    Empty boxes, which stop a detector, are dropped.
    """
    if isinstance(boxes, dict):  # the user's transform made it
        return boxes
    rows = torch.tensor(boxes, dtype=torch.float32).reshape(-1, 5)
    rows[:, 2:4] += rows[:, :2]
    rows = rows[(rows[:, 2:4] > rows[:, :2]).all(1)]
    return {"boxes": rows[:, :4].contiguous(), "labels": 1 + rows[:, 4].long()}


def for_training(samples: Any, targets: Any, task: str) -> tuple[Any, Any]:
    """A batch's images and targets."""
    if task == "boxes":
        return samples, [detection_target(each) for each in targets]
    if task != "labels" or isinstance(targets, torch.Tensor):
        return samples, targets
    if all(isinstance(each, int) for each in targets):
        return samples, torch.tensor(targets)
    return samples, torch.utils.data.default_collate(targets)
