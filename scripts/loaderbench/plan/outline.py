"""What aggregation needs to know of a plan: every planned row, and where its records are."""

import hashlib
from dataclasses import asdict

from loaderbench.plan.combinations import Write
from loaderbench.plan.plan import NO_REFERENCES, Plan
from loaderbench.records import Record, canonical


class Outline:
    def __init__(self, plan: Plan) -> None:
        config, writes = plan.config, _writes(plan)
        loaders = sorted(
            {row["loader"] for row in plan.rows} | {each.loader for each in plan.readers}
        )
        formats = sorted({row["format"] for row in writes})
        storages = dict.fromkeys(trial.storage for trial in plan.readers)
        self.content: Record = {
            "combinations": plan.rows,
            "writes": writes,
            "tunings": {
                f"results/tuning/{'/'.join(key)}/tuning.json": {
                    **asdict(candidates[0]),
                    "declined": None,
                    "references": NO_REFERENCES,
                }
                for key, candidates in plan.tunings.items()
            },
            "accelerator": config.accelerator,
            "base": config.catalogue.base(),
            "datasets": [f"results/datasets/{name}/manifest.json" for name in config.datasets],
            "formats": {name: config.catalogue.formats[name].facts for name in formats},
            "loaders": {name: config.catalogue.loaders[name].facts for name in loaders},
            "storages": {
                name: {**spec, "prices": config.prices[name]}
                for name, spec in config.storages.items()
            },
            "consumers": {
                name: {**spec, "price_per_hour": config.hourly_prices[name]}
                for name, spec in config.consumers.items()
            },
            "probes": {name: f"results/probes/{name}.json" for name in storages},
        }
        self.digest = hashlib.sha256(canonical(self.content).encode()).hexdigest()[:16]
        records = [
            *self.content["datasets"],
            *self.content["probes"].values(),
            *(path for row in writes for path in row["records"]),
            *(path for row in plan.rows for path in row["trials"]),
            *(path for row in plan.rows for path in row["references"]["decode"]),
            *filter(None, (row["references"]["read"] for row in plan.rows)),
            *self.content["tunings"],
        ]
        self.records: list[str] = list(dict.fromkeys(records))


def _writes(plan: Plan) -> list[Record]:
    """The study's rows, and one for each write for trials that the study does not cover."""
    rows = [{**asdict(write), "records": write.records} for write in plan.writes]
    covered = {(write.dataset, write.format) for write in plan.writes if write.mode == "encoded"}
    for trial in plan.readers:
        if (pair := (trial.dataset, plan.format_of(trial))) not in covered:
            covered.add(pair)
            write = Write("", *pair, "encoded", None, 1)
            rows.append({**asdict(write), "records": [plan.inputs_of(trial)["ingested"]]})
    return rows
