"""The aggregation stage: from the records that the plan names to the tables of a run."""

from pathlib import Path

from loaderbench.analysis.cautions import cautions
from loaderbench.analysis.csv_files import COLUMNS, write_csv
from loaderbench.analysis.ranking_text import ranking_text
from loaderbench.analysis.summary import SETTINGS, add_ranks, summary_row
from loaderbench.analysis.trial_rows import trial_row
from loaderbench.records import Record, Status, read_record, write_record, write_text

COMMON_PACKAGES = ("python", "torch", "torchvision", "numpy", "pillow", "libjpeg-turbo")
LOG_LINES = 15


def aggregate(output: Path) -> None:
    results = output.parent
    outline = read_record(results / "plan.json")
    manifests = {each["name"]: each for each in map(read_record, map(Path, outline["datasets"]))}
    tables: Record = {"summary": [], "trials": [], "hosts": {}, "loaders": outline["loaders"]}
    for planned in outline["combinations"]:
        _add_combination(tables, planned, manifests[planned["dataset"]])
    add_ranks(tables["summary"])
    tables["ingestion"] = [
        _ingestion_row(read_record(Path(path)), manifests) for path in outline["ingestions"]
    ]
    tables["datasets"] = list(manifests.values())
    tables["cautions"] = cautions(tables["summary"])
    tables["logs"] = {
        row["log"]: _log_end(Path(row["log"]))
        for row in tables["summary"] + tables["ingestion"]
        if row.get("log")
    }

    for name in COLUMNS:
        write_csv(results / f"{name}.csv", tables[name])
    write_text(results / "ranking.txt", ranking_text(tables["summary"], tables["cautions"]))
    write_record(output, tables)


def _add_combination(tables: Record, planned: Record, manifest: Record) -> None:
    common = {
        **{key: planned[key] for key in (*SETTINGS, "epochs")},
        **{key: manifest[key] for key in ("samples", "synthetic")},
    }
    loader = tables["loaders"][planned["loader"]]
    trials = []
    for path in planned["trials"]:
        record = read_record(Path(path))
        trials.append({**common, **trial_row(record), "record": path})
        tables["hosts"][record["host"]["hardware_id"]] = record["host"]
        shown = (*COMMON_PACKAGES, loader.get("package"))
        loader["versions"] = {k: v for k, v in record["versions"].items() if k in shown}
    tables["trials"] += trials
    tables["summary"].append({**common, **summary_row(planned, trials)})


def _ingestion_row(record: Record, manifests: dict[str, Record]) -> Record:
    manifest = manifests[record["spec"]["dataset"]]
    row = {
        **{key: record["spec"][key] for key in ("dataset", "format")},
        **{key: record[key] for key in ("status", "reason")},
        **{key: manifest[key] for key in ("samples", "synthetic")},
        "hardware": record["host"]["hardware_id"],
    }
    if record["status"] != Status.OK:
        return {**row, "log": record["log"]}
    sizes = {key: record[key] for key in ("bytes", "files")}
    return {**row, **sizes, "samples_per_s": record["samples"] / record["write_s"]}


def _log_end(log: Path) -> str:
    lines = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
    return "\n".join(line[:300] for line in lines[-LOG_LINES:])
