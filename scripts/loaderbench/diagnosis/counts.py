"""The names under which workers count what batches hold. A colon and a detail may follow one."""

from collections import Counter

BATCHES, NAN = "batches", "nan"
IMAGE_BATCHES, WRONG_SCALE = "image batches", "wrong scale"
MASK_BATCHES, BLENDED, MAYBE_BLENDED = "mask batches", "blended", "maybe blended"
TOKENS, PLACES = "tokens", "places"
ROWS, MASKED_ROWS, CAUSAL_ROWS = "rows", "masked rows", "causal rows"
END_IS_MASKED, END_IS_LABEL, END_IS_ABSENT = "end is masked", "end is label", "end is absent"
MEASURED, CLASSIFIED, FLOAT_PIXEL_BYTES = "measured batches", "to classify", "bytes of float pixels"
# Of the batches whose calls were traced.
TRACED, DELIVERED_VALUES = "traced samples", "delivered values"
DECODES, DECODED_VALUES, DECODED_BYTES = "decodes", "decoded values", "decoded bytes"


def padding_share(counts: Counter[str]) -> float | None:
    return 1 - counts[TOKENS] / counts[PLACES] if counts[PLACES] else None


def details(counts: Counter[str], name: str) -> list[tuple[str, int]]:
    prefix = f"{name}:"
    return [(key.removeprefix(prefix), n) for key, n in counts.items() if key.startswith(prefix)]
