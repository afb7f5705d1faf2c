"""Workers that wait for a core."""

from loaderbench.diagnosis.evidence.waiting import Cause, Waiting


def explain(waiting: Waiting) -> Cause | None:
    tally = waiting.tally
    if tally.queued_s < 0.35 * tally.fetch_s or tally.other_threads_s > 0.3 * tally.cpu_s:
        return None
    if not tally.start.workers or not tally.fetch_s:
        return None
    share = tally.queued_s / tally.fetch_s
    text = f"The cores are all busy: a worker waits for one in {share:.0%} of its time."
    return Cause(
        text, "More workers would not help. Give the job more cores.", waiting.gain(share), ""
    )
