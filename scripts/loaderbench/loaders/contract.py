"""What an adapter provides.

    class Loader:
        def __init__(self, location: Location, spec: LoadSpec) -> None
        def epoch(self, index: int) -> Iterable[Batch]

A class named after a recipe, such as `TunedLoader`, takes the place of `Loader` for that recipe.

An epoch delivers each selected sample once over all ranks, shuffled anew, with the last batch kept.
With ranks, torch.distributed is ready before the loader is built. The harness may leave an epoch
unfinished. An adapter holds no clock and no check: the harness times both methods and verifies what
they give.
"""

import json
import os
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

CROP_SIZE = 224
CROP_SCALE = (0.08, 1.0)
CROP_RATIO = (3 / 4, 4 / 3)
EVAL_SHORT_SIDE = 256
CUTOUT_SIZE = 8
SHUFFLE_BUFFER = 1000  # samples per worker, for libraries that shuffle a stream


class Unsupported(Exception):  # noqa: N818
    """Raised with the reason when the library cannot do what the spec asks."""


@dataclass(frozen=True)
class Location:
    """Where the format's files are. Keys to S3 are in the standard AWS_* variables."""

    url: str  # a folder, or s3://bucket/prefix
    endpoint: str | None = None  # None for AWS itself
    region: str | None = None

    @property
    def on_s3(self) -> bool:
        return self.url.startswith("s3://")

    def s3_options(self) -> dict[str, str] | None:
        """Keys, endpoint and region, for a library that wants them spelt out."""
        if not self.on_s3:
            return None
        keys = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
        options = {name.lower(): os.environ.get(name) for name in keys}
        options |= {"endpoint_url": self.endpoint, "aws_region": self.region}
        return {name: value for name, value in options.items() if value}


@dataclass(frozen=True)
class LoadSpec:
    recipe: str
    transform: str  # decode | augment | train | eval
    batch_size: int
    workers: int
    seed: int
    samples: int  # stored, whatever `classes` selects
    task: str  # labels | captions | boxes
    mixed_sizes: bool
    classes: Sequence[int] | None = None  # class indices to select, or None for every sample
    ranks: int = 1
    rank: int = 0
    on_cuda: bool = False  # batches go to a GPU next, so pin them if the library can
    knobs: Mapping[str, Any] = field(default_factory=dict)  # those that the recipe declares

    def selects(self, stored_target: Any) -> bool:
        return self.classes is None or has_class(stored_target, self.task, self.classes)

    @property
    def ragged(self) -> bool:
        """Images leave the transform in several sizes, so a batch of them is a list."""
        return self.mixed_sizes and self.transform in ("decode", "augment")


class Batch(NamedTuple):
    ids: Any  # N integers
    images: Any  # a uint8 tensor of N x 3 x H x W in RGB; if ragged, a list of 3 x H x W
    targets: Any  # N of what `parse_target` gives


def parse_target(stored: Any, task: str) -> Any:
    """A class index, a caption, or a list of [x, y, width, height, class index] boxes."""
    if task == "labels":
        return int(stored)
    return json.loads(stored) if task == "boxes" else str(stored)


def has_class(stored: Any, task: str, classes: Container[int]) -> bool:
    """Its label is one of them, or that of any of its boxes."""
    target = parse_target(stored, task)
    return any(box[4] in classes for box in target) if task == "boxes" else target in classes


def split_s3_url(url: str) -> tuple[str, str]:
    bucket, _, key = url.removeprefix("s3://").partition("/")
    return bucket, key
