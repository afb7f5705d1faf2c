"""Rows and tables with plain values, for tests that change a few of them."""

from dataclasses import MISSING, fields

from loaderbench.analysis.statistics import estimate
from loaderbench.model.columns import LoaderRow, RatedLoader, RatedWrite
from loaderbench.model.datasets import DatasetSpec, Manifest
from loaderbench.model.entries import Entry, step_of
from loaderbench.model.records import Host, Status
from loaderbench.model.storages import Storage
from loaderbench.model.tables import Tables

PLAIN = {
    **{"experiment": "e", "dataset": "d", "loader": "one", "recipe": "stock", "storage": "local"},
    **{"transform": "train", "batch_size": 64, "workers": 2, "epochs": 2, "samples": 1000},
    **{"status": Status.OK, "hardware": "h", "mode": "raw", "format": "zarr", "way": "streaming"},
    "delivered_bytes_per_s": 1,
}


def filled(kind, **values):
    """With zero for whatever has no default."""
    needed = [f.name for f in fields(kind) if f.default is f.default_factory is MISSING]
    return kind(**dict.fromkeys(needed, 0) | values)


def _row(kind, values):
    return filled(kind, **{f.name: PLAIN[f.name] for f in fields(kind) if f.name in PLAIN} | values)


def _rated(rates):
    names = ("samples_per_s", "samples_per_s_low", "samples_per_s_high")
    return dict(zip(names, estimate(rates), strict=True), rates=[*rates], repetitions=len(rates))


def loader_row(*rates, **changes):
    if changes.get("status", "ok") != "ok":
        return _row(LoaderRow, changes | {"status": Status(changes["status"])})
    known = PLAIN | _rated(rates or [100]) | changes
    entry = Entry(
        rates={str(number): rate for number, rate in enumerate(known["rates"])},
        step=step_of(known["loader"], known["recipe"], changes.pop("format", "files") == "files"),
        workers=known["workers"],
        weak_shuffle=known.get("weak_shuffle", False),
        busy_share=changes.pop("busy_share", 1),
        trial_s=10,
    )
    projected = {"projected_samples_per_s": known["samples_per_s"], "entry": entry}
    return _row(RatedLoader, _rated(rates or [100]) | projected | changes)


def write_row(*rates, **changes):
    return _row(RatedWrite, _rated(rates) | changes)


def tables_with(**parts):
    names = {name for row in parts.get("summary", []) for name in (row.stored, row.dataset)}
    storages = {row.storage: Storage(row.storage, "local") for row in parts.get("summary", [])}
    known = {"datasets": [manifest(name=name) for name in names], "storages": storages}
    return filled(Tables, **known | parts)


def manifest(**facts):
    return filled(Manifest, **{"spec": DatasetSpec(name="d", seed=0)} | facts)


def host(hardware_id):
    return filled(Host, hardware_id=hardware_id)
