"""`loaderbench export`: writes out the loader that a trial measured.

It takes any `ok` record and overwrites nothing. It copies today's code, and says so if that has
changed since the trial.
"""

import argparse
import contextlib
import os
import sys
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.harness.export.files import CODE, change_since, files_of, names_beside
from loaderbench.model.datasets import Manifest
from loaderbench.model.records import Status, read_record
from loaderbench.model.trials import TrialRecord
from loaderbench.system.files import write_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", type=Path, help="a trial's JSON file, as trials.csv names it")
    parser.add_argument("file", type=Path, nargs="?", default=Path(CODE), help=f"default: {CODE}")


def run(asked: argparse.Namespace) -> int:
    folder, beside = asked.file.parent, names_beside(asked.file.name)
    try:
        files = _files_of_trial(asked.record.resolve(), asked.file.name)
        for path in (folder / name for name in (asked.file.name, *beside)):
            if os.path.lexists(path):
                raise UserError(f"{path} exists. Name another file after the record.")
        for name, text in files.items():
            write_text(folder / name, text)
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}.") from error
    print(f"Wrote {asked.file}, with {' and '.join(beside)}. Its top says how to train with it.")
    return 0


def _files_of_trial(path: Path, file: str) -> dict[str, str]:
    try:
        record = read_record(TrialRecord, path)
    except UserError as error:
        raise UserError(f"{path} is not the record of a trial.") from error
    if record.status != Status.OK:
        raise UserError(f"this trial is {record.status}: {record.reason}")
    if not record.inputs:
        raise UserError(f"{path} is from an earlier release. Run its study again.")
    # Its paths start at the folder that the run worked in.
    for folder in path.parents:
        if not (folder / record.inputs.manifest).exists():
            continue
        with contextlib.chdir(folder):
            medium = read_record(Manifest, record.inputs.manifest).spec.medium
            if changed := change_since(record, medium):
                print(f"loaderbench: {changed}", file=sys.stderr)
            return files_of(record, record.inputs, file)
    raise UserError(f"{path} is no longer beside {record.inputs.manifest}.")
