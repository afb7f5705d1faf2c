"""Checks one epoch against the dataset: each id once, with its own target, in the right form."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from loaderbench.datasets.store import Index
from loaderbench.loaders.contract import CROP_SIZE, LoadSpec, parse_target
from loaderbench.records import Record


def check_delivery(epoch: Record, index: Index, spec: LoadSpec) -> Record:
    """Counts per kind of fault, and `faults`: a phrase for each kind that occurred."""
    ids, count = epoch["ids"], len(index.target)
    unknown = [each for each in ids if not _is_id(each, count)]
    seen = Counter(each for each in ids if _is_id(each, count))
    found = {
        "missing": [each for each in range(count) if each not in seen],
        "repeated": sorted(each for each, times in seen.items() if times > 1),
        "unknown": unknown,
        "wrong_target": [
            each
            for each, target in zip(ids, epoch["targets"], strict=True)
            if _is_id(each, count) and target != parse_target(index.target[each], spec.task)
        ],
    }
    phrases = {
        "missing": "ids missing",
        "repeated": "ids repeated",
        "unknown": "ids not in the dataset",
        "wrong_target": "ids with a wrong target",
    }
    faults = [
        f"{len(culprits):,} {phrases[kind]} ({_examples(culprits)})"
        for kind, culprits in found.items()
        if culprits
    ]
    if not unknown:
        faults += islice(_form_faults(epoch, index, spec), 1)
    return {**{kind: len(culprits) for kind, culprits in found.items()}, "faults": faults}


def _is_id(value: Any, count: int) -> bool:
    return type(value) is int and 0 <= value < count


def _examples(values: Sequence[Any]) -> str:
    return ", ".join(str(value)[:20] for value in values[:3]) + (", ..." if len(values) > 3 else "")


def _form_faults(epoch: Record, index: Index, spec: LoadSpec) -> Iterator[str]:
    ids = iter(epoch["ids"])
    for size, (dtype, shape) in zip(epoch["batch_sizes"], epoch["layouts"], strict=True):
        if size > spec.batch_size:
            yield f"a batch of {size} samples, not {spec.batch_size}"
        if dtype != "torch.uint8":
            yield f"images of type {dtype}, not torch.uint8"
        is_list = bool(shape) and isinstance(shape[0], list)
        if is_list and not spec.ragged:
            yield "images in a list, not stacked in one tensor"
        for got, sample_id in zip(shape if is_list else [shape] * size, ids, strict=False):
            native = [3, index.height[sample_id], index.width[sample_id]]
            wanted = [3, CROP_SIZE, CROP_SIZE] if spec.transform in ("train", "eval") else native
            if got != wanted:
                yield f"an image of shape {tuple(got)}, not {tuple(wanted)}"
