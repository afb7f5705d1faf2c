"""What aggregation is told of a plan, and the tables that it makes for the report and `compare`."""

from dataclasses import dataclass, field
from pathlib import Path

from loaderbench.model.columns import LoaderRow, ResumeRow, WriteRow
from loaderbench.model.consumers import ConsumerSpec
from loaderbench.model.datasets import Manifest
from loaderbench.model.declarations import FormatDeclaration, LoaderDeclaration
from loaderbench.model.entries import step_of
from loaderbench.model.plain import Document
from loaderbench.model.records import Host, Status
from loaderbench.model.references import References
from loaderbench.model.settings import ORIGINAL, Combination, Write
from loaderbench.model.storages import Prices, Storage, StorageSpeed
from loaderbench.model.tuning import TuningRecord


@dataclass(kw_only=True)
class PlannedCombination(Combination):
    declined: str | None = None  # why it is `unsupported`
    trials: list[Path] = field(default_factory=list)
    resumes: list[Path] = field(default_factory=list)  # of its study, or for `must_resume`
    over_memory_cap: bool = False
    references: References = field(default_factory=References)


@dataclass
class FurtherRounds:
    rows: list[PlannedCombination]  # of one experiment, with all their trials


@dataclass(kw_only=True)
class PlannedWrite(Write):
    declined: str | None = None
    records: list[Path] = field(default_factory=list)


@dataclass(kw_only=True)
class PricedStorage(Storage):
    prices: Prices
    speed: StorageSpeed | None = None


@dataclass(kw_only=True)
class PricedConsumer(ConsumerSpec):
    price_per_hour: float


@dataclass(kw_only=True)
class Definitions:
    loaders: dict[str, LoaderDeclaration]
    formats: dict[str, FormatDeclaration]
    storages: dict[str, PricedStorage]
    consumers: dict[str, PricedConsumer]  # without `none`
    accelerator: ConsumerSpec  # emulated; what rows without a consumer are asked to feed
    accelerator_price_per_hour: float
    currency: str
    base: dict[str, str]  # the versions that every loader's env should have
    budgets_s: dict[str, float] = field(default_factory=dict)  # by experiment


@dataclass(kw_only=True)
class Outline(Definitions):
    """The planned rows, and where their records are."""

    combinations: list[PlannedCombination]
    resumes: list[PlannedCombination] = field(default_factory=list)
    writes: list[PlannedWrite]
    tunings: dict[str, PlannedCombination]  # by the record's path: what its finalists share
    rounds: list[str]  # the paths of the records of further rounds
    datasets: list[Path]
    speeds: dict[str, Path]  # by storage

    def records(self) -> list[str]:
        """The paths of all planned records, without those of further rounds."""
        paths = [*self.datasets, *self.speeds.values()]
        paths += [path for row in self.writes for path in row.records]
        paths += [path for row in self.resumes for path in row.resumes]
        for row in self.combinations:
            paths += [*row.trials, *row.references.all()]
        paths += [path for shared in self.tunings.values() for path in shared.references.all()]
        return [*dict.fromkeys(map(str, paths)), *self.tunings]


@dataclass(kw_only=True)
class Tuning(TuningRecord):
    dataset: str
    storage: str
    folder: str


@dataclass(kw_only=True)
class JudgedClaim:
    source: str
    text: str
    verdict: str
    obstacles: list[str]
    findings: list[str]
    departures: list[str]


@dataclass(kw_only=True)
class Tables(Definitions):
    datasets: list[Manifest]
    summary: list[LoaderRow] = field(default_factory=list)
    trials: list[LoaderRow] = field(default_factory=list)
    ingestion: list[WriteRow] = field(default_factory=list)
    resume: list[ResumeRow] = field(default_factory=list)
    tunings: list[Tuning] = field(default_factory=list)
    hosts: dict[str, Host] = field(default_factory=dict)
    claims: list[JudgedClaim] = field(default_factory=list)
    logs: dict[str, str] = field(default_factory=dict)  # their ends, by path

    @property
    def studied_writes(self) -> list[WriteRow]:
        return [row for row in self.ingestion if row.experiment]

    def manifest(self, dataset: str) -> Manifest:
        return next(each for each in self.datasets if each.name == dataset)

    @staticmethod
    def migrate(stored: Document) -> None:
        for manifest in stored["datasets"]:
            Manifest.migrate(manifest)
        if stored["schema_version"] < 3:  # shrunk data was always re-encoded, and nothing else told
            for table in ("summary", "trials", "ingestion", "resume"):
                for row in stored.get(table, []):
                    row["keep_bytes"] = row.get("short_side", ORIGINAL) == ORIGINAL
        if stored["schema_version"] > 1:
            return
        stored |= {"currency": "", "accelerator_price_per_hour": 0}  # it noted neither
        for storage in stored["storages"].values():
            storage["speed"] = storage.get("probe")
        classes = {each["name"]: each["classes"] for each in stored["datasets"]}
        for row in stored["summary"] + stored["trials"]:
            row.setdefault("repetitions", 1)
            row["knobs"] = {
                k: int(v) for k, v in (each.split("=") for each in row["knobs"].split())
            }
            row["classes"] = row["classes"] and _split_names(
                row["classes"], classes[row["dataset"]]
            )
            if row["status"] == Status.OK:
                _project_nothing(row, stored["loaders"][row["loader"]]["format"])
        for row in stored["summary"] + stored["trials"] + stored["ingestion"]:
            row["isolation"] = "sealed" if row["repetitions"] else None


def _project_nothing(row: Document, format_name: str) -> None:
    """Gives a row of version 1 its measured rate as the projected one, and rounds of its own."""
    for name in ("samples_per_s", "samples_per_s_low", "samples_per_s_high"):
        row[f"projected_{name}"] = row.get(name)
    row["projected_from"] = "no steady state"
    row["entry"] = {
        "rates": {f"{id(row)}/{n}": rate for n, rate in enumerate(row.get("rates", []))},
        "step": step_of(row["loader"], row["recipe"], format_name == "files"),
        "workers": row["workers"],
        "weak_shuffle": row["weak_shuffle"],
    }


def _split_names(text: str, known: list[str]) -> list[str]:
    """Splits class names that version 1 joined with ", ", which a name may hold too."""
    for name in sorted(known, key=len, reverse=True):
        if f"{text}, ".startswith(f"{name}, "):
            rest = text[len(name) + 2 :]
            return [name, *(_split_names(rest, known) if rest else [])]
    return text.split(", ")
