"""Joins the times that a trial's ranks noted with the counters that its nodes read."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from loaderbench.harness.process.counters import between, foreign_cores
from loaderbench.model.consumers import Steps
from loaderbench.model.protocol import GPU_BUSY, GPU_MEMORY, Counters, Outcome
from loaderbench.model.trials import Epoch, EpochNotes, Notes, RankEpoch, TrialRecord

_SUMMED_OVER_NODES = ("cpu_s", "disk_read_bytes", "read_bytes", GPU_BUSY)


def add_timings(record: TrialRecord, ranks: Sequence[Notes], nodes: Sequence[Outcome]) -> None:
    record.import_s = max(notes.import_s for notes in ranks)
    record.setup_s = max(notes.setup_s for notes in ranks)
    record.consumer_setup_s = ranks[0].consumer_setup_s
    alone = max(notes.consumer_alone_per_s or 0 for notes in ranks)
    record.consumer_alone_per_s = alone * len(ranks) or None
    record.devices = [notes.device for notes in ranks if notes.device]
    record.batches_on_gpu = any(notes.batches_on_gpu for notes in ranks)
    record.gpu_memory_bytes = max(node.marks[-1].get(GPU_MEMORY, 0) for node in nodes) or None
    whole = (between(node.marks[0], node.marks[-1]) for node in nodes)
    record.conditions.foreign_cores = max(map(foreign_cores, whole))
    for index, epoch in enumerate(zip(*(notes.epochs for notes in ranks), strict=True)):
        order = json.dumps([rank.ids for rank in epoch]).encode()
        record.epochs.append(
            Epoch(
                samples=sum(len(rank.ids) for rank in epoch) - record.checks.delivery[index].padded,
                elapsed_s=max(rank.elapsed_s for rank in epoch),
                order_digest=hashlib.sha256(order).hexdigest()[:16],
                ranks=list(map(_rank_epoch, epoch)),
                peak_rss_bytes=sum(node.peaks[index] for node in nodes),
                cache_bytes=sum(int(node.marks[index + 1]["cache_bytes"]) for node in nodes),
                counters=_spent(nodes, index),
            )
        )


def _rank_epoch(notes: EpochNotes) -> RankEpoch:
    steps = notes.steps and Steps(*map(_rounded, vars(notes.steps).values()))
    return RankEpoch(notes.batch_sizes, _rounded(notes.batch_waits_s), steps)


def _rounded(values: Sequence[float | None]) -> list[Any]:
    return [None if value is None else round(value, 6) for value in values]


def _spent(nodes: Sequence[Outcome], index: int) -> Counters:
    first, *others = (between(*node.marks[index : index + 2]) for node in nodes)
    spent = Counter(first)
    for other in others:
        spent.update({k: v for k, v in other.items() if k.startswith(_SUMMED_OVER_NODES)})
    del spent["rss_bytes"], spent["cache_bytes"], spent[GPU_MEMORY]  # levels, not counts
    return dict(sorted(spent.items()))
