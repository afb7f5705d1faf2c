"""The trial stage: one repetition of one combination, supervised, checked and recorded."""

import math
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from loaderbench.harness.process.counters import between
from loaderbench.harness.process.gpus import has_gpu
from loaderbench.harness.process.host import describe_host
from loaderbench.harness.process.overlap import has_overlapped
from loaderbench.harness.process.sandbox import THREAD_VARIABLES
from loaderbench.harness.storage.access import Access, open_folder, open_storage
from loaderbench.harness.trial.cluster import other_nodes
from loaderbench.harness.trial.judge import judge
from loaderbench.harness.trial.node import NodeOrder, run_node
from loaderbench.harness.trial.obstacles import obstacle
from loaderbench.harness.trial.reruns import least_disturbed
from loaderbench.harness.trial.runner import open_runner
from loaderbench.model import paths
from loaderbench.model.datasets import Manifest, Selection
from loaderbench.model.environment import this_environment, with_decoder
from loaderbench.model.paths import SMALL_SAMPLES, TrialInputs
from loaderbench.model.protocol import TimeLimits
from loaderbench.model.records import Ending, Imports, Status, now, read_record, write_record
from loaderbench.model.storages import FetchTask
from loaderbench.model.store import StoredDataset
from loaderbench.model.trials import AuditSpec, Copy, Schedule, TrialRecord, TrialSpec
from loaderbench.model.writes import WriteRecord
from loaderbench.system.scratch import run_name
from loaderbench.workloads.lengths import lengths_in
from loaderbench.workloads.medium import medium_named
from loaderbench.workloads.tasks import EpochsTask, LoaderTask
from loaderbench_runtime.location import Location
from loaderbench_runtime.spec import LoadSpec


def run_trial(
    spec: TrialSpec, inputs: TrialInputs, stamp: str, limits: TimeLimits, log: Path, output: Path
) -> None:
    record = least_disturbed(lambda: _attempt(spec, inputs, stamp, limits, log, output))
    write_record(output, record)


def _attempt(
    spec: TrialSpec, inputs: TrialInputs, stamp: str, limits: TimeLimits, log: Path, output: Path
) -> TrialRecord:
    started, trial = time.monotonic(), Trial(spec, inputs, limits, log, output)
    trial.record.imports = Imports(stamp)
    if found := obstacle(trial.load, spec.consumer, inputs, log):
        trial.record.end_as(found)
    else:
        trial.run()
    if inputs.audit and trial.record.status == Status.OK:
        audit = read_record(Ending, inputs.audit)
        trial.record.checks.passed += f"; no audit: {audit.reason}" if audit.reason else ", audit"
    trial.record.took_s = time.monotonic() - started
    trial.record.overlapped = has_overlapped(time.time() - trial.record.took_s)
    return trial.record


def load_spec(spec: TrialSpec | AuditSpec, inputs: TrialInputs, **others: int) -> LoadSpec:
    """A setting reaches the adapter if LoadSpec has a field of its name."""
    manifest = read_record(Manifest, inputs.manifest)
    consumer = spec.consumer if isinstance(spec, TrialSpec) else None
    known: dict[str, Any] = (
        vars(spec)
        | others
        | {
            "samples": manifest.samples,
            "sample_bytes": manifest.bytes // manifest.samples,
            "task": manifest.task,
            "mixed_sizes": manifest.mixed_sizes,
            "decoding": manifest.decoding,
            "medium": manifest.spec.medium,
            "classes": read_record(Selection, inputs.selection).class_indices,
            "may_use_gpu": not consumer or consumer.device != "cpu",
        }
    )
    load = LoadSpec(**{f.name: known[f.name] for f in fields(LoadSpec) if f.name in known})
    if load.groups_by_length:
        return replace(load, lengths=lengths_in(StoredDataset(inputs.manifest.parent).index, load))
    return load


def schedule_of(load: LoadSpec, selected: int, epochs: int, cut_off: int | None) -> Schedule:
    share = math.ceil(selected / load.ranks)
    to_keep = medium_named(load.medium).checks().samples_to_keep(load)
    return Schedule(
        epochs,
        load.samples,
        min(share, cut_off * load.batch_size) if cut_off else share,
        math.ceil(to_keep / load.ranks),
        cut_off,
        share_is_exact=load.ranks == 1 and not cut_off,
    )


