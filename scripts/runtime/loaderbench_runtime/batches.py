"""A batch, and the targets in it."""

import json
from collections.abc import Container
from typing import Any, Literal, NamedTuple

UNLABELLED = "unlabelled"  # the one class of a dataset without labels
IGNORED_LABEL = -100  # of a token that the loss leaves out
BatchForm = Literal["stacked", "padded", "list"]


class Batch(NamedTuple):
    ids: Any  # N integers
    samples: Any  # a tensor with N rows, or a list of N tensors if their sizes differ
    targets: Any  # N of what `parse_target` gives; boxes are in the delivered pixels


def parse_target(stored: Any, task: str) -> Any:
    """A class index, a caption, or a list of [x, y, width, height, class index] boxes."""
    if task == "labels":
        return int(stored)
    return json.loads(stored) if task == "boxes" else str(stored)


def has_class(stored: Any, task: str, classes: Container[int]) -> bool:
    """Whether a sample's label, or that of any of its boxes, is among the classes."""
    target = parse_target(stored, task)
    return any(box[4] in classes for box in target) if task == "boxes" else target in classes
