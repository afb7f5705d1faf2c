"""What rules a trial out once its dataset, env and format are known."""

from pathlib import Path

from loaderbench.loaders.contract import LoadSpec
from loaderbench.process.supervise import Outcome, install_failure
from loaderbench.records import Record, Status, write_text

_TASKS = {"resnet18": "labels", "resnet50": "labels", "fasterrcnn": "boxes", "clip": "captions"}


def obstacle(
    load: LoadSpec, consumer: Record | None, env: Record, ingestion: Record, log: Path
) -> Outcome | None:
    if reason := _mismatch(load, (consumer or {}).get("model")):
        return Outcome(Status.UNSUPPORTED, reason)
    if failure := install_failure(env, log):
        return failure
    if ingestion["status"] != Status.OK:
        if Path(ingestion["log"]).exists():
            write_text(log, Path(ingestion["log"]).read_text())
        reason = f"ingestion into '{ingestion['spec']['format']}': {ingestion['reason']}"
        return Outcome(Status(ingestion["status"]), reason)
    return None


def _mismatch(load: LoadSpec, model: str | None) -> str | None:
    if load.transform == "decode" and load.mixed_sizes:
        return "'decode' needs images of one size; use train or eval"
    if model and _TASKS[model] != load.task:
        return f"{model} trains on {_TASKS[model]}, and this dataset has {load.task}"
    if model and load.ragged and load.task != "boxes":
        return f"{model} needs images of one size; use train or eval"
    return None
