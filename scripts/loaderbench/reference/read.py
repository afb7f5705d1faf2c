"""The stage of "storage alone". If it goes wrong, only the limit that it would give is missing."""

from pathlib import Path

from loaderbench.linux import files_under
from loaderbench.model import paths
from loaderbench.model.environment import this_environment
from loaderbench.model.protocol import TimeLimits
from loaderbench.model.records import Status, now, read_record, write_record
from loaderbench.model.references import ReadAlone, ReadTask
from loaderbench.model.storages import Storage
from loaderbench.model.writes import WriteRecord
from loaderbench.process.host import describe_host
from loaderbench.storage.access import open_storage
from loaderbench.trial.runner import open_runner

MOST_FILES = 20_000


def read_alone(
    storage: Storage, ingested: Path, staged: Path, limits: TimeLimits, log: Path, output: Path
) -> None:
    ingestion, local = read_record(WriteRecord, ingested), paths.data_of(ingested)
    record = ReadAlone(started=now(), host=describe_host())
    if ingestion.status == Status.OK:
        files = sorted(files_under(local))[:: 1 + ingestion.files // MOST_FILES]
        with (
            open_storage(storage.without_faults(), staged) as access,
            open_runner(this_environment(), limits, access.keys, fork=False) as runner,
        ):
            urls = [f"{access.location.url}/{path.relative_to(local)}" for path in files]
            urls = access.s3.signed(urls) if access.s3 else urls
            sizes = {url: path.stat().st_size for url, path in zip(urls, files, strict=True)}
            task = ReadTask(sizes, access.s3.ca_bundle if access.s3 else None)
            outcome = runner.run("loaderbench.worker.read", task, log)
        record.end_as(outcome)
        if outcome.result:
            rates = (rate / ingestion.bytes * ingestion.samples for rate in outcome.result)
            record.cold_samples_per_s, record.warm_samples_per_s = rates
    write_record(output, record)
