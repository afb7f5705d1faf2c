"""The trial stage: one repetition of one combination, supervised, checked and recorded."""

import hashlib
import json
import os
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from loaderbench.datasets.store import StoredDataset
from loaderbench.loaders.contract import LoadSpec
from loaderbench.process.counters import between, foreign_cores
from loaderbench.process.host import describe_host
from loaderbench.process.sandbox import THREAD_VARIABLES, sandbox
from loaderbench.process.supervise import Limits, Outcome, install_failure, supervise
from loaderbench.records import Record, Status, now, read_record, write_record, write_text
from loaderbench.storage.access import open_storage
from loaderbench.trial.delivery import check_delivery
from loaderbench.trial.measure import KEPT_IMAGES, NOTES
from loaderbench.trial.pixels import check_pixels, images_to_keep


def run_trial(
    spec: Record,
    limits: Record,
    manifest: Path,
    env: Path,
    ingested: Path,
    staged: Path,
    log: Path,
    output: Path,
) -> None:
    content, environment = read_record(manifest), read_record(env)
    load = LoadSpec(
        **{name: spec[name] for name in ("recipe", "transform", "batch_size", "workers", "seed")},
        **{name: content[name] for name in ("samples", "task", "mixed_sizes")},
    )
    started = now()
    write_text(log, "")
    if obstacle := _obstacle(load, environment, read_record(ingested), log):
        result: Record = {"status": obstacle.status, "reason": obstacle.reason}
    else:
        result = _measure(spec, load, Limits(**limits), manifest.parent, environment, staged, log)
    write_record(
        output,
        {
            "spec": spec,
            **result,
            "started": started,
            "log": str(log),
            "samples": load.samples,
            "dataset_digest": content["digest"],
            "host": describe_host(),
            "versions": environment["versions"],
        },
    )


def _obstacle(load: LoadSpec, env: Record, ingestion: Record, log: Path) -> Outcome | None:
    if load.transform == "decode" and load.mixed_sizes:
        return Outcome(Status.UNSUPPORTED, "'decode' needs images of one size; use train or eval")
    if failure := install_failure(env, log):
        return failure
    if ingestion["status"] != Status.OK:
        if Path(ingestion["log"]).exists():
            write_text(log, Path(ingestion["log"]).read_text())
        reason = f"ingestion into '{ingestion['spec']['format']}': {ingestion['reason']}"
        return Outcome(Status(ingestion["status"]), reason)
    return None


def _measure(
    spec: Record,
    load: LoadSpec,
    limits: Limits,
    dataset: Path,
    env: Record,
    staged: Path,
    log: Path,
) -> Record:
    with open_storage(spec["storage"], staged) as access, sandbox(env, access.variables) as box:
        request = {
            **{name: spec[name] for name in ("loader", "plugin", "epochs")},
            "location": asdict(access.location),
            "load": asdict(load),
            "images_to_keep": images_to_keep(load.transform),
        }
        load_average = os.getloadavg()[0]
        outcome = supervise(
            "measure.py", request, box, log, limits, access.counters, access.secrets
        )
        result: Record = {"status": outcome.status, "reason": outcome.reason}
        conditions = {
            **access.conditions,
            "thread_variables": THREAD_VARIABLES,
            "load_average_before": load_average,
            "refused_hosts": sorted(box.proxy.refused_hosts),
        }
        if outcome.status == Status.OK:
            notes = json.loads((box.folder / NOTES).read_text())
            result |= _checked(notes, box.folder / KEPT_IMAGES, StoredDataset(dataset), load)
            result |= _timings(notes, outcome)
            conditions["foreign_cores"] = foreign_cores(
                between(outcome.marks[0], outcome.marks[-1])
            )
    return {**result, "conditions": conditions}


def _checked(notes: Record, kept_images: Path, dataset: StoredDataset, load: LoadSpec) -> Record:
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


def _timings(notes: Record, outcome: Outcome) -> Record:
    epochs = []
    for epoch, marks, peak in zip(
        notes["epochs"], pairwise(outcome.marks), outcome.peaks, strict=True
    ):
        spent = between(*marks)
        del spent["rss_bytes"]
        epochs.append(
            {
                "samples": len(epoch["ids"]),
                "elapsed_s": epoch["elapsed_s"],
                "peak_rss_bytes": peak,
                "counters": dict(sorted(spent.items())),
                "order_digest": hashlib.sha256(json.dumps(epoch["ids"]).encode()).hexdigest()[:16],
                "batch_sizes": epoch["batch_sizes"],
                "batch_waits_s": [round(wait, 6) for wait in epoch["batch_waits_s"]],
            }
        )
    return {"import_s": notes["import_s"], "setup_s": notes["setup_s"], "epochs": epochs}
