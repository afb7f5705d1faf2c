"""Storage that is slow to open files, while the cores stand idle."""

from loaderbench.diagnosis.events import DECODING, OPENING, Place
from loaderbench.diagnosis.evidence.loaders import place_text
from loaderbench.diagnosis.evidence.waiting import Cause, Waiting
from loaderbench.system.text import number


def explain(waiting: Waiting) -> Cause | None:
    def opens(place: Place) -> bool:
        return place.work in (OPENING, DECODING)  # a native decoder opens its file itself

    share, tally = min(waiting.blocked_share, waiting.share_at(opens)), waiting.tally
    if share < 0.4:
        return None
    text = (
        f"Opening and reading files is slow: {share:.0%} of the loading, or "
        f"{number(1000 * share * tally.fetch_s / tally.samples)} ms a sample, is spent waiting for "
        f"the storage at {place_text(waiting.top(opens))}."
    )
    if (waiting.has_tried_faster and not tally.start.site.experiment) or waiting.loader.is_stream:
        cure = "Copy the data to a local disk, or convert it into shards of many samples each."
        return Cause(text, cure, waiting.gain(share), "", is_root=True)
    cure = "Read many files at once, as `loader = faster(loader)` does for each batch."
    return Cause(text, cure, waiting.gain(share), "watch --faster", is_root=True)
