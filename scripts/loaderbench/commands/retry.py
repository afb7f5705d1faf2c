"""`loaderbench retry`: forgets what failed, and then runs the study, `look` or `tune` again.

It leaves `invalid` rows, since a loader that is sometimes wrong is wrong. With bare `snakemake`,
delete the trial's record instead, and for an install also `results/envs/NAME.json` and the env that
it names.
"""

import argparse
import sys
from pathlib import Path
from typing import NoReturn

from loaderbench.commands import look, study, tune
from loaderbench.errors import UserError
from loaderbench.harness.failed_jobs import forget_failures
from loaderbench.model.ownership import check_results_folder

_STUDIES = {"look": look.run, "tune": tune.run}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("verb", nargs="?", choices=_STUDIES, help="to run again, if not the study")
    study.add_arguments(parser)


def run(asked: argparse.Namespace) -> NoReturn:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--directory", "-d", type=Path, default=Path())
    parser.add_argument("--dry-run", "--dryrun", "-n", action="store_true")
    known = parser.parse_known_args(arguments := asked.for_snakemake)[0]
    if known.dry_run:
        raise UserError("retry removes the records of failures, so it has no dry run.")
    check_results_folder(results := known.directory / "results")
    print(f"Forgot {forget_failures(results)} failed jobs.", file=sys.stderr)
    if arguments and arguments[0] in _STUDIES:
        _STUDIES[arguments[0]](argparse.Namespace(for_snakemake=arguments[1:]))
    study.become_snakemake(arguments)
