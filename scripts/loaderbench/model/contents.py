"""The counts that workers take of what batches hold, and the faults that these show."""

from collections import Counter
from collections.abc import Iterator

from loaderbench.model import faults
from loaderbench.model.faults import Finding

# A count's key is one of these names, which may be followed by a colon and a detail.
BATCHES, NAN = "batches", "nan"
IMAGE_BATCHES, WRONG_SCALE = "image batches", "wrong scale"
MASK_BATCHES, BLENDED, MAYBE_BLENDED = "mask batches", "blended", "maybe blended"
TOKENS, PLACES = "tokens", "places"
ROWS, MASKED_ROWS, CAUSAL_ROWS = "rows", "masked rows", "causal rows"
END_IS_MASKED, END_IS_LABEL, END_IS_ABSENT = "end is masked", "end is label", "end is absent"

FEWEST_ROWS, MUCH_PADDING = 8, 0.3


def padding_share(counts: Counter[str]) -> float | None:
    return 1 - counts[TOKENS] / counts[PLACES] if counts[PLACES] else None


def contents_findings(counts: Counter[str]) -> Iterator[Finding]:
    for field, count in _details(counts, NAN):
        yield faults.NAN.found(field=field, count=count, batches=counts[BATCHES])
    for how, count in _details(counts, WRONG_SCALE):
        if count > counts[IMAGE_BATCHES] / 2:
            yield faults.WRONG_SCALE.found(how=how)
    for name in (BLENDED, MAYBE_BLENDED):
        for field, count in _details(counts, name):
            if count >= counts[f"{MASK_BATCHES}:{field}"] / 2:
                yield faults.MASKS_BLENDED.found(name == BLENDED, field=field)
    yield from _label_findings(counts)
    if (share := padding_share(counts) or 0) > MUCH_PADDING:
        yield faults.MUCH_PADDING.suspected(share=share)


def _label_findings(counts: Counter[str]) -> Iterator[Finding]:
    rows, masked, causal = counts[ROWS], counts[MASKED_ROWS], counts[CAUSAL_ROWS]
    # A masked language model leaves some short rows without a label by chance.
    is_causal = causal >= max(FEWEST_ROWS, 0.9 * (rows - masked))
    if masked >= max(2, rows * (0.02 if is_causal else 0.9)):
        yield faults.LABELS_MASKED.found(count=masked, rows=rows)
    if not is_causal:
        return
    for name in (END_IS_MASKED, END_IS_ABSENT):
        for token, count in _details(counts, name):
            if count >= causal / 2 and not counts[f"{END_IS_LABEL}:{token}"]:
                yield faults.END_TOKEN_UNLABELLED.found(name == END_IS_MASKED, token=token)
                return


def _details(counts: Counter[str], name: str) -> list[tuple[str, int]]:
    prefix = f"{name}:"
    return [(key.removeprefix(prefix), n) for key, n in counts.items() if key.startswith(prefix)]
