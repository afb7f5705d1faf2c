"""Ranks that draw the same augmentations."""

from collections.abc import Iterator

from loaderbench.diagnosis.events import RANKS
from loaderbench.diagnosis.evidence.draws import has_no_random_step, same_draws
from loaderbench.diagnosis.evidence.loaders import TRAINING, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

SAME_DRAWS = Fault(
    "All {ranks} ranks draw the same random numbers from {generators}, so the samples at one place "
    "of their batches are augmented alike.",
    "Add the rank to the seed once the model is built: `torch.manual_seed(seed + rank)`. In "
    "Lightning, call `seed_everything(seed, workers=True)`; in Accelerate, "
    "`set_seed(seed, device_specific=True)`.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    start, by_rank = loader.first.start, [loader.epochs(each) for each in loader.ranks]
    if loader.role != TRAINING or not by_rank[1:] or not all(by_rank) or start.may_share_batches:
        return
    # A stream's ranks may have to shuffle alike. In that experiment, the seeds may be ours.
    if loader.is_stream or job.experiment == RANKS or has_no_random_step(by_rank[0]):
        return
    if all(names := [same_draws(by_rank[0][0], each[0].first_worker) for each in by_rank[1:]]):
        yield SAME_DRAWS.found(ranks=len(by_rank), generators=names[0])
