"""Workers whose libraries each start threads for all the cores."""

from loaderbench.diagnosis.evidence.waiting import Cause, Waiting


def explain(waiting: Waiting) -> Cause | None:
    tally = waiting.tally
    if tally.other_threads_s <= 0.3 * tally.cpu_s or tally.queued_s < 0.2 * tally.fetch_s:
        return None
    share = tally.queued_s / tally.fetch_s
    text = (
        f"Threads outnumber the cores: the workers' libraries run threads of their own, and a "
        f"worker waits for a core in {share:.0%} of its time."
    )
    cure = "Start the job with `OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1`"
    if "cv2" in tally.names:
        cure += ", and call `cv2.setNumThreads(0)`"
    return Cause(text, f"{cure}.", waiting.ceiling, is_root=True)  # they also spin as they wait
