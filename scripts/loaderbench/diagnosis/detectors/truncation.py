"""Examples that lose their end to truncation."""

from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

CUT = Fault(
    "{count:,} of {rows:,} rows ({share:.0%}) are cut at {length} tokens, and lose their end.",
    "Raise `max_length`, or leave out the examples that are longer.",
)
LEAST_SHARE, SURE_SHARE = 0.02, 0.1


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    seen = loader.contents
    cuts, rows = counts.details(seen, counts.CUT_ROWS), seen[counts.CAUSAL_ROWS]
    if cuts and seen[counts.ENDED_ROWS] >= 2:  # packed text has no shorter rows that end
        length, count = max(cuts, key=lambda each: int(each[0]))
        if (share := count / rows) >= LEAST_SHARE and count >= 2:
            yield CUT.found(share >= SURE_SHARE, count=count, rows=rows, share=share, length=length)
