"""Runs one stage as a job. Its order is JSON: the stage's name, a digest, and its arguments."""

import argparse
import importlib
import json
import os
import signal
import sys
import tempfile
from contextlib import nullcontext
from functools import partial
from typing import get_type_hints

from loaderbench.errors import NO_SPACE, UserError, disk_full
from loaderbench.harness.process.overlap import marked_as_timed
from loaderbench.harness.process.slurm_memory import run_keeping_its_record
from loaderbench.harness.process.watchdog import start_watchdog
from loaderbench.model.locations import WHOLE_MACHINE
from loaderbench.model.plain import from_plain
from loaderbench.system.signals import unwind_when_stopped


def main() -> None:
    """The options are what must rerun nothing when it changes. A stage takes those it names."""
    parser = argparse.ArgumentParser()
    parser.add_argument("order", type=json.loads)
    parser.add_argument("--limits", type=json.loads)
    parser.add_argument("--cores", type=int)
    parser.add_argument("--machine", type=int, help="its share; a timed job has the whole")
    parser.add_argument("--log")
    parser.add_argument("--output", nargs="*", default=[])
    given = parser.parse_args()
    if given.limits:
        start_watchdog(given.limits["stall_s"])
    unwind_when_stopped()
    module, _, name = given.order["stage"].rpartition(".")
    stage = getattr(importlib.import_module(module), name)
    offered = vars(given) | {"output": next(iter(given.output), None)} | given.order["arguments"]
    wanted = {key: kind for key, kind in get_type_hints(stage).items() if key != "return"}
    try:
        job = partial(stage, **{k: from_plain(kind, offered[k]) for k, kind in wanted.items()})
        with marked_as_timed() if given.machine == WHOLE_MACHINE else nullcontext():
            run_keeping_its_record(job, given.order, given.output)
    except UserError as error:
        sys.exit(f"loaderbench: {error}")
    except OSError as error:
        if error.errno not in NO_SPACE:
            raise
        sys.exit(f"loaderbench: {disk_full(os.getcwd(), tempfile.tempdir or '/tmp')}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
