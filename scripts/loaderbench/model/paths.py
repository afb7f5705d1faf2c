"""Where records lie, from the working folder. The rules' patterns spell the same paths."""

from dataclasses import dataclass
from pathlib import Path

RESULTS = Path("results")
OUTLINE = RESULTS / "plan.json"
# Left in results/, so that a source which holds the working folder does not take in our output.
RESULTS_MARKER = ".loaderbench"
MANIFEST = "manifest.json"
DAMAGED = "damaged.txt"  # beside the record of stored files that are no longer as they were
TABLES = RESULTS / "tables.json"
SMALL_SAMPLES = 16  # in the small copy, which only a dataset of four times as many has


def manifest(dataset: str) -> Path:
    return RESULTS / "datasets" / dataset / MANIFEST


def environment(name: str) -> Path:
    return RESULTS / "envs" / f"{name}.json"


def decoder_env(name: str) -> Path | None:
    return environment(name) if name else None


def ingested(dataset: str, format_name: str) -> Path:
    return RESULTS / "formats" / dataset / format_name / "ingest.json"


def staged(store: str, dataset: str, format_name: str) -> Path:
    """The storage `local` is where ingestion wrote the files."""
    if store == "local":
        return ingested(dataset, format_name)
    return RESULTS / "staged" / store / dataset / format_name / "stage.json"


def data_of(record: Path) -> Path:
    """The files of an ingestion, or MinIO's copy of them."""
    return (record.parent / "data").resolve()


def small_copy(url: str | Path) -> str:
    """The same format with a few samples, which shows an epoch's fixed cost."""
    return f"{url}-small"


def repetitions(folder: str, count: int) -> list[Path]:
    return [RESULTS / folder / f"{number + 1}.json" for number in range(count)]


@dataclass(frozen=True)
class TrialInputs:
    manifest: Path
    selection: Path  # the record of a class filter, or else the manifest again
    env: Path
    ingested: Path | None  # None for data in place
    staged: Path  # for data in place, the manifest again
    audit: Path | None = None
    decoder: Path | None = None  # its env

    def all(self) -> list[Path]:
        return list(filter(None, vars(self).values()))
