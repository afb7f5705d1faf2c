"""A stream that is split by rank, and then again by Accelerate."""

import re
from collections.abc import Iterator

from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

TWICE = Fault(
    "The stream takes only its rank's share ({sign}), and Accelerate shares that out again, so "
    "only 1 in {ranks} samples comes.",
    "Give Accelerate the whole stream, or do not pass this loader to `accelerator.prepare`.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    start = loader.first.start
    if not loader.is_stream or start.ranks < 2 or not start.sampling.is_split_by_accelerate:
        return
    if sign := loader.first.dataset.own_share:
        yield TWICE.found(sign=sign, ranks=start.ranks)
    elif "split_by_node()" in loader.first.names:
        yield TWICE.found(sign="by split_by_node", ranks=start.ranks)
    elif lines := loader.lines_with(re.compile(r"(process_index|get_rank\(\)) *::")):
        yield TWICE.found(sign=f"at {lines[0][0]}", ranks=start.ranks)
