"""The `loaderbench` command: prepares the arguments, then becomes Snakemake."""

import argparse
import os
import shutil
import sys
from importlib import import_module
from importlib.util import find_spec
from itertools import pairwise, takewhile
from pathlib import Path
from tempfile import mkdtemp
from typing import NoReturn

from loaderbench.errors import UserError
from loaderbench.limits import usable_cores
from loaderbench.model.locations import (
    BRIEF,
    GATHERED_OPTIONS,
    ROOT,
    cache_folder,
    conda_folder,
    is_writable,
    this_python,
)
from loaderbench.model.ownership import check_results_folder
from loaderbench.platforms import check_platform
from loaderbench.retry import forget_failures

USAGE = """\
usage: loaderbench [look | tune | retry | remove_uploads] [Snakemake's arguments]
       loaderbench inspect SOURCE
       loaderbench check FILE.py:FUNCTION
       loaderbench convert SOURCE DEST --format NAME
       loaderbench export RECORD [FILE]
       loaderbench compare OLD NEW

Benchmarks data loaders and writes results/report.html under the current folder.

  --config data=PATH   run the default study on your images
  --config python=PATH run the loaders in your own Python, without conda
  --configfile FILE    merge your config over the defaults
  --directory FOLDER   work there instead
  --config preset=NAME a ready-made study; add scale=0.1 to shrink it
  --profile slurm      send the jobs to Slurm, each with a node to itself
  -n                   show what would run, and the time and disk to expect
  --verbose            show all of Snakemake's messages, which else go to .snakemake/log/
  look                 a first look in about a minute: PyTorch, stock and tuned
  tune                 find the fastest loader and settings, and write them out as code
  retry                first forget the installs, trials and probes that failed or timed out
  remove_uploads       remove what runs in this folder put on your storages
  inspect              show how a dataset is read, in seconds, with a page of its samples
  check                rate your own loader and look for silent faults; exits with 1 on a fault
  convert              write a whole dataset in a format, for training
  export               write out the loader that a trial measured, as Python to train with
  compare              set two result folders side by side; exits with 1 on a regression

Any other argument goes to Snakemake. Envs are kept in $LOADERBENCH_CACHE, by default
~/.cache/loaderbench."""

EXPERIMENTS = {"tune": "tune", "look": "first-look"}


def main() -> None:
    try:
        _run(sys.argv[1:])
    except UserError as error:
        sys.exit(f"loaderbench: {error}")


def _run_without_snakemake(verb: str, arguments: list[str]) -> NoReturn:
    """Bad input exits with 2, as it does in a benchmark."""
    try:
        check_platform()
        from loaderbench.process.job import unwind_when_stopped  # which needs Linux

        unwind_when_stopped()
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # labels may be any text
        sys.exit(getattr(import_module(f"loaderbench.{verb}.command"), verb)(arguments))
    except UserError as error:
        print(f"loaderbench: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def _run(arguments: list[str]) -> NoReturn:
    if arguments[:1] in (["check"], ["convert"], ["inspect"]):
        _run_without_snakemake(arguments[0], arguments[1:])
    if {"-h", "--help"} & set(arguments):
        print(USAGE)
        sys.exit(0)
    if arguments[:1] == ["compare"]:
        from loaderbench.analysis.compare_command import compare  # SciPy is slow to import

        sys.exit(compare(arguments[1:]))
    check_platform()
    if arguments[:1] == ["export"]:
        from loaderbench.export.command import export

        export(arguments[1:])
        sys.exit(0)

    if arguments[:1] == ["retry"]:
        del arguments[0]
        _retry(arguments)
    if experiment := EXPERIMENTS.get("".join(arguments[:1])):
        arguments = [*arguments[1:], "--config", f"run={experiment}"]
    for spellings in GATHERED_OPTIONS:
        arguments = _gathered(arguments, spellings)
    if "--verbose" not in arguments:
        os.environ[BRIEF] = str(os.getpid())
    arguments = _with_our_profile(arguments)
    cache = cache_folder()
    os.environ["PATH"] = f"{conda_folder()}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    os.environ["PWD"] = os.getcwd()
    _find_a_cache_for_snakemake()
    cores = "all" if usable_cores() == len(os.sched_getaffinity(0)) else usable_cores()
    ours = ["--cores", cores, "--conda-prefix", cache / "envs", "--snakefile", ROOT / "Snakefile"]
    if "remove_uploads" in arguments:  # last, an option that takes several values would swallow it
        arguments.insert(0, arguments.pop(arguments.index("remove_uploads")))
    os.execv(sys.executable, [*this_python(), "-P", "-m", "snakemake", *map(str, ours), *arguments])


def _find_a_cache_for_snakemake() -> None:
    """It needs one to start, and in a container HOME is often read-only."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    if not is_writable(usual / "snakemake"):
        places = cache_folder() / "xdg", Path(".snakemake", "xdg").resolve()
        os.environ["XDG_CACHE_HOME"] = str(next(filter(is_writable, places), "")) or mkdtemp()


def _spaced(arguments: list[str], option: str) -> list[str]:
    return [
        part
        for each in arguments
        for part in (each.split("=", 1) if each.startswith(f"{option}=") else [each])
    ]


def _with_our_profile(arguments: list[str]) -> list[str]:
    """`slurm` is ours, wherever we are installed. A user's own is named by its path."""
    spaced = _spaced(arguments, "--profile")
    for place, pair in enumerate(pairwise(spaced), 1):
        if pair == ("--profile", "slurm"):
            if not shutil.which("sbatch"):
                raise UserError("--profile slurm: `sbatch` is not on this machine's PATH.")
            if not find_spec("snakemake_executor_plugin_slurm"):
                raise UserError("--profile slurm: install loaderbench with its extra, [slurm].")
            return [*spaced[:place], str(ROOT / "profiles" / "slurm"), *spaced[place + 1 :]]
    return arguments


def _gathered(arguments: list[str], spellings: tuple[str, ...]) -> list[str]:
    """Moves all values of a repeated option behind its first use. Snakemake heeds only the last."""
    kept, values, place, is_inside = list[str](), list[str](), None, False
    for argument in arguments:
        option, is_joined, value = argument.partition("=")
        if option in spellings:
            place, is_inside = len(kept) if place is None else place, not is_joined
            values += [value] if is_joined else []
        elif is_inside and not argument.startswith("-"):
            values.append(argument)
        else:
            kept.append(argument)
            is_inside = False
    if place is None:
        return kept
    # After --config=KEY=VALUE a target may follow, which the longer list would swallow.
    targets = list(takewhile(lambda each: not each.startswith("-"), kept[place:]))
    return [*targets, *kept[:place], spellings[0], *values, *kept[place + len(targets) :]]


def _retry(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--directory", "-d", type=Path, default=Path())
    parser.add_argument("--dry-run", "--dryrun", "-n", action="store_true")
    known = parser.parse_known_args(arguments)[0]
    if known.dry_run:
        raise UserError("retry removes the records of failures, so it has no dry run.")
    check_results_folder(known.directory / "results")
    print(f"Forgot {forget_failures(known.directory / 'results')} failed jobs.", file=sys.stderr)
