"""Far more is decoded than is delivered."""

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.events import DECODING, SHORTCUTS
from loaderbench.diagnosis.evidence.loaders import place_text
from loaderbench.diagnosis.evidence.waiting import Cause, Waiting

LEAST_RATIO, MANY_DECODES = 8, 4


def explain(waiting: Waiting) -> Cause | None:
    seen, tally = waiting.tally.contents, waiting.tally
    ratio = seen[counts.DECODED_VALUES] / max(1, seen[counts.DELIVERED_VALUES])
    decodes = seen[counts.DECODES] / max(1, seen[counts.TRACED])
    share = waiting.share_at(lambda place: place.work == DECODING)
    if ratio < LEAST_RATIO or not share or (share < 0.3 and decodes < MANY_DECODES):
        return None
    place = waiting.top(lambda place: place.work == DECODING)
    if place.call.startswith(SHORTCUTS):  # which decode only the part that is used
        return None
    text = f"{ratio:,.0f} times as much is decoded as is delivered, at {place_text(place)}"
    cure = "Read only the part that you use, or store the data at the size that you train on."
    is_root = ratio >= 4 * LEAST_RATIO
    if "ultralytics" in tally.dataset.libraries:  # whose mosaics use every image that they decode
        cure = "Store the images with a long side of `imgsz`."
    elif decodes >= MANY_DECODES:
        is_root = True
        text += f", with {decodes:.0f} decodes for each sample"
        share = max(share, waiting.share_at(lambda each: place.line and each.line == place.line))
        cure = "Decode only what the sample uses."
        if "datasets" in tally.dataset.libraries or "decode_example()" in tally.names:
            cure = "Reading rows decodes all their columns, so call `select_columns` first."
    elif place.is_pillows:
        cure = "Call `image.draft('RGB', size)` after Image.open, or store smaller images."
    elif "cv2" in place.call:
        cure = "Pass `cv2.IMREAD_REDUCED_COLOR_4`, or store smaller images."
    return Cause(f"{text}.", cure, waiting.gain(share * (1 - 1 / ratio)), is_root=is_root)
