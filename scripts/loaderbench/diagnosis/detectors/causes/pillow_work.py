"""Work on Pillow's images, which `faster` speeds up."""

from loaderbench.diagnosis.events import OPENING
from loaderbench.diagnosis.evidence.waiting import Cause, Waiting

MOST_SPARED = 0.5


def explain(waiting: Waiting) -> Cause | None:
    share = waiting.share_at(lambda place: place.is_pillows and place.work != OPENING)
    if waiting.has_tried_faster or share < 0.35 or not waiting.tally.fetch_s:
        return None
    text = f"{share:.0%} of the loading is Pillow's decoding and torchvision's steps."
    cure = "Wrap the loader: `loader = faster(loader)`."
    return Cause(text, cure, waiting.gain(MOST_SPARED * share), "watch --faster")
