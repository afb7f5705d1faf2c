"""`loaderbench look`: the built-in experiment `first-look`."""

import argparse
from typing import NoReturn

from loaderbench.commands import study

add_arguments = study.add_arguments


def run(asked: argparse.Namespace) -> NoReturn:
    study.become_snakemake([*asked.for_snakemake, "--config", "run=first-look"])
