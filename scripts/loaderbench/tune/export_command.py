"""`loaderbench export`: writes out the loader that a trial measured."""

import argparse
import contextlib
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.model.records import Status, read_record
from loaderbench.model.trials import TrialRecord
from loaderbench.tune.winner import CODE, code_of


def export(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("loaderbench export")
    parser.add_argument("record", type=Path, help="a trial's JSON file, as trials.csv names it")
    parser.add_argument("file", type=Path, nargs="?", default=Path(CODE), help=f"default: {CODE}")
    asked = parser.parse_args(arguments)
    try:
        code = _code_of_trial(asked.record.resolve())
        with asked.file.open("x", encoding="utf-8") as file:
            file.write(code)
    except FileExistsError as error:
        raise UserError(f"{asked.file} exists. Name another file after the record.") from error
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}.") from error
    print(f"Wrote {asked.file}. Its build() makes the loader, on the samples that were measured.")


def _code_of_trial(path: Path) -> str:
    try:
        record = read_record(TrialRecord, path)
    except UserError as error:
        raise UserError(f"{path} is not the record of a trial.") from error
    if record.status != Status.OK:
        raise UserError(f"this trial is {record.status}: {record.reason}")
    if not record.inputs:
        raise UserError(f"{path} is from an earlier release. Run its study again.")
    # Its paths start at the folder that the run worked in.
    for folder in (each for each in path.parents if (each / record.inputs.manifest).exists()):
        with contextlib.chdir(folder):
            return code_of(record.spec, record.inputs)
    raise UserError(f"{path} is no longer beside {record.inputs.manifest}.")
