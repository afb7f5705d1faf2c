"""The aggregation stage: from the records that the plan names to the tables of a run."""

from functools import cache
from pathlib import Path

from loaderbench.analysis import ingestion, limits
from loaderbench.analysis.advice import advice
from loaderbench.analysis.cautions import cautions, shuffles_weakly
from loaderbench.analysis.csv_files import COLUMNS, write_csv
from loaderbench.analysis.papers import judged_claims
from loaderbench.analysis.probe_check import probe_against_rest
from loaderbench.analysis.probing import probe_figures
from loaderbench.analysis.ranking_text import ranking_text
from loaderbench.analysis.remote import add_storage_figures, way_of
from loaderbench.analysis.summary import SETTINGS, add_ranks, summary_row
from loaderbench.analysis.training import add_projection
from loaderbench.analysis.trial_rows import trial_row
from loaderbench.analysis.wording import knobs_label
from loaderbench.records import Record, Status, read_record, write_record, write_text

LOG_LINES = 15


def aggregate(output: Path) -> None:
    results = output.parent
    outline = read_record(results / "plan.json")
    manifests = {each["name"]: each for each in map(read_record, map(Path, outline["datasets"]))}
    tables: Record = {
        **{
            name: outline[name]
            for name in ("loaders", "formats", "storages", "consumers", "accelerator", "base")
        },
        **{name: [] for name in COLUMNS},
        "datasets": list(manifests.values()),
        "hosts": {},
        "tunings": [],
    }
    for name, path in outline["probes"].items():
        probe = read_record(Path(path))
        peak = max(probe["bytes_per_s"].values())
        tables["storages"][name] |= {"probe": probe, "peak_bytes_per_s": peak}
    combinations = outline["combinations"]
    for path, template in outline["tunings"].items():
        tuning = read_record(Path(path))
        tables["tunings"].append({**template, **tuning, "folder": str(Path(path).parent)})
        combinations += [template | finalist for finalist in tuning["finalists"]]
    for planned in combinations:
        _add_combination(tables, planned, manifests[planned["dataset"]])
    for planned in outline["writes"]:
        _add_write(tables, planned, manifests[planned["dataset"]])
    add_ranks(tables["summary"])
    add_ranks([row for row in tables["ingestion"] if row["experiment"]], ingestion.CONTEST)
    tables["cautions"] = cautions(tables)
    tables["advice"] = advice(tables["summary"])
    tables["claims"] = judged_claims(tables)
    tables["logs"] = {
        row["log"]: _log_end(Path(row["log"]))
        for row in tables["summary"] + tables["ingestion"]
        if row.get("log")
    }

    for name in COLUMNS:
        write_csv(results / f"{name}.csv", tables[name])
    write_text(results / "ranking.txt", ranking_text(tables))
    write_record(output, tables)


def _add_combination(tables: Record, planned: Record, manifest: Record) -> None:
    loader, storage = tables["loaders"][planned["loader"]], tables["storages"][planned["storage"]]
    consumer = tables["consumers"].get(planned["consumer"], {})
    common = {
        "way": way_of(planned["access"], tables["formats"].get(loader["format"], {})),
        "emulated": "emulate" in storage,
        **{key: planned[key] for key in (*SETTINGS, "epochs", "full_samples")},
        "classes": planned["classes"] and ", ".join(planned["classes"]),
        "knobs": knobs_label(planned["knobs"]),
        "emulated_consumer": "step_s" in consumer,
        "synthetic": manifest["synthetic"],
        "samples": None if planned["classes"] else manifest["samples"],
    }
    trials = [common | _trial(path, tables, loader) for path in planned["trials"]]
    summary = {**common, **summary_row(planned, trials)}
    for row in (*trials, summary):
        if row["status"] == Status.OK:
            add_storage_figures(row, manifest, storage)
            row["weak_shuffle"] = shuffles_weakly(row)
            if consumer:
                add_projection(row, consumer)
    if summary["status"] == Status.OK:
        read, decodes = planned["references"]["read"], planned["references"]["decode"]
        limits.add_limits(summary, read and _reference(read), [*map(_reference, decodes)], manifest)
        limits.add_cores_to_feed(summary, tables["accelerator"])
        pooled = [trial for trial in trials if trial["hardware"] == summary["hardware"]]
        summary["probe_check"] = probe_against_rest(pooled)
        summary["whole_rates"] = [
            t["epochs"] * t["samples"] / (t["total_s"] + (t["copy_s"] or 0)) for t in pooled
        ]
        memory = tables["hosts"][summary["hardware"]]["memory_gib"] * 2**30
        summary["fits_in_memory"] = manifest["bytes"] < memory
    tables["trials"] += trials
    tables["summary"].append(summary)


def _trial(path: str, tables: Record, loader: Record) -> Record:
    record = _read(path, tables, loader)
    probed = (
        probe_figures(record, loader.get("compiles", False))
        if record["status"] == Status.OK
        else {}
    )
    return {**trial_row(record), **probed, "record": path}


@cache
def _reference(path: str) -> Record:
    return read_record(Path(path))


def _add_write(tables: Record, planned: Record, manifest: Record) -> None:
    written_format = tables["formats"][planned["format"]]
    records = [_read(path, tables, written_format) for path in planned["records"]]
    common = {key: planned[key] for key in ("experiment", *ingestion.SETTINGS)}
    row = ingestion.ingestion_row(records)
    tables["ingestion"].append({**common, "synthetic": manifest["synthetic"], **row})


def _read(path: str, tables: Record, declaration: Record) -> Record:
    """Notes the record's host, and its versions on its loader's or format's declaration."""
    record = read_record(Path(path))
    tables["hosts"][record["host"]["hardware_id"]] = record["host"]
    shown = (*tables["base"], declaration.get("package"))
    declaration["versions"] = {k: v for k, v in record["versions"].items() if k in shown}
    declaration["code"] = record["spec"]["code"]
    return record


def _log_end(log: Path) -> str:
    lines = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
    return "\n".join(line[:300] for line in lines[-LOG_LINES:])
