"""Turns a stage's function into the command that its rule calls."""

import argparse
import errno
import inspect
import json
import os
import signal
import sys
import tempfile
from collections.abc import Callable

from loaderbench.errors import UserError, disk_full
from loaderbench.records import Record


def run_job(stage: Callable[..., None]) -> None:
    """Each parameter becomes a required option, converted by its annotation."""
    parser = argparse.ArgumentParser(description=stage.__doc__)
    for name, parameter in inspect.signature(stage).parameters.items():
        convert = json.loads if parameter.annotation == Record else parameter.annotation
        parser.add_argument(f"--{name.replace('_', '-')}", type=convert, required=True)
    # Unwind on these as on Ctrl-C, so that servers stop and scratch folders go.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _frame: sys.exit(128 + received))
    try:
        stage(**vars(parser.parse_args()))
    except UserError as error:
        sys.exit(f"loaderbench: {error}")
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        sys.exit(f"loaderbench: {disk_full(os.getcwd(), tempfile.tempdir or '/tmp')}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
