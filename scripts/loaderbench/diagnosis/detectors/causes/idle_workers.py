"""Workers that get no shard of a stream."""

from loaderbench.diagnosis.evidence.waiting import Cause, Waiting


def explain(waiting: Waiting) -> Cause | None:
    workers, epochs = waiting.tally.start.workers, waiting.loader.epochs(waiting.tally)
    epochs = [each for each in epochs if each.batches >= 2 * workers]
    if not waiting.loader.is_stream or not epochs:
        return None
    if (busy := max(len(each.workers) for each in epochs)) >= workers:
        return None
    text = (
        f"Only {busy} of the {workers} workers got a shard of the stream, so more would not help."
    )
    cure = f"Split the data into at least {workers} shards for each rank"
    if "datasets" in waiting.tally.dataset.libraries:
        cure += f", as with `to_iterable_dataset(num_shards={4 * workers})` or more data files"
    return Cause(text, f"{cure}.", waiting.gain(1 - busy / workers), is_root=True)
