"""The audit stage: what one recipe does to marker samples under one transform."""

from pathlib import Path

from loaderbench.harness.storage.inventory import Inventory
from loaderbench.harness.trial.run import load_spec
from loaderbench.harness.trial.runner import Runner, open_runner
from loaderbench.model import paths
from loaderbench.model.environment import with_decoder
from loaderbench.model.paths import TrialInputs
from loaderbench.model.plain import from_plain
from loaderbench.model.protocol import TimeLimits
from loaderbench.model.records import Ending, Imports, Status, read_record, write_record
from loaderbench.model.store import StoredDataset
from loaderbench.model.trials import AuditNotes, AuditRecord, AuditSpec
from loaderbench.model.writes import WriteRecord
from loaderbench.system.limits import usable_cores
from loaderbench.workloads.delivery import check_delivery
from loaderbench.workloads.medium import medium_named
from loaderbench.workloads.tasks import AuditTask
from loaderbench_runtime.location import Location

BATCH_SIZE = 16
WORKERS = 2  # so that draws which they share show


def run_audit(
    spec: AuditSpec, inputs: TrialInputs, stamp: str, limits: TimeLimits, log: Path, output: Path
) -> None:
    """Audits a recipe.

    Only `invalid` counts against it; after another failure, its trials say "no audit".
    """
    assert inputs.ingested
    ingestion = read_record(WriteRecord, inputs.ingested)
    record = AuditRecord(Status.FAILED, f"writing the markers: {ingestion.reason}")
    if ingestion.status == Status.OK:
        workers = min(WORKERS, usable_cores())
        task = AuditTask(
            loader=spec.loader,
            plugin=spec.plugin,
            location=Location(str(paths.data_of(inputs.ingested))),
            load=load_spec(spec, inputs, batch_size=BATCH_SIZE, workers=workers),
            reuses_buffers=spec.reuses_buffers,
        )
        with open_runner(with_decoder(inputs.env, inputs.decoder), limits) as runner:
            record = audit(runner, task, inputs.manifest.parent, log)
        if record.status not in (Status.OK, Status.UNSUPPORTED):
            Inventory(inputs.ingested, task.location.url).confirm(read_all=True)
    record.imports.stamp = stamp
    write_record(output, record)


def audit(runner: Runner, task: AuditTask, markers: Path, log: Path) -> AuditRecord:
    if reason := medium_named(task.load.medium).audit().obstacle(task.load.steps):
        return AuditRecord(Status.UNSUPPORTED, reason)
    outcome = runner.run("loaderbench.worker.audit", task, log)
    record = AuditRecord(outcome.status, outcome.reason, Imports(files=outcome.imported))
    if outcome.status == Status.OK:
        record.end_as(_judged(from_plain(AuditNotes, outcome.result), task, markers))
    return record


def _judged(notes: AuditNotes, task: AuditTask, markers: Path) -> Ending:
    index, load = StoredDataset(markers).index, task.load
    for epoch in notes.epochs:
        # Its trials will find the same, and name it in the user's own data.
        if delivery_faults := check_delivery([epoch], index, load).faults:
            return Ending(Status.FAILED, delivery_faults[0])
    ids = [int(Path(index.name[each]).stem) for epoch in notes.epochs for each in epoch.ids]
    faults = medium_named(load.medium).audit().audit_faults(ids, notes.readings, load.steps)
    fault = notes.fault or next(faults, "")
    return Ending(Status.INVALID, f"on marker samples, {fault}") if fault else Ending()
