"""A dozen of the prepared samples with their targets, for a person to look at."""

import json

from loaderbench.model.datasets import Manifest
from loaderbench.model.store import StoredDataset
from loaderbench.model.understood import Shown
from loaderbench.workloads.medium import medium_named

SAMPLES, MOST_BOXES, MOST_LETTERS = 12, 30, 300


def sheet_of(stored: StoredDataset, content: Manifest) -> list[Shown]:
    """Takes the samples from the store, so that they show what a loader will be given."""
    display, index = medium_named(content.spec.medium).display(), stored.index
    sheet = []
    for number in sorted({n * len(stored) // SAMPLES for n in range(SAMPLES)}):
        target = index.target[number]
        text = content.classes[target] if isinstance(target, int) else target
        boxes = []
        if content.task == "boxes":
            width, height = index.extent_of(number)
            boxes = [
                (x / width, y / height, w / width, h / height, content.classes[label])
                for x, y, w, h, label in json.loads(text)
            ]
            text = ", ".join(dict.fromkeys(box[4] for box in boxes)) or "no box"
        picture, own_text = display.shown(stored.encoded(number), stored.decoding)
        text = own_text or text
        sheet.append(Shown(index.name[number], picture, text[:MOST_LETTERS], boxes[:MOST_BOXES]))
    return sheet
