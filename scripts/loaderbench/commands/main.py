"""The `loaderbench` command: one table of verbs, each with a module of its own."""

import argparse
import os
import signal
import sys
from importlib import import_module
from typing import NamedTuple

from loaderbench import VERSION
from loaderbench.errors import UserError
from loaderbench.system.platforms import check_platform

EXIT_BAD_INPUT = 2


class Verb(NamedTuple):
    """A verb, whose module has `add_arguments(parser)`, and `run(asked)` for the exit code."""

    module: str
    summary: str
    starts_snakemake: bool = False  # then its arguments are passed on, as `asked.for_snakemake`
    needs_linux: bool = True
    takes_command: bool = False  # after `--`, as `asked.command`


STUDY = Verb("study", "Benchmarks data loaders, and writes results/report.html.", True)
VERBS = {
    "look": Verb("look", "Takes a first look in about a minute: three recipes of PyTorch.", True),
    "tune": Verb("tune", "Finds the fastest loader and settings, and writes them as code.", True),
    "retry": Verb("retry", "Forgets the jobs that failed or timed out, and runs again.", True),
    "remove_uploads": Verb("remove_uploads", "Removes what runs here put on your storages.", True),
    "inspect": Verb("inspect", "Shows how a dataset is read, with a page of its samples."),
    "watch": Verb("watch", "Shows what your job waits for, and what it gets.", takes_command=True),
    "check": Verb(
        "check", "Rates your own loader, and looks for silent faults.", takes_command=True
    ),
    "convert": Verb("convert", "Writes a whole dataset in a format, for training."),
    "export": Verb("export", "Writes out the loader that a trial measured, to train with."),
    "compare": Verb(
        "compare", "Sets two runs side by side, to find regressions.", needs_linux=False
    ),
}


def main() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # labels may be any text
    if sys.platform == "linux":
        from loaderbench.system.signals import unwind_when_stopped  # Windows has no SIGHUP

        unwind_when_stopped()
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except UserError as error:
        print(f"loaderbench: {error}", file=sys.stderr)
        code = EXIT_BAD_INPUT
    except KeyboardInterrupt:
        code = 128 + signal.SIGINT
    except BrokenPipeError:  # as under `| head`; Python would try to flush once more at its exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 128 + signal.SIGPIPE
    sys.exit(code)


def run(arguments: list[str]) -> int:
    """Imports only the chosen verb's module, since some take seconds."""
    if arguments == ["--version"]:
        print(f"loaderbench {VERSION}")
        return 0
    verb, parser, rest = _chosen(arguments)
    if verb.needs_linux:
        check_platform()
    command = import_module(f"loaderbench.commands.{verb.module}")
    command.add_arguments(parser)
    parser.epilog = (command.__doc__ or "").partition("\n\n")[2]
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    if verb.takes_command:
        ours = rest[: rest.index("--")] if "--" in rest else rest
        asked, unknown = parser.parse_known_args(
            ours, argparse.Namespace(command=rest[len(ours) + 1 :])
        )
        if unknown:
            parser.error(f"unrecognized arguments: {' '.join(unknown)}. Your command goes after --")
        return command.run(asked)
    if not verb.starts_snakemake:
        asked, unknown = parser.parse_known_args(rest)
        if unknown and not getattr(asked, "profile", None):  # which passes them on to Snakemake
            parser.error(f"unrecognized arguments: {' '.join(unknown)}")
        return command.run(argparse.Namespace(**vars(asked), unknown=unknown))
    if {"-h", "--help"} & set(rest):
        parser.print_help()
        return 0
    return command.run(argparse.Namespace(for_snakemake=rest))


def _chosen(arguments: list[str]) -> tuple[Verb, argparse.ArgumentParser, list[str]]:
    """The verb, its parser and its arguments. A first word that is no verb goes to Snakemake."""
    parser = argparse.ArgumentParser("loaderbench", description=STUDY.summary)
    table = parser.add_subparsers(title="verbs, each with its own --help", metavar="[VERB]")
    parsers = {
        name: table.add_parser(name, help=verb.summary, description=verb.summary)
        for name, verb in VERBS.items()
    }
    if arguments and (name := arguments[0]) in VERBS:
        return VERBS[name], parsers[name], arguments[1:]
    return STUDY, parser, arguments
