"""Judges what a finished trial's ranks delivered."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from loaderbench.harness.trial.shuffle import shuffle_quality
from loaderbench.harness.trial.timings import add_timings
from loaderbench.model.plain import from_plain
from loaderbench.model.protocol import Outcome
from loaderbench.model.records import Ending, Status
from loaderbench.model.store import Index, StoredDataset
from loaderbench.model.trials import Checks, EpochNotes, Notes, Shuffle, TrialRecord
from loaderbench.sources.in_place.index import open_dataset
from loaderbench.workloads.contract import Kept
from loaderbench.workloads.delivery import check_delivery, selected_ids
from loaderbench.workloads.fingerprints import reuse_fault
from loaderbench.workloads.lengths import padding_share
from loaderbench.workloads.medium import medium_named
from loaderbench.workloads.tasks import EpochsTask
from loaderbench_runtime.batches import parse_target
from loaderbench_runtime.errors import OWN_TARGETS
from loaderbench_runtime.spec import LoadSpec


def judge(record: TrialRecord, task: EpochsTask, nodes: Sequence[Outcome]) -> None:
    load, checks, dataset = task.load, record.checks, open_dataset(task.dataset)
    if not all(task.notes_file(rank).exists() for rank in range(load.ranks)):
        return record.end_as(Ending(Status.FAILED, "a rank exited before it finished"))
    ranks = read_notes(task)
    epochs = list(zip(*(notes.epochs for notes in ranks), strict=True))
    cut_off = task.schedule.max_batches
    own_targets = OWN_TARGETS in ranks[0].remarks
    checks.delivery = [check_delivery(e, dataset.index, load, cut_off, own_targets) for e in epochs]
    faults = [
        f"epoch {number}: {'; '.join(delivery.faults)}"
        for number, delivery in enumerate(checks.delivery, 1)
        if delivery.faults
    ]
    if not faults:  # content and order can be judged only under right ids and shapes
        faults = _content_faults(checks, task, ranks, dataset)
        record.shuffle = _shuffle(epochs, dataset.index, load)
        _add_units(record, epochs[-1], dataset.index, load)
        record.padding_share = padding_share(epochs[-1], dataset.index, load)
    record.remarks = ranks[0].remarks
    add_timings(record, ranks, nodes)
    return record.end_as(Ending(Status.INVALID, faults[0]) if faults else Ending())


def _add_units(
    record: TrialRecord, epoch: Sequence[EpochNotes], index: Index, load: LoadSpec
) -> None:
    if unit := medium_named(load.medium).unit:
        units_of, steps = medium_named(load.medium).units_of, load.steps
        units = [units_of(index.extent_of(each), steps) for rank in epoch for each in rank.ids]
        record.unit, record.units_per_sample = unit, float(np.mean(units))


def _content_faults(
    checks: Checks, task: EpochsTask, ranks: Sequence[Notes], dataset: StoredDataset
) -> list[str]:
    load = task.load
    if load.runs_function:
        maker = "your transform" if load.runs_own_function else "torchvision"
        checks.passed = (
            f"ids; the {medium_named(load.medium).content} are {maker}'s, and have no reference"
        )
        return []
    kept = []
    for number, target, got in kept_samples(task, ranks):
        stored = parse_target(dataset.index.target[number], load.task)
        kept.append(Kept(number, dataset.encoded(number), got, stored, target, dataset.decoding))
    checks.pixels = medium_named(load.medium).checks().check_content(kept, load.steps)
    checks.passed = f"ids, {medium_named(load.medium).content}, fingerprints"
    return [*_fingerprint_faults(task, ranks, dataset), *checks.pixels.faults]


def _fingerprint_faults(
    task: EpochsTask, ranks: Sequence[Notes], dataset: StoredDataset
) -> list[str]:
    load, parts = task.load, []
    for rank, notes in enumerate(ranks):
        ends = np.cumsum([len(epoch.ids) for epoch in notes.epochs])
        parts.append(np.split(np.load(task.notes_file(rank).with_suffix(".npy")), ends[:-1]))
    fingerprints = [np.concatenate(epoch) for epoch in zip(*parts, strict=True)]
    ids = [
        [each for notes in ranks for each in notes.epochs[n].ids] for n in range(len(fingerprints))
    ]
    is_random = load.steps != replace(load, train=False).steps
    fault = reuse_fault(list(zip(ids, fingerprints, strict=True))) if is_random else None
    judged = medium_named(load.medium).checks().fingerprint_fault
    fault = fault or judged(list(chain(*ids)), np.concatenate(fingerprints), dataset, load.steps)
    return [fault] if fault else []


def read_notes(task: EpochsTask) -> list[Notes]:
    texts = (task.notes_file(rank).read_text() for rank in range(task.load.ranks))
    return [from_plain(Notes, json.loads(text)) for text in texts]


def kept_samples(task: EpochsTask, ranks: Sequence[Notes]) -> Iterator[tuple[int, Any, Any]]:
    for rank, notes in enumerate(ranks):
        with np.load(task.notes_file(rank).with_suffix(".npz")) as kept:
            yield from zip(notes.kept_ids, notes.kept_targets, kept.values(), strict=True)


def _shuffle(epochs: Sequence[Sequence[EpochNotes]], index: Index, load: LoadSpec) -> Shuffle:
    def batches(rank: EpochNotes) -> list[list[int]]:
        ids = iter(rank.ids)
        return [list(islice(ids, size)) for size in rank.batch_sizes]

    selected = selected_ids(index, load)
    labels = [int(index.target[n]) for n in selected] if load.task == "labels" else None
    delivered = [[batch for rank in epoch for batch in batches(rank)] for epoch in epochs]
    return shuffle_quality(delivered, selected, labels)
