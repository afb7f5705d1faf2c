"""Memory that keeps growing, and workers that copy a long list.

It may be a cache that is still filling. `check` needs a larger budget for under 3 MB a second.
"""

from collections.abc import Iterator

from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding
from loaderbench.system.limits import usable_memory

GROWS = Fault(
    "The memory of {who} keeps growing: by {megabytes:,.0f} MB in {samples:,} samples, without "
    "levelling off.",
    "Keep nothing from one sample to the next, or bound the cache that does.",
)
LIST_COPIED = Fault(
    "Each worker's memory rises, by {megabytes:,.0f} MB so far, as it copies the Python objects "
    "in `{name}` that it reads.",
    "Hold the records in NumPy arrays or an Arrow table, which workers share.",
)
LEAST_COPIED, LEAST_GROWTH, SURE_GROWTH = 100e6, 50e6, 2e9  # bytes


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    tally = loader.first
    workers, name, copied = (
        tally.start.workers,
        tally.dataset.long_list,
        tally.memory.copied_bytes(),
    )
    # The pages that the model writes count for a lone worker, which has the old ones to itself.
    if name and copied > LEAST_COPIED and workers > 1:
        yield LIST_COPIED.found(megabytes=copied / 1e6, name=name)
    elif growth := tally.memory.growing(LEAST_GROWTH):
        epoch = max(tally.dataset.length or 0, tally.samples / tally.epochs)
        # A cache of the samples would be full after an epoch in each worker, or two, and would fit.
        is_no_cache = growth.bytes > SURE_GROWTH or growth.samples > 2 * max(1, workers) * epoch
        is_no_cache |= growth.bytes * epoch > usable_memory() * growth.samples
        who = "a worker" if workers else "the main process"
        yield GROWS.found(
            is_no_cache, who=who, megabytes=growth.bytes / 1e6, samples=growth.samples
        )
