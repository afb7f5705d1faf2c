"""The mark that every process and scratch folder of one run carries."""

import os
import tempfile

RUN_MARK = "LOADERBENCH_RUN"


def scratch_prefix(mark: str) -> str:
    return f"lb-{mark}-"


def scratch_folder() -> "tempfile.TemporaryDirectory[str]":
    prefix = scratch_prefix(os.environ.get(RUN_MARK, "alone"))
    return tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)
