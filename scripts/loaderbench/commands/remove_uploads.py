"""`loaderbench remove_uploads`: the rule of that name."""

import argparse
from typing import NoReturn

from loaderbench.commands import study

add_arguments = study.add_arguments


def run(asked: argparse.Namespace) -> NoReturn:
    study.become_snakemake(["remove_uploads", *asked.for_snakemake])
