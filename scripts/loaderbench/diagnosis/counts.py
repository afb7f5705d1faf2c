"""The names under which workers count what batches hold. A colon and a detail may follow one."""

import re
from collections import Counter

BATCHES, NAN = "batches", "nan"
IMAGE_BATCHES, WRONG_SCALE = "image batches", "wrong scale"
MASK_BATCHES, BLENDED, MAYBE_BLENDED = "mask batches", "blended", "maybe blended"
TOKENS, PLACES = "tokens", "places"
ROWS, MASKED_ROWS, CAUSAL_ROWS = "rows", "masked rows", "causal rows"
END_IS_MASKED, END_IS_LABEL, END_IS_ABSENT = "end is masked", "end is label", "end is absent"
MEASURED, CLASSIFIED, FLOAT_PIXEL_BYTES = "measured batches", "to classify", "bytes of float pixels"
STARTED_ROWS, TWO_STARTS, SHIFTED_ROWS = "started rows", "two starts", "shifted rows"
LABELLED_PADDING, ENDED_ROWS, CUT_ROWS = "rows with labelled padding", "ended rows", "cut rows"
MODEL_TAKES_LABELS, MODEL_SHIFTS = "model takes labels", "model shifts"
IMAGES, RED, BLUE, RED_BLUE_SQUARES, SCALE = (
    "images",
    "red",
    "blue",
    "red less blue, squared",
    "scale",
)
MASKS, EMPTY_MASKS, FITTING_MASKS, MISPLACED_MASKS = "masks", "empty", "fitting", "misplaced"
BOXES, NAMED_BOXES, INVERTED, OUTSIDE = "boxes", "named boxes", "inverted", "outside"
CLIPS, STILL_CLIPS = "clips", "still clips"
AUDIO_PLACES, AUDIO_PADDING, HAS_LENGTHS = "audio places", "audio padding", "has lengths"
# Of the batches whose calls were traced.
TRACED, DELIVERED_VALUES = "traced samples", "delivered values"
SAMPLE_RATE, ATTEMPTS = "sample rate", "attempts"
DECODES, DECODED_VALUES, DECODED_BYTES = "decodes", "decoded values", "decoded bytes"

SHIFTING = re.compile(r"labels'?\"?\]?\[(\.\.\.|:), *1:")  # as source code does it


def padding_share(counts: Counter[str]) -> float | None:
    return 1 - counts[TOKENS] / counts[PLACES] if counts[PLACES] else None


def details(counts: Counter[str], name: str) -> list[tuple[str, int]]:
    prefix = f"{name}:"
    return [
        (key.removeprefix(prefix), n) for key, n in counts.items() if n and key.startswith(prefix)
    ]
