"""The order of a user's own sampler, which Lightning shuffles away."""

from collections.abc import Iterator

from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

RESHUFFLED = Fault(
    "Lightning has wrapped {sampler} in a sampler for {ranks} ranks that shuffles, so its order is "
    "lost.",
    "Pass `use_distributed_sampler=False` to the Trainer, and let your sampler take "
    "`order[rank::world_size]`.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    start = loader.first.start
    if name := start.sampling.reshuffled:  # one that draws may want no order
        yield RESHUFFLED.found(start.sampling.has_fixed_order, sampler=name, ranks=start.ranks)
