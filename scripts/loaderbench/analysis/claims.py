"""How a published claim is judged: by whether intervals lie inside its bounds, or outside.

Only stock recipes count. A run under the published size decides nothing if an epoch or a write took
under 10 s, or under five times the loader's set-up.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any, NamedTuple

from loaderbench.analysis import wording
from loaderbench.analysis.statistics import ratio
from loaderbench.analysis.summary import rated
from loaderbench.analysis.verdict.comparison import Estimate
from loaderbench.model.columns import LoaderRow, RatedLoader, RatedWrite, WriteRow
from loaderbench.model.records import Status
from loaderbench.model.tables import JudgedClaim, Tables
from loaderbench.system.text import number

HOLDS, FAILS, UNTESTABLE = "holds", "does not hold", "not testable here"
DEEP_LAKE = "deeplake3"  # the papers' generation of it
# Start-up takes seconds at any size, so it would decide the claims of a run that is shrunk too far.
SHORTEST_PASS_S = 10
LONGEST_SET_UP = 0.2  # of a pass


class UntestableError(Exception):
    """The run lacks the rows that the claim is about."""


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
        value, low, high = map(number, self.measured)
        bounds = {"at least": self.least, "at most": self.most}
        needs = " and ".join(f"{k} {number(v)}" for k, v in bounds.items() if math.isfinite(v))
        return (
            f"{self.what}: {value} ({f'{low} to {high}' if low else 'no interval'}); needs {needs}"
        )


@dataclass(frozen=True)
class Evidence:
    """The `ok` rows of one experiment on one dataset, on one hardware."""

    loaders: Sequence[RatedLoader]
    writes: Sequence[RatedWrite]
    tables: Tables

    def best_loader(self, whole: bool = False, **wanted: str | Sequence[str]) -> RatedLoader:
        """The fastest with these settings, or one of each list of them; `whole` as in `over`."""
        choices = {k: [v] if isinstance(v, str) else v for k, v in wanted.items()}
        found = [r for r in self.loaders if all(getattr(r, k) in v for k, v in choices.items())]
        if not found:
            named = ", ".join(f"{k} {' or '.join(v) or 'of that kind'}" for k, v in choices.items())
            raise UntestableError(f"it has no valid result with {named}")
        return max(found, key=lambda row: geometric_mean(row.whole_rates if whole else row.rates))

    def trials_of(self, row: RatedLoader) -> list[RatedLoader]:
        same = row.experiment, row.folder, row.hardware
        trials = [each for each in rated(self.tables.trials, RatedLoader) if not each.gave_way]
        return [each for each in trials if (each.experiment, each.folder, each.hardware) == same]

    def best_write(self, name: str) -> RatedWrite:
        if not (found := [row for row in self.writes if row.format == name]):
            raise UntestableError(f"it has no valid result with format {name}")
        return max(found, key=lambda row: row.samples_per_s)

    def over(self, above: Any, below: Any, whole: bool = False, **bounds: float) -> Finding:
        """Compares two loaders' settings. `whole` takes the rate over all epochs and any copy."""
        rows = [self.best_loader(whole, **each) for each in (above, below)]
        is_remote = any(row.storage != "local" for row in rows)
        named = [f"{row.loader} from {_origin(row)}" if is_remote else row.loader for row in rows]
        first, second = (row.whole_rates if whole else row.rates for row in rows)
        return Finding(" over ".join(named), ratio(first, second), **bounds)

    def write_over(self, above: str, below: str, **bounds: float) -> Finding:
        measured = ratio(self.best_write(above).rates, self.best_write(below).rates)
        return Finding(f"{above} over {below}", measured, **bounds)

    def storages(self, *kinds: str) -> list[str]:
        used = dict.fromkeys(row.storage for row in self.loaders)
        return [name for name in used if self.tables.storages[name].kind in kinds]

    def others(self, *loaders: str) -> list[str]:
        return sorted({row.loader for row in self.loaders} - set(loaders))


