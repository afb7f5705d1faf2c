"""Workers that start anew for each of many short epochs."""

from loaderbench.diagnosis.evidence.waiting import Cause, Waiting


def explain(waiting: Waiting) -> Cause | None:
    tally, start, option = waiting.tally, waiting.tally.start, waiting.option_names[1]
    restarts_s = tally.start_s - tally.first_start_s
    if not start.workers or start.is_persistent or not option or restarts_s < tally.lost_s / 2:
        return None
    if start.site.experiment or not restarts_s:  # `check` measures persistent workers
        return None
    part = min(1, restarts_s / tally.lost_s)
    text = f"{part:.0%} of the waiting is at epochs' starts, for new workers."
    gain = 1 / max(1e-3, 1 - waiting.share * part)
    probes = [probe for epoch in tally.kept for probe in epoch.first_worker.probes]
    is_told = tally.changed or start.epoch_values or tally.dataset.epoch_hook
    if is_told or any(each.changed_in_place for each in probes):
        what = f"`{min(tally.changed)}`" if tally.changed else "the dataset"
        cure = (
            f"Make the epochs longer. Workers that last would miss how {what} changes between them."
        )
        return Cause(text, cure, gain, "")
    cure = f"Set `{option}=True`, unless the job later changes its dataset or its transform."
    return Cause(text, cure, gain, "check")
