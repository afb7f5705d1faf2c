"""Rows of tokens without any label, and an end token that is never one."""

from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

MASKED = Fault(
    "All labels are masked with -100 in {count:,} of {rows:,} samples, which so teach nothing.",
    "Raise the length at which examples are cut, or mend what finds the start of the answer.",
)
END_UNLABELLED = Fault(
    "The end token, {token}, is never a label, so the model cannot learn to stop.",
    "End each example with it, and mask padding by attention_mask and not by the padding's id.",
)
FEWEST_ROWS = 8


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    seen = loader.contents
    rows, masked, causal = seen[counts.ROWS], seen[counts.MASKED_ROWS], seen[counts.CAUSAL_ROWS]
    # A masked language model leaves some short rows without a label by chance.
    is_causal = causal >= max(FEWEST_ROWS, 0.9 * (rows - masked))
    if masked >= max(2, rows * (0.02 if is_causal else 0.9)):
        yield MASKED.found(count=masked, rows=rows)
    for name in (counts.END_IS_MASKED, counts.END_IS_ABSENT) if is_causal else ():
        for token, count in counts.details(seen, name):
            if count >= causal / 2 and not seen[f"{counts.END_IS_LABEL}:{token}"]:
                yield END_UNLABELLED.found(name == counts.END_IS_MASKED, token=token)
                return
