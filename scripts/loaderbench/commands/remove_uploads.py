"""`loaderbench remove_uploads`: the rule of that name.

Uploads go under `PREFIX/loaderbench/` and are noted in `results/uploads/`, so run this before you
delete `results/`. It removes nothing else. A versioned bucket keeps their old versions.
"""

import argparse
from typing import NoReturn

from loaderbench.commands import study

add_arguments = study.add_arguments


def run(asked: argparse.Namespace) -> NoReturn:
    study.become_snakemake(["remove_uploads", *asked.for_snakemake])
