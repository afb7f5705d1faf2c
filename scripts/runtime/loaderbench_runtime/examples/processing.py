"""The processing of examples. A library's batch is N x 2 x L, of ids and labels."""

from collections.abc import Sequence
from typing import Any

from loaderbench_runtime.batches import IGNORED_LABEL, BatchForm
from loaderbench_runtime.examples.transforms import TRANSFORMS
from loaderbench_runtime.processing import (
    Processing,
    SampleWork,
    Steps,
    TransformSpec,
    Work,
    with_changes,
)


class ExampleProcessing(Processing):
    def steps(self, transform: TransformSpec, task: str = "labels", train: bool = True) -> Steps:
        return with_changes(TRANSFORMS[transform.like], transform.changes)

    def batch_form(self, steps: Steps, mixed_sizes: bool, task: str) -> BatchForm:
        return "padded"

    def length_of(self, extent: Sequence[int], steps: Steps) -> int:
        return extent[0]

    def stock(self, work: Work) -> SampleWork:
        from loaderbench_runtime.examples.work import Stock

        return Stock()

    def tuned(self, work: Work) -> SampleWork:
        from loaderbench_runtime.examples.work import Tuned

        return Tuned()

    def for_training(self, samples: Any, targets: Any, task: str) -> tuple[Any, Any]:
        import torch

        lengths = torch.as_tensor(targets)
        is_real = torch.arange(int(lengths.max())) < lengths[:, None]
        ids, labels = samples[:, :, : is_real.shape[1]].unbind(1)
        inputs = {"input_ids": ids.contiguous(), "attention_mask": is_real.long()}
        return inputs, labels.where(is_real, IGNORED_LABEL)


PROCESSING = ExampleProcessing()
