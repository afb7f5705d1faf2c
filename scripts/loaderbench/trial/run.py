"""The trial stage: one repetition of one combination, supervised, checked and recorded."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from loaderbench.datasets.store import StoredDataset
from loaderbench.loaders.contract import LoadSpec
from loaderbench.process.counters import Counters, between, foreign_cores
from loaderbench.process.host import describe_host
from loaderbench.process.sandbox import THREAD_VARIABLES, sandbox
from loaderbench.process.supervise import Limits, Outcome, install_failure, supervise
from loaderbench.records import Record, Status, now, read_record, write_record, write_text
from loaderbench.storage.access import Access, open_folder, open_storage
from loaderbench.trial.copy_first import empty_folder, timed_copy
from loaderbench.trial.findings import checks_of, timings_of
from loaderbench.trial.measure import KEPT_IMAGES, NOTES
from loaderbench.trial.pixels import images_to_keep


class _Trial(NamedTuple):
    spec: Record
    load: LoadSpec
    limits: Limits
    dataset: Path
    env: Record
    log: Path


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
        trial = _Trial(spec, load, Limits(**limits), manifest.parent, environment, log)
        result = _on_storage(trial, staged, local_copy=output.with_suffix(".copy"))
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


def _on_storage(trial: _Trial, staged: Path, local_copy: Path) -> Record:
    with open_storage(trial.spec["storage"], staged, trial.spec["seed"]) as access:
        before = access.counters()
        if trial.spec["access"] == "direct":
            result = _measure(trial, access)
        else:
            with empty_folder(local_copy) as folder:
                copy = timed_copy(access, folder, trial.log, trial.limits)
                result = {key: copy[key] for key in ("status", "reason")}
                if copy["status"] == Status.OK:
                    result = {**_measure(trial, open_folder(folder)), "copy": copy}
        # Over the whole trial, so that one that failed has its faults counted too.
        return {**result, "storage_totals": between(before, access.counters())}


def _measure(trial: _Trial, access: Access) -> Record:
    request = {
        **{name: trial.spec[name] for name in ("loader", "plugin", "epochs")},
        "location": asdict(access.location),
        "load": asdict(trial.load),
        "images_to_keep": images_to_keep(trial.load.transform),
    }
    conditions = {
        **access.conditions,
        "thread_variables": THREAD_VARIABLES,
        "load_average_before": os.getloadavg()[0],
    }
    with sandbox(trial.env, access.variables) as box:
        settings_bytes = box.stored_bytes()

        def counters() -> Counters:
            return access.counters() | {"cache_bytes": box.stored_bytes() - settings_bytes}

        outcome = supervise(
            "measure.py", request, box, trial.log, trial.limits, counters, access.secrets
        )
        result: Record = {"status": outcome.status, "reason": outcome.reason}
        conditions["refused_hosts"] = sorted(box.proxy.refused_hosts)
        if outcome.status == Status.OK:
            notes = json.loads((box.folder / NOTES).read_text())
            dataset = StoredDataset(trial.dataset)
            result |= checks_of(notes, box.folder / KEPT_IMAGES, dataset, trial.load)
            result |= timings_of(notes, outcome)
            whole = between(outcome.marks[0], outcome.marks[-1])
            conditions["foreign_cores"] = foreign_cores(whole)
    return {**result, "conditions": conditions}
