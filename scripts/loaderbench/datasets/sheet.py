"""A dozen of the prepared samples with their targets, for a person to look at."""

import json

from loaderbench.model.datasets import Manifest
from loaderbench.model.media import workload_part
from loaderbench.model.store import StoredDataset
from loaderbench.model.understood import Shown

SAMPLES, MOST_BOXES, MOST_LETTERS = 12, 30, 300


def sheet_of(stored: StoredDataset, content: Manifest) -> list[Shown]:
    """They are taken from the store, so that they show what a loader will be given."""
    survey, index = workload_part(content.spec.medium, "survey"), stored.index
    sheet = []
    for number in sorted({n * len(stored) // SAMPLES for n in range(SAMPLES)}):
        target, width, height = index.target[number], index.width[number], index.height[number]
        text = content.classes[target] if isinstance(target, int) else target
        boxes = []
        if content.task == "boxes":
            boxes = [
                (x / width, y / height, w / width, h / height, content.classes[label])
                for x, y, w, h, label in json.loads(text)
            ]
            text = ", ".join(dict.fromkeys(box[4] for box in boxes)) or "no box"
        picture = survey.picture_of(encoded := stored.encoded(number), stored.decoding)
        text = survey.text_of(encoded) if hasattr(survey, "text_of") else text
        sheet.append(Shown(index.name[number], picture, text[:MOST_LETTERS], boxes[:MOST_BOXES]))
    return sheet
