"""Warns of batches that will not fit in /dev/shm, through which workers hand them over."""

import math
import shutil
from collections.abc import Iterator
from contextlib import suppress

from loaderbench.model.settings import Combination
from loaderbench.system.linux import SHARED_MEMORY
from loaderbench.workflow.plan.plan import Plan
from loaderbench.workloads.medium import medium_named
from loaderbench_runtime.processing import TransformSpec

BATCHES_AHEAD = 2  # of each worker, unless a knob says otherwise


def shared_memory_notices(plan: Plan) -> Iterator[str]:
    needs = ((_need(plan, row), row) for row in plan.readers)
    need, row = max(needs, key=lambda pair: pair[0], default=(0, None))
    with suppress(OSError):
        if row and need > (free := shutil.disk_usage(SHARED_MEMORY).free):
            yield (
                f"{SHARED_MEMORY} has {free / 1e6:,.0f} MB free, and batches of {row.batch_size} "
                f"from {row.workers} workers need up to {math.ceil(need / 1e6):,} MB. Loaders with "
                "worker processes may fail. Enlarge it (Docker's --shm-size), or lower batch_size."
            )


def _need(plan: Plan, row: Combination) -> int:
    """The bytes of a row's batches in flight, or 0 if their size is not known ahead."""
    medium = medium_named(plan.config.datasets[row.stored].medium)
    spec = plan.config.transforms.get(row.transform, TransformSpec(row.transform))
    batches = row.workers * (row.knobs.get("prefetch", BATCHES_AHEAD) + 1)  # one is in use
    samples = row.ranks // row.nodes * batches * row.batch_size
    return 0 if spec.function else samples * medium.sample_bytes(medium.processing.steps(spec))
