"""Forgets what failed, so that the next run does it again."""

from collections.abc import Iterator
from pathlib import Path

from loaderbench.model.environment import INSTALL_FAILED, Environment
from loaderbench.model.records import Ending, Status, read_record
from loaderbench.model.tuning import RETRY, TuningRecord

_TIMED_RECORDS = (
    "trials/**/[0-9]*.json",
    "resumes/**/[0-9]*.json",
    "ingestion/*/*/*/[0-9]*.json",
    "formats/*/*/ingest.json",
    "references/**/*.json",
    "probes/*.json",
    "audits/*/*/*.json",
    "rounds/**/[0-9]*.json",
    "tuning/*/*/*/*/*/[0-9]*.json",
)


def forget_failures(results: Path) -> int:
    """Removes the records of failures.

    `invalid` results stay, since repeating a wrong loader until it passes would hide its fault.
    """
    failed = [*_failed_installs(results), *_failed_jobs(results)]
    probes = sum(map(_failed_probes, list(results.glob("tuning/*/*/*/tuning.json"))))
    for record in failed:
        record.unlink()
        # A job that decides which trials to run lists them in its own record.
        kind, experiment, *_rest = record.relative_to(results).parts
        if kind == "rounds":
            (results / kind / experiment / "rounds.json").unlink(missing_ok=True)
        elif kind == "tuning":
            (record.parents[2] / "tuning.json").unlink(missing_ok=True)
    return len(failed) + probes


def _failed_probes(record: Path) -> int:
    if count := sum(probe.has_failed for probe in read_record(TuningRecord, record).probes):
        record.with_name(RETRY).touch()
        record.unlink()
    return count


def _failed_installs(results: Path) -> Iterator[Path]:
    for path in results.glob("envs/*.json"):
        env = read_record(Environment, path)
        if env.install_log is not None:
            prefix = Path(env.prefix)
            if (prefix / INSTALL_FAILED).exists():
                # Snakemake builds an env anew when this flag is missing.
                prefix.with_suffix(".env_setup_done").unlink(missing_ok=True)
            yield path


def _failed_jobs(results: Path) -> Iterator[Path]:
    for pattern in _TIMED_RECORDS:
        for path in results.glob(pattern):
            if read_record(Ending, path).status in (Status.FAILED, Status.TIMEOUT):
                yield path
