"""Turns the notes of a finished measurement into its record's checks and timings."""

import hashlib
import json
from itertools import pairwise
from pathlib import Path

import numpy as np

from loaderbench.datasets.store import StoredDataset
from loaderbench.loaders.contract import LoadSpec
from loaderbench.process.counters import between
from loaderbench.process.supervise import Outcome
from loaderbench.records import Record, Status
from loaderbench.trial.delivery import check_delivery
from loaderbench.trial.pixels import check_pixels


def checks_of(notes: Record, kept_images: Path, dataset: StoredDataset, load: LoadSpec) -> Record:
    deliveries = [check_delivery(epoch, dataset.index, load) for epoch in notes["epochs"]]
    checks: Record = {"delivery": deliveries}
    reason = next(
        (
            f"epoch {number}: {'; '.join(delivery['faults'])}"
            for number, delivery in enumerate(deliveries, 1)
            if delivery["faults"]
        ),
        "",
    )
    if not reason:  # pixels can be compared only under right ids and shapes
        with np.load(kept_images) as kept:
            pairs = zip(notes["kept_ids"], kept.values(), strict=True)
            images = [(each, dataset.image(each), pixels) for each, pixels in pairs]
        checks["pixels"] = check_pixels(images, load.transform)
        reason = "; ".join(checks["pixels"]["faults"])
    return {"status": Status.INVALID if reason else Status.OK, "reason": reason, "checks": checks}


def timings_of(notes: Record, outcome: Outcome) -> Record:
    epochs = []
    for epoch, marks, peak in zip(
        notes["epochs"], pairwise(outcome.marks), outcome.peaks, strict=True
    ):
        spent = between(*marks)
        del spent["rss_bytes"], spent["cache_bytes"]  # levels, not counts
        epochs.append(
            {
                "samples": len(epoch["ids"]),
                "elapsed_s": epoch["elapsed_s"],
                "peak_rss_bytes": peak,
                "cache_bytes": marks[1]["cache_bytes"],
                "counters": dict(sorted(spent.items())),
                "order_digest": hashlib.sha256(json.dumps(epoch["ids"]).encode()).hexdigest()[:16],
                "batch_sizes": epoch["batch_sizes"],
                "batch_waits_s": [round(wait, 6) for wait in epoch["batch_waits_s"]],
            }
        )
    return {"import_s": notes["import_s"], "setup_s": notes["setup_s"], "epochs": epochs}
