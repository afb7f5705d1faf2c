"""The trial stage: one repetition of one combination, supervised, checked and recorded."""

import math
import os
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from loaderbench.datasets.store import StoredDataset
from loaderbench.loaders.contract import LoadSpec
from loaderbench.process.counters import between
from loaderbench.process.host import describe_host
from loaderbench.process.sandbox import THREAD_VARIABLES
from loaderbench.process.supervise import Limits
from loaderbench.records import Record, Status, now, read_record, write_record, write_text
from loaderbench.storage.access import Access, open_folder, open_storage
from loaderbench.trial.cluster import other_nodes
from loaderbench.trial.copy_first import empty_folder, timed_copy
from loaderbench.trial.epochs import Schedule
from loaderbench.trial.findings import busiest_foreign_cores, findings
from loaderbench.trial.node import run_node
from loaderbench.trial.obstacles import obstacle
from loaderbench.trial.pixels import images_to_keep

_LOAD_KEYS = ("recipe", "transform", "batch_size", "workers", "seed", "ranks", "knobs")


class _Trial(NamedTuple):
    spec: Record
    load: LoadSpec
    schedule: Schedule
    limits: Record
    manifest: Path
    env: Record
    log: Path
    output: Path


def run_trial(
    spec: Record,
    limits: Record,
    manifest: Path,
    selection: Path,
    env: Path,
    ingested: Path,
    staged: Path,
    log: Path,
    output: Path,
) -> None:
    """`selection` is the record of a class filter, or else the manifest again."""
    content, selected, environment = map(read_record, (manifest, selection, env))
    load = load_spec(spec, content, selected)
    record = {"spec": spec, "started": now(), "log": str(log), "samples": selected["samples"]}
    write_text(log, "")
    if found := obstacle(load, spec["consumer"], environment, read_record(ingested), log):
        record |= {"status": found.status, "reason": found.reason}
    else:
        schedule = _schedule(spec, load, selected["samples"])
        trial = _Trial(spec, load, schedule, limits, manifest, environment, log, output)
        record |= _on_storage(trial, staged)
    origin = {"dataset_digest": content["digest"], "versions": environment["versions"]}
    write_record(output, {**record, **origin, "host": describe_host()})


def load_spec(spec: Record, manifest: Record, selection: Record) -> LoadSpec:
    return LoadSpec(
        **{name: spec[name] for name in _LOAD_KEYS},
        **{name: manifest[name] for name in ("samples", "task", "mixed_sizes")},
        classes=selection.get("class_indices"),
    )


def _schedule(spec: Record, load: LoadSpec, selected: int) -> Schedule:
    cut_off = spec["max_batches"]
    share = math.ceil(selected / load.ranks)
    return Schedule(
        spec["epochs"],
        load.samples,
        min(share, cut_off * load.batch_size) if cut_off else share,
        math.ceil(images_to_keep(load.transform) / load.ranks),
        cut_off,
        share_is_exact=load.ranks == 1 and not cut_off,
    )


def _on_storage(trial: _Trial, staged: Path) -> Record:
    with open_storage(trial.spec["storage"], staged, trial.spec["seed"]) as access:
        before = access.counters()
        if trial.spec["access"] == "direct":
            result = _measure(trial, access)
        else:
            with empty_folder(trial.output.with_suffix(".copy")) as folder:
                copy = timed_copy(access, folder, trial.log, Limits(**trial.limits))
                result = {key: copy[key] for key in ("status", "reason")}
                if copy["status"] == Status.OK:
                    result = {**_measure(trial, open_folder(folder)), "copy": copy}
        # Over the whole trial, so that one that failed has its faults counted too.
        return {**result, "storage_totals": between(before, access.counters())}


def _measure(trial: _Trial, access: Access) -> Record:
    conditions = {
        **access.conditions,
        "thread_variables": THREAD_VARIABLES,
        "load_average_before": os.getloadavg()[0],
    }
    # Under results/, which all nodes see.
    with empty_folder(trial.output.with_suffix(".shared")) as shared:
        order = _order(trial, access, shared)
        with other_nodes(trial.spec["cluster"].get("commands", []), order, trial.log) as others:
            nodes = [run_node(order, trial.log, access.counters, others.failure)]
            result = {key: nodes[0][key] for key in ("status", "reason")}
            if result["status"] == Status.OK:
                nodes += others.wait()
                if failure := others.failure():
                    result = {"status": failure.status, "reason": failure.reason}
        refused = {host for node in nodes for host in node.get("refused_hosts", [])}
        conditions["refused_hosts"] = sorted(refused)
        if result["status"] == Status.OK:
            dataset = StoredDataset(trial.manifest.parent)
            result = findings(shared, nodes, dataset, trial.load, trial.schedule.max_batches)
            conditions["foreign_cores"] = busiest_foreign_cores(nodes)
            conditions["other_nodes"] = [
                {key: node[key] for key in ("host", "page_cache")} for node in nodes[1:]
            ]
    return {**result, "conditions": conditions}


def _order(trial: _Trial, access: Access, shared: Path) -> Record:
    spec = trial.spec
    classes = len(read_record(trial.manifest)["classes"])
    request = {
        **{name: spec[name] for name in ("loader", "plugin", "nodes")},
        "node": 0,
        "interface": spec["cluster"].get("interface"),
        "shared": str(shared),
        "location": asdict(access.location),
        "load": asdict(trial.load),
        "schedule": asdict(trial.schedule),
        "consumer": spec["consumer"] and {**spec["consumer"], "classes": classes},
    }
    keys = {"variables": access.variables, "secrets": access.secrets}
    return {"request": request, "env": trial.env, "limits": trial.limits, **keys}
