"""What the first batches of an epoch say of the whole of it."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from loaderbench.model.epoch_time import EpochTime
from loaderbench.model.settings import Settings

USUAL_PREFETCH = 2


class Prediction(NamedTuple):
    samples_per_s: float
    probe_s: float
    is_whole_epoch: bool = False


def predict(
    batches: Sequence[tuple[float, int]], samples: int, settings: Settings, window_s: float
) -> Prediction | None:
    """Predicts an epoch from the batches that outlast the prefetch queue by `window_s`, or gives
    None.

    A batch is its wait and its size. Workers finish theirs together, so the window holds whole
    rounds. The time up to its end counts as it was, and the rest of the epoch at the window's rate.
    """
    times = list(accumulate(wait_s for wait_s, _size in batches))
    counts = list(accumulate(size for _wait_s, size in batches))
    a_round = max(1, settings.workers)
    opens = a_round * settings.knobs.get("prefetch", USUAL_PREFETCH) - 1
    for closes in range(opens + a_round, len(times), a_round):
        if times[closes] - times[opens] >= window_s and counts[closes] < samples:
            epoch = EpochTime.through(
                (times[opens], counts[opens]), (times[closes], counts[closes])
            )
            return Prediction(epoch.samples_per_s(samples), times[closes])
    if counts and counts[-1] >= samples:
        return Prediction(counts[-1] / times[-1], times[-1], is_whole_epoch=True)
    return None
