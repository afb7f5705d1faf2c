"""What rules a trial out once its dataset, format and audit are known."""

from pathlib import Path

from loaderbench.model.consumers import ConsumerSpec
from loaderbench.model.paths import TrialInputs
from loaderbench.model.records import Ending, Status, read_record
from loaderbench.model.writes import WriteRecord
from loaderbench.workloads.medium import Capability, medium_named
from loaderbench_runtime.spec import LoadSpec

_TASKS = {"resnet18": "labels", "resnet50": "labels", "fasterrcnn": "boxes", "clip": "captions"}


def obstacle(
    load: LoadSpec, consumer: ConsumerSpec | None, inputs: TrialInputs, log: Path
) -> Ending | None:
    model = consumer.model if consumer else ""
    if reason := medium_named(load.medium).checks().obstacle(load) or _mismatch(load, model):
        return Ending(Status.UNSUPPORTED, reason)
    ingestion = inputs.ingested and read_record(WriteRecord, inputs.ingested)
    if ingestion and ingestion.status != Status.OK:
        if Path(ingestion.log).exists():
            with log.open("ab") as file:
                file.write(Path(ingestion.log).read_bytes())
        reason = f"ingestion into '{ingestion.spec.format}': {ingestion.reason}"
        return Ending(ingestion.status, reason)
    if inputs.audit and (audit := read_record(Ending, inputs.audit)).status == Status.INVALID:
        return audit
    return None


def _mismatch(load: LoadSpec, model: str) -> str | None:
    if load.groups_by_length and load.processing.padding(load.steps):
        return "its transform gives every sample one length, so batching by length spares nothing"
    if model and not medium_named(load.medium).can(Capability.BUILT_IN_MODELS):
        return f"{model} trains on images, and this dataset has {load.medium}"
    if model and _TASKS[model] != load.task:
        return f"{model} trains on {_TASKS[model]}, and this dataset has {load.task}"
    if model and load.ragged and load.task != "boxes":
        return f"{model} needs images of one size; use train or eval"
    return None
