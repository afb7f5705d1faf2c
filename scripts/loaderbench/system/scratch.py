"""The mark that every process and scratch folder of one run carries."""

import os
import tempfile

RUN_MARK = "LOADERBENCH_RUN"
IMPORTERS = "LOADERBENCH_IMPORTERS"  # the variable that names their folder


def run_name() -> str:
    """The run's mark. A job without one, as on a node that inherits no variable, names itself."""
    return os.environ.get(RUN_MARK) or f"job{os.getpid()}"


def scratch_prefix(mark: str) -> str:
    return f"lb-{mark}-"


def scratch_folder() -> "tempfile.TemporaryDirectory[str]":
    prefix = scratch_prefix(os.environ.get(RUN_MARK, "alone"))
    return tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)
