"""Turns the notes of a finished measurement into its record's checks and timings."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from loaderbench.datasets.store import StoredDataset
from loaderbench.loaders.contract import LoadSpec
from loaderbench.process.counters import between, foreign_cores
from loaderbench.process.gpus import BUSY
from loaderbench.records import Record, Status
from loaderbench.trial.delivery import check_delivery, selected_ids
from loaderbench.trial.measure import notes_file
from loaderbench.trial.pixels import check_pixels
from loaderbench.trial.shuffle import shuffle_quality

_SUMMED_OVER_NODES = ("cpu_s", "disk_read_bytes", BUSY)


def findings(
    shared: Path,
    nodes: Sequence[Record],
    dataset: StoredDataset,
    load: LoadSpec,
    max_batches: int | None,
) -> Record:
    files = [notes_file(shared, rank) for rank in range(load.ranks)]
    if not all(path.exists() for path in files):
        return {"status": Status.FAILED, "reason": "a rank exited before it finished"}
    ranks = [json.loads(path.read_text()) for path in files]
    epochs = list(zip(*(notes["epochs"] for notes in ranks), strict=True))
    deliveries = [check_delivery(epoch, dataset.index, load, max_batches) for epoch in epochs]
    result: Record = {"checks": {"delivery": deliveries}}
    faults = [
        f"epoch {number}: {'; '.join(delivery['faults'])}"
        for number, delivery in enumerate(deliveries, 1)
        if delivery["faults"]
    ]
    if not faults:  # pixels and order can be judged only under right ids and shapes
        kept = [(each, dataset.image(each), pixels) for each, pixels in _kept_images(ranks, files)]
        result["checks"]["pixels"] = check_pixels(kept, load.transform)
        faults = result["checks"]["pixels"]["faults"]
        result["shuffle"] = _shuffle(epochs, dataset, load)
    return {
        "status": Status.INVALID if faults else Status.OK,
        "reason": "".join(faults[:1]),
        **result,
        "import_s": max(notes["import_s"] for notes in ranks),
        "setup_s": max(notes["setup_s"] for notes in ranks),
        "consumer_setup_s": ranks[0]["consumer_setup_s"],
        "consumer_alone_per_s": max(notes["consumer_alone_per_s"] or 0 for notes in ranks)
        * len(ranks)
        or None,
        "devices": [notes["device"] for notes in ranks if notes["device"]],
        "epochs": [
            _epoch(epoch, delivery) | _resources(nodes, index)
            for index, (epoch, delivery) in enumerate(zip(epochs, deliveries, strict=True))
        ],
    }


def busiest_foreign_cores(nodes: Sequence[Record]) -> float:
    return max(foreign_cores(between(node["marks"][0], node["marks"][-1])) for node in nodes)


def _kept_images(ranks: Sequence[Record], files: Sequence[Path]) -> Iterator[tuple[int, Any]]:
    for notes, path in zip(ranks, files, strict=True):
        with np.load(path.with_suffix(".npz")) as kept:
            yield from zip(notes["kept_ids"], kept.values(), strict=True)


def _shuffle(epochs: Sequence[Sequence[Record]], dataset: StoredDataset, load: LoadSpec) -> Record:
    def batches(rank: Record) -> list[list[int]]:
        ids = iter(rank["ids"])
        return [list(islice(ids, size)) for size in rank["batch_sizes"]]

    selected = selected_ids(dataset.index, load)
    labels = [int(dataset.index.target[n]) for n in selected] if load.task == "labels" else None
    delivered = [[batch for rank in epoch for batch in batches(rank)] for epoch in epochs]
    return shuffle_quality(delivered, selected, labels)


def _epoch(ranks: Sequence[Record], delivery: Record) -> Record:
    order = json.dumps([rank["ids"] for rank in ranks]).encode()
    return {
        "samples": sum(len(rank["ids"]) for rank in ranks) - delivery["padded"],
        "elapsed_s": max(rank["elapsed_s"] for rank in ranks),
        "order_digest": hashlib.sha256(order).hexdigest()[:16],
        "ranks": [
            {
                "batch_sizes": rank["batch_sizes"],
                "batch_waits_s": _rounded(rank["batch_waits_s"]),
                "steps": rank["steps"] and {k: _rounded(v) for k, v in rank["steps"].items()},
            }
            for rank in ranks
        ],
    }


def _rounded(values: Sequence[float | None]) -> list[float | None]:
    return [None if value is None else round(value, 6) for value in values]


def _resources(nodes: Sequence[Record], index: int) -> Record:
    first, *others = (between(*node["marks"][index : index + 2]) for node in nodes)
    spent = Counter(first)
    for other in others:
        spent.update({k: v for k, v in other.items() if k.startswith(_SUMMED_OVER_NODES)})
    del spent["rss_bytes"], spent["cache_bytes"]  # levels, not counts
    return {
        "peak_rss_bytes": sum(node["peaks"][index] for node in nodes),
        "cache_bytes": sum(node["marks"][index + 1]["cache_bytes"] for node in nodes),
        "counters": dict(sorted(spent.items())),
    }
