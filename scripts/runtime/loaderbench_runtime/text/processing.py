"""The processing of packed tokens."""

from typing import Any

from loaderbench_runtime.processing import (
    Processing,
    SampleWork,
    Steps,
    TransformSpec,
    Work,
    with_changes,
)
from loaderbench_runtime.text.transforms import TRANSFORMS


class TextProcessing(Processing):
    def steps(self, transform: TransformSpec, task: str = "labels", train: bool = True) -> Steps:
        return with_changes(TRANSFORMS[transform.like], transform.changes)

    def padding(self, steps: Steps) -> tuple[int, str] | None:
        return steps[0].length, "int64"

    def stock(self, work: Work) -> SampleWork:
        from loaderbench_runtime.text.stock import Stock

        return Stock(work)

    def tuned(self, work: Work) -> SampleWork:
        from loaderbench_runtime.text.tuned import Tuned

        return Tuned()

    def for_training(self, samples: Any, targets: Any, task: str) -> tuple[Any, Any]:
        """The targets are the true lengths."""
        import torch

        return samples, torch.as_tensor(targets)


PROCESSING = TextProcessing()
