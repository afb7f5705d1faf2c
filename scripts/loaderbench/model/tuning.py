"""The tuner's spec and its record."""

from dataclasses import dataclass, field
from pathlib import Path

from loaderbench.model.declarations import LoaderDeclaration
from loaderbench.model.paths import TrialInputs
from loaderbench.model.plain import Document
from loaderbench.model.records import Imports, Status
from loaderbench.model.trials import TrialSpec

MEASURED, PRUNED = "measured", "pruned"  # any other ending of a probe is why it failed
RETRY = "retry"  # a file beside the journal, which asks the search to forget its failed probes
FURTHER_ROUNDS_SHARE = 1 / 3  # of `budget_s`, which the finalists get on top of it


@dataclass(kw_only=True)
class Candidate:
    """A loader's recipe, with the values that the search may give it."""

    trial: TrialSpec
    inputs: TrialInputs
    knobs: dict[str, list[int]]
    workers: list[int]
    facts: LoaderDeclaration
    resumes: list[Path] = field(default_factory=list)  # with `must_resume`


@dataclass(kw_only=True)
class TuningSpec:
    candidates: list[Candidate]
    batch_size: list[int]
    workers: list[int]
    budget_s: float
    memory_gb: float
    finalists: int
    repetitions: int
    full_samples: int
    definitions: Document  # of the user's config, which the winner's needs again
    code: str  # a digest

    @property
    def named(self) -> dict[str, Candidate]:
        return {f"{each.trial.loader}/{each.trial.recipe}": each for each in self.candidates}


@dataclass(kw_only=True)
class Choice:
    loader: str
    recipe: str
    batch_size: int
    workers: int
    knobs: dict[str, int]

    @property
    def candidate(self) -> str:
        return f"{self.loader}/{self.recipe}"


@dataclass(kw_only=True)
class Probe(Choice):
    ending: str
    samples_per_s: float | None = None
    cache: str | None = None
    seconds: float = 0.0
    status: Status | None = None  # of its worker; the first release noted none
    log: str | None = None

    @property
    def has_failed(self) -> bool:
        """Whether the probe failed in a way that another try may mend."""
        is_final = self.status in (Status.UNSUPPORTED, Status.INVALID)
        return self.ending not in (MEASURED, PRUNED) and not is_final


@dataclass(kw_only=True)
class Finalist(Choice):
    trials: list[Path] = field(default_factory=list)
    over_memory_cap: bool = False


@dataclass(kw_only=True)
class TuningRecord:
    probes: list[Probe]
    search_s: float
    confirmation_s: float
    memory_gb: float
    finalists: list[Finalist]
    winner: Choice | None
    export_fault: str | None = None  # only in records of the first release
    imports: Imports = field(default_factory=Imports)
