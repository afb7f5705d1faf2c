"""The stage of "storage alone". If it goes wrong, only the limit that it would give is missing."""

from itertools import islice
from pathlib import Path

from loaderbench.harness.process.host import describe_host
from loaderbench.harness.storage.access import open_storage
from loaderbench.harness.trial.runner import open_runner
from loaderbench.model import paths
from loaderbench.model.environment import this_environment
from loaderbench.model.in_place import INDEX, bytes_read, read_rows
from loaderbench.model.protocol import TimeLimits
from loaderbench.model.records import Status, now, read_record, write_record
from loaderbench.model.references import ReadAlone, ReadTask
from loaderbench.model.storages import Storage
from loaderbench.model.writes import WriteRecord
from loaderbench.system.linux import files_under

MOST_FILES = 20_000


def read_alone(
    storage: Storage,
    ingested: Path | None,
    staged: Path,
    limits: TimeLimits,
    log: Path,
    output: Path,
) -> None:
    record = ReadAlone(started=now(), host=describe_host())
    sizes, sample_bytes = _files(ingested) if ingested else _files_in_place(staged)
    if sizes:
        with (
            open_storage(storage.without_faults(), staged) as access,
            open_runner(this_environment(), limits, access.keys, fork=False) as runner,
        ):
            urls = [f"{access.location.url}/{name}" for name in sizes]
            urls = access.s3.signed(urls) if access.s3 else urls
            ca_bundle = access.s3.ca_bundle if access.s3 else None
            task = ReadTask(dict(zip(urls, sizes.values(), strict=True)), ca_bundle)
            outcome = runner.run("loaderbench.worker.read", task, log)
        record.end_as(outcome)
        if outcome.result:
            rates = (rate / sample_bytes for rate in outcome.result)
            record.cold_samples_per_s, record.warm_samples_per_s = rates
    write_record(output, record)


def _files(ingested: Path) -> tuple[dict[str, int], float]:
    """The format's file sizes by name, and the bytes that a sample takes."""
    ingestion, local = read_record(WriteRecord, ingested), paths.data_of(ingested)
    if ingestion.status != Status.OK:
        return {}, 0
    files = sorted(files_under(local))[:: 1 + ingestion.files // MOST_FILES]
    sizes = {str(path.relative_to(local)): path.stat().st_size for path in files}
    return sizes, ingestion.bytes / ingestion.samples


def _files_in_place(manifest: Path) -> tuple[dict[str, int], float]:
    sizes = bytes_read(rows := read_rows(manifest.with_name(INDEX)))
    return dict(islice(sizes.items(), MOST_FILES)), sum(sizes.values()) / len(rows)
