"""The scenario of a trial: one adapter's epochs, in one rank."""

import importlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from loaderbench.model.plain import to_json
from loaderbench.model.protocol import Verdict
from loaderbench.model.records import Status
from loaderbench.model.store import StoredDataset
from loaderbench.model.trials import Notes
from loaderbench.worker.adapters import IMPORTS_S, GuardedLoader, import_adapter
from loaderbench.worker.adapters import load as load
from loaderbench.worker.channel import Channel, blame_library
from loaderbench.worker.interruption import Interrupted
from loaderbench.worker.peers import GRACE_S, Alone, Peers
from loaderbench.worker.stopwatch import EpochSource, Stopwatch
from loaderbench.workloads.delivery import check_delivery
from loaderbench.workloads.fingerprints import VALUES
from loaderbench.workloads.tasks import EpochsTask
from loaderbench_runtime.errors import OWN_TARGETS, REMARKS


def run(task: EpochsTask, channel: Channel) -> None:
    spec = task.load = replace(task.load, rank=int(os.environ.get("RANK", 0)))
    channel.asks_for_marks = os.environ.get("LOCAL_RANK", "0") == "0"
    adapter = import_adapter(task)
    imported = time.perf_counter()
    peers = Peers(task.shared, spec.rank, spec.ranks, task.consumer) if spec.ranks > 1 else Alone()
    stopwatch = Stopwatch(task.schedule, channel, peers=peers)
    notes = stopwatch.notes
    with _finding_the_cause(task, notes):
        if task.consumer:
            module = importlib.import_module(f"loaderbench.worker.consumers.{task.consumer.kind}")
            stopwatch.consumer = module.build(task.consumer, task)
            notes.device, stopwatch.lengths = stopwatch.consumer.device, task.padded_lengths
            notes.consumer_setup_s = time.perf_counter() - imported
            task.load = replace(spec, on_cuda=notes.device.kind == "cuda")
        stopwatch.run(lambda: _build(adapter, task, notes))
    notes.import_s, notes.remarks = sum(IMPORTS_S), sorted(REMARKS)
    path = task.notes_file(spec.rank)
    np.savez(path.with_suffix(".npz"), *stopwatch.kept)
    np.save(
        path.with_suffix(".npy"),
        np.concatenate(stopwatch.fingerprints or [np.empty((0, VALUES), np.uint8)]),
    )
    path.write_text(to_json(notes))


def _build(adapter: object, task: EpochsTask, notes: Notes) -> EpochSource:
    loader = GuardedLoader(adapter, task)
    return Interrupted(loader, task, notes) if task.interruption else loader


@contextmanager
def _finding_the_cause(task: EpochsTask, notes: Notes) -> Iterator[None]:
    """An error outside the loader is our fault, unless memory ran out or the loader caused it."""
    try:
        yield
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
        if "DataLoader worker" in text:  # torch raises a worker's death wherever we happen to be
            with blame_library("loading in the background"):
                raise
        if task.consumer and any(sign in text for sign in ("MemoryError", "can't allocate memory")):
            reason = f"the consumer '{task.consumer.name}' ran out of memory: {text}"
            raise Verdict(Status.FAILED, reason) from error
        if task.consumer and task.consumer.model and task.load.runs_own_function:
            reason = f"{task.consumer.model} cannot train on what your transform gives: {text}"
            raise Verdict(Status.FAILED, reason) from error
        for epoch in notes.epochs[-1:]:
            index, so_far = StoredDataset(task.dataset).index, len(epoch.batch_sizes)
            delivery = check_delivery([epoch], index, task.load, so_far, OWN_TARGETS in REMARKS)
            if delivery.faults:
                reason = f"epoch {len(notes.epochs)}: {delivery.faults[0]}"
                raise Verdict(Status.INVALID, reason) from error
        if task.load.ranks > 1:
            time.sleep(GRACE_S)
        raise
