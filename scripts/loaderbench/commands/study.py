"""`loaderbench` without a verb: prepares the arguments, then becomes Snakemake.

It takes Snakemake's arguments, whose own messages go to `.snakemake/log/` unless you add
`--verbose`. Bad input exits with 2, as in every verb. In a clone that has Snakemake 9.27 and conda,
`snakemake --cores all` does the same.

If a run is cut short, type the same command again. Finished jobs are kept, and damaged copies of
the data are written anew. A second run in the same folder is refused, and so is one that would not
fit on the disk by a rough estimate, which leaves out the envs.

In Docker, pass `--shm-size`. A cgroup's limits count as the machine's. On a filesystem without
locks, start only one run at a time. For Slurm, see profiles/slurm/config.yaml. For a machine
without a network, collect the wheels with `pip wheel .` on a like one, install them with `pip
install --no-index --find-links`, and set the key `python`.
"""

import argparse
import os
import shutil
import sys
from importlib.util import find_spec
from itertools import pairwise, takewhile
from pathlib import Path
from tempfile import mkdtemp
from typing import NoReturn

from loaderbench import ROOT
from loaderbench.errors import UserError
from loaderbench.model.locations import (
    BRIEF,
    GATHERED_OPTIONS,
    cache_folder,
    conda_folder,
    is_writable,
    this_python,
)
from loaderbench.system.limits import usable_cores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the common options for --help. Snakemake is what parses them."""
    add = parser.add_argument
    add(
        "--config",
        metavar="KEY=VALUE",
        help="data=PATH runs on your data, python=PATH in your own Python without conda, and "
        "preset=NAME a ready-made study, which scale=0.1 shrinks",
    )
    add("--configfile", metavar="FILE", help="merge your config over the defaults")
    add("--directory", metavar="FOLDER", help="work there, and not in the current folder")
    add("--profile", metavar="slurm", help="send the jobs to Slurm, each with a node to itself")
    add("-n", action="store_true", help="show what would run, and the time and disk to expect")
    add("--version", action="store_true", help="print loaderbench's version")
    add("--verbose", action="store_true", help="show Snakemake's messages, and not only log them")
    parser.epilog = (
        "Any other argument goes to Snakemake. Envs are kept in $LOADERBENCH_CACHE, by default "
        "~/.cache/loaderbench."
    )


def run(asked: argparse.Namespace) -> NoReturn:
    become_snakemake(asked.for_snakemake)


def become_snakemake(arguments: list[str]) -> NoReturn:
    for spellings in GATHERED_OPTIONS:
        arguments = _gathered(arguments, spellings)
    if "--verbose" not in arguments:
        os.environ[BRIEF] = str(os.getpid())
    arguments = with_our_profile(arguments)
    os.environ["PATH"] = f"{conda_folder()}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    os.environ["PWD"] = os.getcwd()
    if "remove_uploads" in arguments:  # last, an option that takes several values would swallow it
        arguments.insert(0, arguments.pop(arguments.index("remove_uploads")))
    _check_config_files(arguments)
    os.execv(sys.executable, snakemake_command(ROOT / "Snakefile", arguments))


def _check_config_files(arguments: list[str]) -> None:
    """Reads the YAML files first, since Snakemake's error names neither the file nor the line."""
    if "--configfile" in arguments:
        from loaderbench.commands.options import read_config_file  # which imports the planner

        for name in takewhile(_is_a_value, arguments[arguments.index("--configfile") + 1 :]):
            if not name.endswith(".json"):
                read_config_file(name)


def _is_a_value(argument: str) -> bool:
    return not argument.startswith("-")


def snakemake_command(snakefile: Path, arguments: list[str]) -> list[str]:
    _find_a_cache_for_snakemake()
    cores = "all" if usable_cores() == len(os.sched_getaffinity(0)) else usable_cores()
    ours = ["--cores", cores, "--conda-prefix", cache_folder() / "envs", "--snakefile", snakefile]
    return [*this_python(), "-P", "-m", "snakemake", *map(str, ours), *arguments]


def _find_a_cache_for_snakemake() -> None:
    """Points Snakemake at a writable cache, since HOME is often read-only in a container."""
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


def with_our_profile(arguments: list[str]) -> list[str]:
    """Replaces `--profile slurm` with the path of our profile.

    A user's own is named by its path.
    """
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
        elif is_inside and _is_a_value(argument):
            values.append(argument)
        else:
            kept.append(argument)
            is_inside = False
    if place is None:
        return kept
    # After --config=KEY=VALUE a target may follow, which the longer list would swallow.
    targets = list(takewhile(_is_a_value, kept[place:]))
    return [*targets, *kept[:place], spellings[0], *values, *kept[place + len(targets) :]]
