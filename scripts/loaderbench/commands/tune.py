"""`loaderbench tune`: the built-in experiment `tune`.

It writes the winner's `loader.py`, and a `winner.yaml` that measures it again, below
`results/tuning/`. The same command resumes an interrupted search, and a larger `budget_s` continues
a finished one. It tunes one rank, with `access: direct`.
"""

import argparse
from typing import NoReturn

from loaderbench.commands import study

add_arguments = study.add_arguments


def run(asked: argparse.Namespace) -> NoReturn:
    study.become_snakemake([*asked.for_snakemake, "--config", "run=tune"])
