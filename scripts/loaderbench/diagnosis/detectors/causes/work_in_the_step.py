"""Work on the data that the training thread does itself."""

from loaderbench.diagnosis.evidence.loaders import place_text
from loaderbench.diagnosis.evidence.waiting import Cause, Waiting


def explain(waiting: Waiting) -> Cause | None:
    tally = waiting.tally
    if not tally.in_step or tally.in_step_s < tally.lost_s / 4:
        return None
    ((place, _seconds),) = tally.in_step.most_common(1)
    share = min(waiting.share, tally.in_step_s / tally.elapsed_s)
    text = (
        f"The training thread spends {share:.0%} of its time on preparing data itself, most of it "
        f"at {place_text(place)}."
    )
    cure = "Move that into the dataset or the collate function, where workers do it ahead."
    if tally.start.site.is_loop:
        cure = "Make the batches ahead, as in an IterableDataset under a DataLoader with workers."
    elif tally.start.sampling.is_split_by_accelerate:
        cure = "Let each rank read for itself: `DataLoaderConfiguration(dispatch_batches=False)`."
    return Cause(text, cure, 1 / max(1e-3, 1 - share), is_root=tally.in_step_s > tally.lost_s / 2)
