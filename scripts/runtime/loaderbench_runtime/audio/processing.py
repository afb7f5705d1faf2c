"""The processing of audio."""

from collections.abc import Sequence
from typing import Any

from loaderbench_runtime.audio.transforms import TRANSFORMS
from loaderbench_runtime.batches import BatchForm
from loaderbench_runtime.processing import (
    Function,
    Processing,
    SampleWork,
    Steps,
    TransformSpec,
    Work,
    with_changes,
)


class AudioProcessing(Processing):
    def steps(self, transform: TransformSpec, task: str = "labels", train: bool = True) -> Steps:
        changes = transform.changes
        if task == "captions":  # never cut, since the words past the cut would stay in the target
            changes = changes | {"seconds": None}
        steps = with_changes(TRANSFORMS[transform.like], changes)
        return (*steps, Function(transform.function)) if transform.function else steps

    def batch_form(self, steps: Steps, mixed_sizes: bool, task: str) -> BatchForm:
        return "padded" if steps[0].seconds is None else "stacked"

    def padding(self, steps: Steps) -> tuple[int, str] | None:
        return steps[0].length and (steps[0].length, "float32")

    def length_of(self, extent: Sequence[int], steps: Steps) -> int:
        return steps[0].true_length(*extent)

    def stock(self, work: Work) -> SampleWork:
        from loaderbench_runtime.audio.stock import Stock

        return Stock(work)

    def tuned(self, work: Work) -> SampleWork:
        from loaderbench_runtime.audio.tuned import Tuned

        return Tuned(work)

    def for_training(self, samples: Any, targets: Any, task: str) -> tuple[Any, Any]:
        import torch

        own, lengths = map(list, zip(*targets, strict=True))
        if task == "captions":  # samples from two of the library's batches bring their old padding
            samples = samples[..., : max(lengths)].contiguous()
        return samples, {
            "targets": torch.tensor(own) if task == "labels" else own,
            "lengths": torch.tensor(lengths),
        }


PROCESSING = AudioProcessing()
