"""The stage of "decoding alone". If it goes wrong, only the limit that it would give is missing."""

from pathlib import Path

from loaderbench.model import paths
from loaderbench.model.environment import Environment
from loaderbench.model.protocol import TimeLimits
from loaderbench.model.records import now, read_record, write_record
from loaderbench.model.references import DecodeAlone, DecodeTask
from loaderbench.process.host import describe_host
from loaderbench.trial.runner import open_runner


def decode_alone(
    dataset: str, medium: str, env: Path, limits: TimeLimits, log: Path, output: Path
) -> None:
    record = DecodeAlone(started=now(), host=describe_host())
    with open_runner(read_record(Environment, env), limits, fork=False) as runner:
        task = DecodeTask(paths.manifest(dataset).parent.resolve(), medium)
        outcome = runner.run("loaderbench.worker.decode", task, log)
    record.end_as(outcome)
    record.samples_per_s = outcome.result
    write_record(output, record)
