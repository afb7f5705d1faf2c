"""The answer of each contest: what to use, what it gains, what ties with it, what holds it back."""

from collections.abc import Sequence

from loaderbench.analysis import wording
from loaderbench.analysis.statistics import ratio
from loaderbench.analysis.summary import contests, rated
from loaderbench.model.columns import LoaderRow, RatedLoader
from loaderbench.model.tables import Answer

TIES_NAMED = 6
_REMEDIES = {
    "storage": "the storage. Use a faster one, or copy the data first",
    "decoding": "decoding. Add cores, or store smaller images",
    "accelerator": "the accelerator, as it should be",
    "loader overhead": "the loader's own overhead. Try recipes: [tuned], or the tuner",
}


def advice(summary: Sequence[LoaderRow]) -> list[Answer]:
    return [_answer(rows) for rows in contests(rated(summary, RatedLoader))]


def _answer(rows: Sequence[RatedLoader]) -> Answer:
    """`rows` are fastest first. One that hardly shuffles is the last resort."""
    sound = [row for row in rows if not row.weak_shuffle] or rows
    choice = sound[0]
    remarks = [_gain(choice, rows), _ties(choice, sound, rows), _bottleneck(choice)]
    remarks += [f"{choice.remarks}."] if choice.remarks else []
    if choice.weak_shuffle:
        remarks.append("It hardly shuffles, and nor does any other here.")
    elif choice is not rows[0]:
        remarks.append(f"{wording.entry_label(rows[0], rows)} was faster, but hardly shuffles.")
    return Answer(
        title=wording.contest_title(choice),
        loader=choice.loader,
        settings=wording.settings_label(choice),
        rate=f"{wording.number(choice.samples_per_s)} samples/s ({wording.interval(choice)})",
        remarks=list(filter(None, remarks)),
    )


def _gain(choice: RatedLoader, rows: Sequence[RatedLoader]) -> str:
    stock = next((r for r in rows if (r.loader, r.recipe) == ("pytorch", "stock")), None)
    if stock is None:
        return "Stock PyTorch has no rate here to compare with."
    if stock is choice:
        return "No other beat stock PyTorch."
    gain = wording.times(ratio(choice.rates, stock.rates))
    return f"That is {gain} the rate of stock PyTorch at its best settings here."


def _ties(choice: RatedLoader, sound: Sequence[RatedLoader], rows: Sequence[RatedLoader]) -> str:
    if len(sound) == 1:
        return ""
    if choice.repetitions == 1:
        return "With one repetition, its lead may be noise."
    tied = [wording.entry_label(r, rows) for r in sound[1:] if r.rank == choice.rank]
    more = [f"and {len(tied) - TIES_NAMED} more"] if len(tied) > TIES_NAMED else []
    return f"Tied with it: {'; '.join(tied[:TIES_NAMED] + more)}." if tied else "None ties with it."


def _bottleneck(choice: RatedLoader) -> str:
    if not (name := choice.bottleneck):
        return ""
    is_tuned = name == "loader overhead" and choice.recipe == "tuned"
    remedy = "the loader's own overhead. Try more workers" if is_tuned else _REMEDIES[name]
    return f"It reaches {choice.share_of_limit:.0%} of its limit. The bottleneck is {remedy}."
