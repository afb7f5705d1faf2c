"""Checks an epoch of all ranks: each id once, with its own target, in the right form."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from loaderbench.model.store import Index
from loaderbench.model.trials import Delivery, EpochNotes
from loaderbench.workloads.medium import medium_named
from loaderbench_runtime.batches import parse_target
from loaderbench_runtime.spec import LoadSpec

_PHRASES = {
    "missing": "ids missing",
    "repeated": "ids repeated",
    "unknown": "ids not in the dataset",
    "unwanted": "ids of other classes",
    "wrong_target": "ids with a wrong target",
}
_WRONG_BOXES = "ids with wrong boxes, or boxes that do not follow the pixels"


def selected_ids(index: Index, spec: LoadSpec) -> list[int]:
    return [sample_id for sample_id, target in enumerate(index.target) if spec.selects(target)]


def check_delivery(
    ranks: Sequence[EpochNotes],
    index: Index,
    spec: LoadSpec,
    max_batches: int | None = None,
    own_targets: bool = False,
) -> Delivery:
    """Checks an epoch.

    With `own_targets`, the user's transform made the targets, so any will do.
    """
    steps, target_holds = spec.steps, medium_named(spec.medium).checks().target_holds

    def has_its_target(sample_id: int, target: Any) -> bool:
        stored = parse_target(index.target[sample_id], spec.task)
        return own_targets or target_holds(target, stored, index.extent_of(sample_id), steps)

    count, selected = len(index.target), set(selected_ids(index, spec))
    pairs = [pair for rank in ranks for pair in zip(rank.ids, rank.targets, strict=True)]
    known = [(each, target) for each, target in pairs if _is_id(each, count)]
    seen = Counter(each for each, _target in known)
    missing = sorted(selected - seen.keys())
    cut_off = any(len(rank.batch_sizes) == max_batches for rank in ranks)
    # Padding is the fewest repeats that give every rank the same number of samples.
    surplus = len(known) - len(seen)
    is_padding = not missing and surplus < len(ranks) and len({len(r.ids) for r in ranks}) == 1
    found = {
        "missing": [] if cut_off else missing,
        "repeated": [] if is_padding else sorted(each for each in seen if seen[each] > 1),
        "unknown": [each for each, _target in pairs if not _is_id(each, count)],
        "unwanted": sorted(seen.keys() - selected),
        "wrong_target": [each for each, target in known if not has_its_target(each, target)],
    }
    phrases = _PHRASES | ({"wrong_target": _WRONG_BOXES} if spec.task == "boxes" else {})
    faults = [
        f"{len(culprits):,} {phrases[kind]} ({_examples(culprits)})"
        for kind, culprits in found.items()
        if culprits
    ]
    if not found["unknown"]:
        faults += islice((fault for rank in ranks for fault in _form_faults(rank, index, spec)), 1)
    counts = {kind: len(culprits) for kind, culprits in found.items()}
    return Delivery(**counts, padded=surplus if is_padding else 0, faults=faults)


def _is_id(value: Any, count: int) -> bool:
    return type(value) is int and 0 <= value < count


def _examples(values: Sequence[Any]) -> str:
    return ", ".join(str(value)[:20] for value in values[:3]) + (", ..." if len(values) > 3 else "")


def _form_faults(epoch: EpochNotes, index: Index, spec: LoadSpec) -> Iterator[str]:
    sizes, checks = map(index.extent_of, epoch.ids), medium_named(spec.medium).checks()
    steps, ragged = spec.steps, spec.ragged
    # A worker that streams its own shards may end on a short batch.
    short = [size for size in epoch.batch_sizes if size < spec.batch_size]
    if len(short) > max(1, spec.workers):
        yield f"{len(short):,} batches are too small: of {short[0]} samples, not {spec.batch_size}"
    for size, (dtype, shape) in zip(epoch.batch_sizes, epoch.layouts, strict=True):
        if size > spec.batch_size:
            yield f"a batch of {size} samples, not {spec.batch_size}"
        is_list = bool(shape) and isinstance(shape[0], list)
        if is_list and not ragged:
            yield "samples in a list, not stacked in one tensor"
        for got, count in [(each, 1) for each in shape] if is_list else [(shape, size)]:
            if fault := checks.form_fault(dtype, got, list(islice(sizes, count)), steps):
                yield fault
