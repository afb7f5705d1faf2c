"""Writes datasets in one format and measures cases of one loader, importing its library once."""

import json
import os
import sys
import traceback
from pathlib import Path
from unittest.mock import Mock

from loaderbench.datasets.store import StoredDataset
from loaderbench.ingest.samples import SourceSamples
from loaderbench.plugins import import_entry
from loaderbench.process.channel import Verdict
from loaderbench.trial.measure import import_adapter, measure


def in_a_fork(work, *arguments):
    if os.fork() == 0:
        try:
            work(*arguments)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    os.wait()


def write(name, dataset, folder):
    stored = StoredDataset(Path(dataset))
    samples = SourceSamples(stored, len(stored.index.target), None, Mock())
    import_entry("formats", name, None).write(samples, Path(folder))


def run(request):
    try:
        measure(request, Mock())
    except Verdict as verdict:
        Path(request["shared"], "verdict").write_text(f"{verdict.status}: {verdict}")


if __name__ == "__main__":
    order = json.loads(Path(sys.argv[1]).read_text())
    import_adapter(order["requests"][0], 0)
    for dataset, folder in order["folders"].items():
        in_a_fork(write, order["format"], dataset, folder)
    for request in order["requests"]:
        in_a_fork(run, request)
