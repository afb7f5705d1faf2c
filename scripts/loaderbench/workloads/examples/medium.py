"""The medium of examples for fine-tuning: whole sequences, with a label for each token.

An example is a row with `input_ids` and perhaps `labels`, with `text`, with `prompt` and
`completion`, or with `messages` or ShareGPT's `conversations`. A batch has `input_ids` and
`attention_mask`, and its targets are unshifted labels with -100 for padding, as Hugging Face's
models take them. The labels are the completion, or the assistant's tokens if the chat template has
`generation` tags; otherwise choose with `train_on`. `convert` refuses if the template drops a
message's text, a tool's name or the last reasoning, or if an example is longer than `--length`.
"""

from collections.abc import Sequence

from loaderbench.workloads.medium import Capability, Medium
from loaderbench_runtime.examples.processing import PROCESSING
from loaderbench_runtime.examples.transforms import TRANSFORMS
from loaderbench_runtime.processing import Steps


class Examples(Medium):
    name = default_transform = content = "examples"
    reads = "text"
    capabilities = frozenset({Capability.DOCUMENTS, Capability.VARYING_LENGTH})
    suffixes = frozenset[str]()
    dataset_keys = frozenset({"tokenizer", "end_token", "train_on", "text_column"})
    extent_names = ("tokens",)
    generators = {"examples-like": 3500}
    processing = PROCESSING
    transforms = TRANSFORMS
    unit = "tokens"
    tuned_decoder = "takes the stored ids without parsing their file's header"
    batch_description = (
        "Samples are a mapping of `input_ids` and `attention_mask`, and the targets are labels. "
        "Each is int64 of N x the longest. Padding is on the right, with id 0 and label -100. The "
        "labels are not shifted, since Hugging Face's models do that."
    )

    def sample_bytes(self, steps: Steps) -> int:
        return 16 * steps[0].length

    def units_of(self, extent: Sequence[int], steps: Steps) -> float:
        return extent[0]


MEDIUM = Examples()