class Trial:
    def __init__(
        self, spec: TrialSpec, inputs: TrialInputs, limits: TimeLimits, log: Path, output: Path
    ) -> None:
        self._inputs, self._limits, self._log, self._output = inputs, limits, log, output
        self._manifest = read_record(Manifest, inputs.manifest)
        self._env = with_decoder(inputs.env, inputs.decoder)
        self.load = load_spec(spec, inputs)
        self.record = TrialRecord(
            spec=spec,
            started=now(),
            log=str(log),
            samples=read_record(Selection, inputs.selection).samples,
            dataset_digest=self._manifest.digest,
            versions=self._env.versions,
            isolation=self._env.isolation,
            host=describe_host(),
            round=f"{run_name()}/{spec.repetition}",
            inputs=inputs,
        )

    def run(self) -> None:
        record, spec = self.record, self.record.spec
        with open_storage(spec.storage, self._inputs.staged, spec.seed) as access:
            before = access.counters()
            if spec.access == "direct":
                self._measure(access)
            else:
                with empty_folder(self._output.with_suffix(".copy")) as folder:
                    record.copy = self._copy(access, folder)
                    record.end_as(record.copy)
                    if record.status == Status.OK:
                        self._measure(open_folder(folder))
            # Over the whole trial, so that one that failed has its faults counted too.
            record.storage_totals = between(before, access.counters())
            access.rule_out_the_storage(record)
            if record.status == Status.OK:
                self._time_small_epochs(access.renewed())

    def _may_fork(self) -> bool:
        """Whether the worker may be a fork.

        CUDA does not survive one, and an import may start it.
        """
        spec = self.record.spec
        return spec.nodes == 1 and not (
            spec.consumer and not spec.consumer.is_emulated and has_gpu()
        )

    def _time_small_epochs(self, access: Access) -> None:
        """Times tiny epochs in one rank, in batches that give every worker a share of the
        samples.
        """
        spec, location = self.record.spec, access.location
        ingested = self._inputs.ingested
        has_copy = self.load.samples >= 4 * SMALL_SAMPLES
        if ingested:
            has_copy = read_record(WriteRecord, ingested).has_small_copy
        if not has_copy or spec.max_batches or spec.warm_up_batches:
            return
        if spec.access == "copy" and ingested:
            location = Location(str(paths.data_of(ingested)))
        small: Any = "index" if location.index else "url"
        batch_size = min(spec.batch_size, math.ceil(SMALL_SAMPLES / max(1, spec.workers)))
        task = LoaderTask(
            loader=spec.loader,
            plugin=spec.plugin,
            location=replace(location, **{small: paths.small_copy(getattr(location, small))}),
            load=replace(
                self.load,
                samples=SMALL_SAMPLES,
                batch_size=batch_size,
                classes=None,
                ranks=1,
                batching="random",
            ),
        )
        with open_runner(self._env, self._limits, access.keys) as runner:
            outcome = runner.run("loaderbench.worker.small_epochs", task, self._log)
        self.record.small_epochs_s = outcome.result or []

    def _copy(self, access: Access, folder: Path) -> Copy:
        with open_runner(this_environment(), self._limits, access.keys, fork=False) as runner:
            task = FetchTask(access.location, folder)
            done = runner.run("loaderbench.worker.fetch", task, self._log, access.counters)
        if done.status != Status.OK:
            return Copy(done.status, done.reason)
        return Copy(elapsed_s=done.result, counters=between(*done.marks))

    def task(self, access: Access, shared: Path) -> EpochsTask:
        spec = self.record.spec
        return EpochsTask(
            loader=spec.loader,
            plugin=spec.plugin,
            location=access.location,
            load=self.load,
            schedule=schedule_of(self.load, self.record.samples, spec.epochs, spec.max_batches),
            dataset=self._inputs.manifest.parent.resolve(),
            shared=shared,
            consumer=spec.consumer,
            class_count=len(self._manifest.classes),
            nodes=spec.nodes,
            interface=spec.cluster.interface,
        )

    def _measure(self, access: Access) -> None:
        record, spec = self.record, self.record.spec
        conditions = record.conditions
        conditions.page_cache, conditions.filesystem = access.page_cache, access.filesystem
        conditions.thread_variables = THREAD_VARIABLES
        conditions.load_average_before = os.getloadavg()[0]
        conditions.free_scratch_bytes = shutil.disk_usage(tempfile.gettempdir()).free
        with empty_folder(self._output.with_suffix(".shared")) as shared:  # all nodes see results/
            task = self.task(access, shared)
            order = NodeOrder(task, self._env, self._limits, access.keys)
            with (
                other_nodes(spec.cluster.commands, order, self._log) as others,
                open_runner(self._env, self._limits, access.keys, self._may_fork()) as runner,
            ):
                first = run_node(runner, task, self._log, access.counters, others.failure)
                reports = others.wait() if first.status == Status.OK else []
                record.end_as((others.failure(first) if reports else None) or first)
            nodes = [first, *(each.outcome for each in reports)]
            conditions.other_nodes = [each.node for each in reports if each.node]
            conditions.refused_hosts = sorted({h for node in nodes for h in node.refused_hosts})
            record.imports.files = first.imported
            if record.status == Status.OK:
                judge(record, task, nodes)


@contextmanager
def empty_folder(folder: Path) -> Iterator[Path]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder.resolve()
    finally:
        shutil.rmtree(folder)
