"""The processing of images."""

from typing import Any

from loaderbench_runtime.batches import BatchForm
from loaderbench_runtime.images.transforms import (
    TRANSFORMS,
    CentreCrop,
    Pad,
    centred,
    needs_pillow,
    split_crop,
    without_randomness,
)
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


class ImageProcessing(Processing):
    def steps(self, transform: TransformSpec, task: str = "labels", train: bool = True) -> Steps:
        if transform.function:
            return (Function(transform.function),)
        steps = TRANSFORMS[transform.like]
        changes: Any = {
            k: tuple(v) if isinstance(v, list) else v for k, v in transform.changes.items()
        }
        if "size" in changes and isinstance(steps[0], CentreCrop):
            changes = vars(centred(changes["size"])) | changes
        steps = with_changes(steps, changes)
        return steps if train else without_randomness(steps)

    def batch_form(self, steps: Steps, mixed_sizes: bool, task: str) -> BatchForm:
        if Pad() in steps:
            return "padded"
        if own_function(steps):  # detectors take a list, so their transforms need not give one size
            return "list" if task == "boxes" else "stacked"
        return "list" if mixed_sizes and not split_crop(steps)[0] else "stacked"

    def runs_function(self, steps: Steps) -> bool:
        return needs_pillow(steps)

    def takes_shortcuts(self, steps: Steps) -> bool:
        return needs_pillow(steps)

    def stock(self, work: Work) -> SampleWork:
        from loaderbench_runtime.images.stock import Stock

        return Stock(work.steps, work.task, work.decoding)

    def tuned(self, work: Work) -> SampleWork:
        if needs_pillow(work.steps):
            return self.stock(work)
        from loaderbench_runtime.images.tuned import Tuned

        return Tuned(work.steps, work.task, work.decoding)

    def for_training(self, samples: Any, targets: Any, task: str) -> tuple[Any, Any]:
        from loaderbench_runtime.images.targets import for_training

        return for_training(samples, targets, task)


PROCESSING = ImageProcessing()
