"""The processing of video."""

from typing import Any

from loaderbench_runtime.processing import (
    Function,
    Processing,
    SampleWork,
    Steps,
    TransformSpec,
    Work,
    with_changes,
)
from loaderbench_runtime.video.transforms import TRANSFORMS, Clip


class VideoProcessing(Processing):
    def steps(self, transform: TransformSpec, task: str = "labels", train: bool = True) -> Steps:
        changes = {"short_side": 0} | transform.changes if transform.function else transform.changes
        if "size" in changes and not transform.function:
            changes = {"short_side": round(changes["size"] * Clip.short_side / Clip.size)} | changes
        steps = with_changes(TRANSFORMS[transform.like], changes)
        own = [Function(transform.function)] if transform.function else []
        return (*(steps if train else steps[:1]), *own)

    def stock(self, work: Work) -> SampleWork:
        from loaderbench_runtime.video.stock import Stock

        return Stock(work)

    def tuned(self, work: Work) -> SampleWork:
        from loaderbench_runtime.video.tuned import Tuned

        return Tuned(work)

    def for_training(self, samples: Any, targets: Any, task: str) -> tuple[Any, Any]:
        import torch

        return samples, torch.as_tensor(targets) if task == "labels" else targets


PROCESSING = VideoProcessing()
