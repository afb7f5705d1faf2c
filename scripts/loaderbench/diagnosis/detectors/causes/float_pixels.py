"""Pixels that are sent as floats, where bytes would do."""

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.events import COLLATION, TO_FLOATS
from loaderbench.diagnosis.evidence.waiting import Cause, Waiting
from loaderbench.system.text import size

LEAST_BATCH_BYTES = 4e6


def explain(waiting: Waiting) -> Cause | None:
    tally, seen = waiting.tally, waiting.tally.contents
    batch_bytes = seen[counts.FLOAT_PIXEL_BYTES] / max(1, seen[counts.MEASURED])
    share = waiting.share_at(lambda place: place.work in (TO_FLOATS, COLLATION))
    # Workers that are mostly idle while the job waits are held up by handing their batches over.
    if tally.fetch_s < 0.5 * tally.start.workers * tally.steady_wait_s:
        share = 0.75
    if batch_bytes < LEAST_BATCH_BYTES or share < 0.3:
        return None
    text = (
        f"A batch has {size(batch_bytes)} of floats where bytes would do, and making and sending "
        f"them is {share:.0%} of the loading."
    )
    cure = "Deliver uint8, as with `PILToTensor`, and scale and normalise on the accelerator."
    return Cause(text, cure, waiting.gain(share))
