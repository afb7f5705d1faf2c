"""What a resume leaves behind: an empty epoch, or a skip that is repeated."""

from collections.abc import Iterator

from loaderbench.diagnosis.evidence.epochs import Epoch
from loaderbench.diagnosis.evidence.loaders import TRAINING, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding
from loaderbench.system.text import counted

EMPTY = Fault(
    "{count} had no batch at all, as after a state that was saved at an epoch's end.",
    "Load the loader's state only if it was saved within an epoch.",
)
SKIPS_AGAIN = Fault(
    "{epochs} epochs each lack their first {what}, which a resume should skip only once.",
    "Skip in the first epoch alone: `active = skipped if epoch == first_epoch else loader`.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    tally, epochs = loader.first, loader.epochs()
    if loader.role != TRAINING or job.experiment:
        return
    ended = [each for each in tally.kept if each.has_ended]
    is_used_up = ended[1:] and not any(each.batches for each in ended[1:])  # another's finding
    if tally.empty_epochs and not is_used_up:
        yield EMPTY.found(count=counted(tally.empty_epochs, "epoch"))
    length = tally.dataset.length or 0
    short = [e for e in epochs if e.start.sampling.skipped and e.is_whole and _samples(e) < length]
    if len(short) > 1 and short[-1].start.number > short[-2].start.number:
        what = f"{length - _samples(short[-1]):,} of {length:,} samples"
        yield SKIPS_AGAIN.found(epochs=len(short), what=what)
    late = [
        e for e in epochs if e.has_trained and e.untrained > 2 * tally.steps.usual_batches() + 2
    ]
    if len(late) > 1 and late[-1].start.number > late[-2].start.number:
        yield SKIPS_AGAIN.found(epochs=len(late), what=f"{late[-1].untrained - 1:,} steps")


def _samples(epoch: Epoch) -> int:
    """Over all ranks."""
    return epoch.start.sampling.replicas * sum(each.samples for each in epoch.workers.values())
