"""How well a loader would shuffle the full size, which its buffer no longer holds.

It goes by the declared buffer and the size that the shards would have. An undeclared buffer that
holds the whole sample cannot be seen.
"""

import math

from loaderbench.model.datasets import Manifest
from loaderbench.model.declarations import LoaderDeclaration
from loaderbench.model.trials import TrialRecord
from loaderbench.model.writes import shard_count
from loaderbench_runtime.spec import SHUFFLE_BUFFER, bounded_buffer

WEAK = 0.5  # halfway, on the measures' log scale, from a uniform shuffle to none
NOISE = 0.1  # a uniform shuffle of FEWEST_SAMPLES stays well under this dependence
FEWEST_SAMPLES = 200


def projected_dependence(
    record: TrialRecord, manifest: Manifest, loader: LoaderDeclaration, full: int
) -> float | None:
    measured, samples = record.shuffle.order_dependence, record.samples
    if measured is None or full <= samples:
        return measured
    if buffer := loader.buffer_of(record.spec.case | {"in_place": manifest.spec.in_place}):
        if buffer == SHUFFLE_BUFFER:  # ours, which is bounded in bytes too
            buffer = bounded_buffer(buffer, manifest.bytes / manifest.samples)
        shard = full / shard_count(full, full * manifest.bytes / manifest.samples)
        return _through_a_buffer(buffer, shard, full)
    if samples >= FEWEST_SAMPLES and measured > NOISE:  # its reach is taken not to grow
        return 1 - (1 - measured) * _log_distance(samples) / _log_distance(full)
    return measured


def shuffles_weakly(dependence: float | None, epoch_change: float | None) -> bool:
    return (dependence or 0) > WEAK or (epoch_change is not None and epoch_change < WEAK)


def _through_a_buffer(buffer: int, shard: float, full: int) -> float:
    """The order dependence after a shuffle buffer.

    Shards come in a random order, so successive samples are near only if they share a shard.
    """
    share_a_shard = 1 + buffer / shard * math.expm1(-shard / buffer)
    near = _log_distance(shard) if shard < 2.5 * buffer else math.log(buffer) - 0.58
    return share_a_shard * (1 - near / _log_distance(full))


def _log_distance(count: float) -> float:
    """The mean, between two places drawn from so many."""
    return max(0.1, math.log(count) - 1.5)