def _origin(row: RatedLoader) -> str:
    storage = wording.emulated_label(row.storage, row.emulated)
    return f"a copy of {storage}" if row.access == "copy" else storage


@dataclass(frozen=True)
class Claim:
    source: str
    text: str
    experiment: str
    published_samples: int
    test: Callable[[Evidence], Iterator[Finding]]
    departures: Sequence[str] = ()  # beside those that the rows show


def judge(claim: Claim, tables: Tables) -> JudgedClaim | None:
    """Judges a claim, or gives None if the run lacks its experiment.

    One contrary finding refutes it.
    """
    stock: list[LoaderRow | WriteRow] = [row for row in tables.summary if row.recipe == "stock"]
    if not (
        planned := [r for r in stock + [*tables.ingestion] if r.experiment == claim.experiment]
    ):
        return None
    groups: dict[tuple[str, str | None], list[RatedLoader | RatedWrite]] = {}
    for row in planned:
        if isinstance(row, RatedLoader | RatedWrite):
            groups.setdefault((row.stored, row.hardware), []).append(row)
    findings: list[tuple[str, Finding]] = []
    obstacles = [] if groups else ["it has no valid result"]
    for (dataset, _hardware), rows in groups.items():
        try:
            for finding in claim.test(
                Evidence(rated(rows, RatedLoader), rated(rows, RatedWrite), tables)
            ):
                findings.append((dataset, finding))  # kept, should a later one be untestable
        except UntestableError as error:
            obstacles.append(str(error))
    verdicts = {finding.verdict for _dataset, finding in findings}
    if not (obstacles or findings):
        obstacles.append("it has nothing to compare")
    valid = [row for rows in groups.values() for row in rows]
    if findings and any(_size(r, tables) < claim.published_samples and _is_brief(r) for r in valid):
        verdicts.discard(FAILS)
        obstacles.append("at this size, start-up would decide it; raise 'scale'")
    if not obstacles and UNTESTABLE in verdicts and FAILS not in verdicts:
        obstacles.append("the noise leaves it open; raise 'repetitions'")
    return JudgedClaim(
        source=claim.source,
        text=claim.text,
        verdict=FAILS if FAILS in verdicts else UNTESTABLE if obstacles else HOLDS,
        obstacles=list(dict.fromkeys(obstacles)),
        findings=[f"On {dataset}, {finding}" for dataset, finding in findings],
        departures=list(dict.fromkeys(_departures(claim, planned, tables))),
    )


def _size(row: LoaderRow | WriteRow, tables: Tables) -> int:
    """The samples in the row's dataset, or for a write as many as `raw_samples` allowed."""
    return (isinstance(row, WriteRow) and row.samples) or tables.manifest(row.dataset).samples


def _is_brief(row: RatedLoader | RatedWrite) -> bool:
    pass_s, setup_s = (
        row.samples / row.samples_per_s,
        row.setup_s if isinstance(row, RatedLoader) else 0,
    )
    return pass_s < SHORTEST_PASS_S or setup_s > LONGEST_SET_UP * pass_s


def _departures(
    claim: Claim, rows: Sequence[LoaderRow | WriteRow], tables: Tables
) -> Iterator[str]:
    yield from claim.departures
    for row in rows:
        if (size := _size(row, tables)) != claim.published_samples:
            yield f"{size:,} samples of {row.dataset}, not {claim.published_samples:,}"
        if row.synthetic and row.dataset != "random":  # which the papers generate too
            yield f"{row.dataset} is synthetic"
        if row.stored != row.dataset:
            yield f"{row.dataset} is {wording.form_label(row)}"
        if isinstance(row, LoaderRow):
            applies = {
                "Deep Lake's open loader, not its C++ one": row.loader == DEEP_LAKE,
                f"the link {row.storage} is emulated": row.emulated,
                f"the GPU {row.consumer} is emulated": row.emulated_consumer,
                "MinIO is on the loader's own machine": row.storage == "minio",
            }
            yield from filter(applies.get, applies)
        if row.status != Status.OK:
            yield f"{wording.entry_label(row, [])} was {row.status} in some settings"
