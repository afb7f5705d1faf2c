"""Padding that is left in the labels."""

import re
from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import TRAINING, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

LABELLED = Fault(
    "In {count:,} of {rows:,} rows the padding has labels, so it counts in a loss that ignores "
    "only -100.",
    "Mask it: `labels[attention_mask == 0] = -100`.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    seen = loader.contents
    count, rows = seen[counts.LABELLED_PADDING], seen[counts.ROWS]
    if loader.role != TRAINING:  # which most likely has the same collate function
        return
    if count >= max(4, rows / 10) and not loader.lines_with(re.compile("ignore_index")):
        is_sure = (
            seen[counts.MODEL_TAKES_LABELS] or loader.first.start.site.framework == "transformers"
        )
        yield LABELLED.found(bool(is_sure), count=count, rows=rows)
