"""Too few workers, where cores are idle or the workers mostly wait."""

import math

from loaderbench.diagnosis.evidence.waiting import Cause, Waiting
from loaderbench.system.text import counted

MOST_WAITING_WORKERS = 4  # for each core


def explain(waiting: Waiting) -> Cause | None:
    tally, workers = waiting.tally, waiting.tally.start.workers
    if not tally.fetch_s or tally.start.site.experiment:  # `check` measures other counts
        return None
    needed = math.ceil(1.25 * tally.fetch_s / tally.batches / max(tally.step_s or 0, 1e-4))
    most = min(waiting.cores, workers + round(waiting.idle_cores))
    if waiting.blocked_share > 0.5:
        most = waiting.cores * MOST_WAITING_WORKERS
    if waiting.loader.is_stream and workers:
        busy = max((len(each.workers) for each in tally.kept), default=0)
        most = min(most, tally.dataset.shards or most) if busy == workers else 0
    if (count := min(needed, max(1, most), tally.dataset.shards or needed)) <= workers:
        return None
    text = (
        f"{counted(workers, 'worker')} cannot keep up."
        if workers
        else "There are no workers, so the job stops while it loads."
    )
    cure = f"Set `{waiting.option_names[0]}={count}`, in place of {workers}."
    if waiting.loader.is_stream and workers < 2 and "get_worker_info" not in tally.names:
        cure = (
            "Several workers would each repeat this stream, so first take only this worker's share "
            "in __iter__, by `get_worker_info()`. A single worker is safe as it is."
        )
        count = 1
    gain = waiting.gain(1 - workers / count if workers else 1)
    if not workers:
        gain = min(gain, count * tally.elapsed_s / tally.fetch_s)
    return Cause(text, cure, gain, "check")
