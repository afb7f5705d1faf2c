"""What the first batches of an epoch say of the whole of it."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from loaderbench.records import Record

USUAL_PREFETCH = 2
WINDOW_S = 1.0


class Prediction(NamedTuple):
    samples_per_s: float
    probe_s: float
    is_whole_epoch: bool = False


def predict(
    waits_s: Sequence[float], sizes: Sequence[int], samples: int, load: Record, window_s: float
) -> Prediction | None:
    """From the fewest batches that outlast the prefetch queue by `window_s`. None if too few came.

    Workers finish their batches together, so the window holds whole rounds of them. The time up to
    its end counts as it was, and the rest of the epoch at the window's rate.
    """
    times, counts = list(accumulate(waits_s)), list(accumulate(sizes))
    a_round = max(1, load["workers"])
    opens = a_round * load["knobs"].get("prefetch", USUAL_PREFETCH) - 1
    for closes in range(opens + a_round, len(times), a_round):
        if (window := times[closes] - times[opens]) >= window_s and counts[closes] < samples:
            rest_s = (samples - counts[closes]) * window / (counts[closes] - counts[opens])
            return Prediction(samples / (times[closes] + rest_s), times[closes])
    if counts and counts[-1] >= samples:
        return Prediction(counts[-1] / times[-1], times[-1], is_whole_epoch=True)
    return None


def probe_figures(record: Record, compiles: bool) -> Record:
    """A trial's beginning as the tuner would judge it, beside the time of the whole trial."""
    epoch = record["epochs"][1 if compiles and len(record["epochs"]) > 1 else 0]
    first, *others = epoch["ranks"]
    found = predict(
        first["batch_waits_s"], first["batch_sizes"], epoch["samples"], record["spec"], WINDOW_S
    )
    # With a consumer, waits are not all of the time.
    short = found and not (found.is_whole_epoch or others or record["devices"])
    return {
        "probe_samples_per_s": found.samples_per_s if found and short else None,
        "probe_s": found.probe_s if found and short else None,
        "total_s": sum(each["elapsed_s"] for each in record["epochs"]),
    }
