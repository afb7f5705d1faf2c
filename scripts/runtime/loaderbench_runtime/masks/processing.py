"""The processing of images with masks. A library's batch is N x 4 x H x W, with the mask last."""

from typing import Any

from loaderbench_runtime.masks.transforms import TRANSFORMS
from loaderbench_runtime.processing import (
    Function,
    Processing,
    SampleWork,
    Steps,
    TransformSpec,
    Work,
    own_function,
    with_changes,
)


class MaskProcessing(Processing):
    def steps(self, transform: TransformSpec, task: str = "labels", train: bool = True) -> Steps:
        if transform.function:
            return (Function(transform.function),)
        steps = with_changes(TRANSFORMS[transform.like], transform.changes)
        return steps if train else steps[:1]

    def stock(self, work: Work) -> SampleWork:
        from loaderbench_runtime.masks.stock import Stock

        return Stock(work)

    def tuned(self, work: Work) -> SampleWork:
        from loaderbench_runtime.masks.tuned import Tuned

        return self.stock(work) if own_function(work.steps) else Tuned(work)

    def for_training(self, samples: Any, targets: Any, task: str) -> tuple[Any, Any]:
        return samples[:, :-1], samples[:, -1].long()


PROCESSING = MaskProcessing()
