"""Rows of tokens that begin with two start tokens."""

from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

TWO_STARTS = Fault(
    "{count:,} of {rows:,} rows begin with the token {token} twice.",
    "The text has its start token already, so tokenize it with `add_special_tokens=False`.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    rows = loader.contents[counts.STARTED_ROWS]
    for token, count in counts.details(loader.contents, counts.TWO_STARTS):
        if count >= max(4, rows / 4):
            yield TWO_STARTS.found(count=count, rows=rows, token=token)
