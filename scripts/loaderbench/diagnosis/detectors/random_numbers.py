"""Workers or epochs that draw the same random numbers.

For the workers of a stream, which may need one seed, it is only a reminder.
"""

import re
from collections.abc import Iterator

from loaderbench.diagnosis.events import TIMED
from loaderbench.diagnosis.evidence.draws import has_no_random_step, same_draws
from loaderbench.diagnosis.evidence.epochs import workers_miss_the_epoch
from loaderbench.diagnosis.evidence.likeness import keep_one_order
from loaderbench.diagnosis.evidence.loaders import TRAINING, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

_DRAW = (
    "Draw from torch, `random` or `np.random`, which DataLoader seeds anew for each worker and "
    "epoch, and do not seed them again. Seed a generator of your own in worker_init_fn, from "
    "`torch.initial_seed() % 2**32`."
)
_SEED_ALBUMENTATIONS = (
    "Pass `worker_init_fn=lambda _: get_worker_info().{}.set_random_seed(torch.initial_seed() % "
    "2**32)` to the DataLoader."
)
IN_WORKERS = Fault("Every worker draws the same random numbers from {generators}.", "{cure}")
IN_EPOCHS = Fault("Every epoch draws the same random numbers from {generators}.", "{cure}")


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    epochs = loader.epochs()
    if loader.role != TRAINING or not epochs or "equal seeds" in job.experiment:
        return
    if job.experiment == TIMED and not loader.is_stream and not epochs[0].start.sampling.is_random:
        return  # only a later experiment, with the same samples twice, shows if the draws matter
    first, *later = epochs
    pipeline = first.dataset.pipeline
    cure = _SEED_ALBUMENTATIONS.format(re.sub(r"\.(\d+)", r"[\1]", pipeline)) if pipeline else _DRAW
    if has_no_random_step(epochs):
        return
    if 1 in first.workers and (names := same_draws(first, first.workers[1])):
        # The workers of a stream may have to shuffle alike, before each takes its share.
        yield IN_WORKERS.found(not loader.is_stream, generators=names, cure=cure)
    if not later or workers_miss_the_epoch(epochs) or (loader.is_stream and keep_one_order(epochs)):
        return
    if all(replayed := [same_draws(first, each.first_worker) for each in later]):
        is_up_to_the_loop = job.experiment and first.dataset.epoch_hook
        yield IN_EPOCHS.found(not is_up_to_the_loop, generators=replayed[0], cure=cure)
