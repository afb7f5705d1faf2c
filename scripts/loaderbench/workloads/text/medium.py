"""The medium of text, as packed sequences of tokens."""

from collections.abc import Sequence
from pathlib import Path

from loaderbench.workloads.medium import Capability, Medium
from loaderbench_runtime.processing import Steps
from loaderbench_runtime.text.processing import PROCESSING
from loaderbench_runtime.text.transforms import TRANSFORMS


class Text(Medium):
    name = "text"
    capabilities = frozenset({Capability.DOCUMENTS, Capability.PLAIN_LOOP})
    suffixes = frozenset[str]()
    dataset_keys = frozenset({"tokenizer", "end_token", "text_column"})
    extent_names = ("tokens",)
    generators = {"text-like": 8300}
    processing = PROCESSING
    transforms = TRANSFORMS
    default_transform = content = unit = "tokens"
    tuned_decoder = "takes the stored ids without parsing their file's header"
    batch_description = (
        "Samples are int64, N x L. The targets are their true lengths, since one is padded."
    )

    def sample_bytes(self, steps: Steps) -> int:
        return 8 * steps[0].length

    def units_of(self, extent: Sequence[int], steps: Steps) -> float:
        return extent[0]

    def plain_loop(self, file: Path, offsets: Sequence[int], lengths: Sequence[int]) -> int:
        from loaderbench.workloads.text.plain_loop import plain_epoch

        return plain_epoch(file, offsets, lengths)


MEDIUM = Text()
