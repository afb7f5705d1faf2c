"""How a published claim is judged: by whether intervals lie inside its bounds, or outside."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from loaderbench.analysis import wording
from loaderbench.analysis.statistics import Estimate, estimate, ratio
from loaderbench.records import Record, Status

HOLDS, FAILS, UNTESTABLE = "holds", "does not hold", "not testable here"
DEEP_LAKE = "deeplake3"  # the papers' generation of it
# Start-up takes seconds at any size, so it would decide the claims of a run that is shrunk too far.
SHORTEST_PASS_S = 10
LONGEST_SET_UP = 0.2  # of a pass


class UntestableError(Exception):
    """This run lacks what the claim is about."""


class Finding(NamedTuple):
    what: str
    measured: Estimate
    least: float = -math.inf
    most: float = math.inf

    @property
    def verdict(self) -> str:
        _value, low, high = self.measured
        if low is None or high is None:
            return UNTESTABLE
        if self.least <= low and high <= self.most:
            return HOLDS
        return FAILS if high < self.least or low > self.most else UNTESTABLE

    def __str__(self) -> str:
        value, low, high = map(wording.number, self.measured)
        bounds = {"at least": self.least, "at most": self.most}
        needs = " and ".join(
            f"{k} {wording.number(v)}" for k, v in bounds.items() if math.isfinite(v)
        )
        return (
            f"{self.what}: {value} ({f'{low} to {high}' if low else 'no interval'}); needs {needs}"
        )


@dataclass(frozen=True)
class Evidence:
    """The `ok` rows of one experiment on one dataset, on one hardware."""

    rows: Sequence[Record]
    tables: Record

    def best(self, rates: str = "rates", **wanted: str | Sequence[str]) -> Record:
        """The fastest row with these values, or one of each list of them."""
        choices = {k: [v] if isinstance(v, str) else v for k, v in wanted.items()}
        found = [row for row in self.rows if all(row[k] in v for k, v in choices.items())]
        if not found:
            named = ", ".join(f"{k} {' or '.join(v) or 'of that kind'}" for k, v in choices.items())
            raise UntestableError(f"it has no valid result with {named}")
        return max(found, key=lambda row: math.fsum(map(math.log, row[rates])) / len(row[rates]))

    def over(self, above: Record, below: Record, rates: str = "rates", **bounds: float) -> Finding:
        """`above` and `below` are arguments of `best`."""
        rows = [self.best(rates, **each) for each in (above, below)]
        named = [row.get("loader") or row["format"] for row in rows]
        if any(row.get("storage", "local") != "local" for row in rows):
            named = [f"{row['loader']} from {_origin(row)}" for row in rows]
        return Finding(" over ".join(named), ratio(*(row[rates] for row in rows)), **bounds)

    def storages(self, *kinds: str) -> list[str]:
        used = dict.fromkeys(row["storage"] for row in self.rows)
        return [name for name in used if self.tables["storages"][name]["kind"] in kinds]

    def others(self, *loaders: str) -> list[str]:
        return sorted({row["loader"] for row in self.rows} - set(loaders))


def _origin(row: Record) -> str:
    storage = wording.emulated_label(row["storage"], row["emulated"])
    return f"a copy of {storage}" if row["access"] == "copy" else storage


@dataclass(frozen=True)
class Claim:
    source: str
    text: str
    experiment: str
    published_samples: int
    test: Callable[[Evidence], Iterator[Finding]]


def judge(claim: Claim, tables: Record) -> Record | None:
    """None if the run did not have its experiment. One finding against it is enough."""
    planned = [
        row
        for row in tables["summary"] + tables["ingestion"]
        if row["experiment"] == claim.experiment and row.get("recipe", "stock") == "stock"
    ]
    if not planned:
        return None
    groups: dict[tuple[str, str], list[Record]] = {}
    for row in (each for each in planned if each["status"] == Status.OK):
        groups.setdefault((row["dataset"], row["hardware"]), []).append(row)
    findings: list[tuple[str, Finding]] = []
    obstacles = [] if groups else ["it has no valid result"]
    for (dataset, _hardware), rows in groups.items():
        try:
            for finding in claim.test(Evidence(rows, tables)):
                findings.append((dataset, finding))  # kept, should a later one be untestable
        except UntestableError as error:
            obstacles.append(str(error))
    verdicts = {finding.verdict for _dataset, finding in findings}
    if not (obstacles or findings):
        obstacles.append("it has nothing to compare")
    rated = [row for rows in groups.values() for row in rows]
    if findings and any(_size(r, tables) < claim.published_samples and _is_brief(r) for r in rated):
        verdicts.discard(FAILS)
        obstacles.append("at this size, start-up would decide it; raise 'scale'")
    if not obstacles and UNTESTABLE in verdicts and FAILS not in verdicts:
        obstacles.append("the noise leaves it open; raise 'repetitions'")
    return {
        "source": claim.source,
        "text": claim.text,
        "verdict": FAILS if FAILS in verdicts else UNTESTABLE if obstacles else HOLDS,
        "obstacles": list(dict.fromkeys(obstacles)),
        "findings": [f"On {dataset}, {finding}" for dataset, finding in findings],
        "departures": list(dict.fromkeys(_departures(claim, planned, tables))),
    }


def _size(row: Record, tables: Record) -> int:
    """Of its dataset, or for a write what `raw_samples` left of that."""
    if "format" in row:
        return int(row["samples"])
    return next(int(d["samples"]) for d in tables["datasets"] if d["name"] == row["dataset"])


def _is_brief(row: Record) -> bool:
    pass_s: float = row["samples"] / estimate(row["rates"]).value
    return pass_s < SHORTEST_PASS_S or bool(row.get("setup_s", 0) > LONGEST_SET_UP * pass_s)


def _departures(claim: Claim, rows: Sequence[Record], tables: Record) -> Iterator[str]:
    for row in rows:
        if (size := _size(row, tables)) != claim.published_samples:
            yield f"{size:,} samples of {row['dataset']}, not {claim.published_samples:,}"
        if row["synthetic"] and row["dataset"] != "random":  # which the papers generate too
            yield f"{row['dataset']} is synthetic"
        if row.get("loader") == DEEP_LAKE:
            yield "Deep Lake's open loader, not its C++ one"
        if row.get("emulated"):
            yield f"the link {row['storage']} is emulated"
        if row.get("emulated_consumer"):
            yield f"the GPU {row['consumer']} is emulated"
        if row.get("storage") == "minio":
            yield "MinIO is on the loader's own machine"
        if row["status"] != Status.OK:
            yield f"{row.get('loader') or row['format']} was {row['status']} in some settings"
