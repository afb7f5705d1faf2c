"""The first half of a trial with `access: copy`: a timed copy to the local disk."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from loaderbench.process.counters import between
from loaderbench.process.sandbox import sandbox
from loaderbench.process.supervise import Limits, supervise
from loaderbench.records import Record, Status
from loaderbench.storage.access import Access
from loaderbench.storage.fetch import FETCHED

_THIS_ENV = {"prefix": sys.prefix, "variables": {}}


@contextmanager
def empty_folder(folder: Path) -> Iterator[Path]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder.resolve()
    finally:
        shutil.rmtree(folder)


def timed_copy(access: Access, folder: Path, log: Path, limits: Limits) -> Record:
    request = {"location": asdict(access.location), "folder": str(folder)}
    with sandbox(_THIS_ENV, access.variables) as box:
        outcome = supervise("fetch.py", request, box, log, limits, access.counters, access.secrets)
        copy: Record = {"status": outcome.status, "reason": outcome.reason}
        if outcome.status == Status.OK:
            copy |= json.loads((box.folder / FETCHED).read_text())
            copy["counters"] = between(*outcome.marks)
    return copy
