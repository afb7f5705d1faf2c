"""The medium of text, as packed sequences of tokens.

Text is tokenised once, joined, and cut into sequences, of which only the last is padded. A batch is
int64, with the true lengths as targets. A document is a `.txt` file, or a row's `text`, `content`,
`input_ids` or `tokens` in JSON or parquet, perhaps compressed with gzip or Zstandard. Tokenised
`.npy` and `.bin` files are read too, with llm.c's header, Megatron's index, or the layout `uint16`
or `uint32`. A line may have 64 million characters, and a conversion 20 million sequences, whose ids
wait in TMPDIR at four bytes each. Opening a file costs more than all else here, so try the loader
`memmap`.
"""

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
