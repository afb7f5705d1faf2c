"""One node's part of a trial: its measured process or ranks, in a sandbox and supervised."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from loaderbench.process.counters import Counters
from loaderbench.process.gpus import gpu_meter, has_gpu
from loaderbench.process.host import describe_host
from loaderbench.process.sandbox import sandbox
from loaderbench.process.supervise import Limits, Outcome, supervise
from loaderbench.records import Record


def run_node(
    order: Record,
    log: Path,
    storage_counters: Callable[[], Counters] = dict,
    interruption: Callable[[], Outcome | None] | None = None,
) -> Record:
    """`order` is plain data, so that it can travel to another node. It holds the storage's keys."""
    request = order["request"]
    if consumer := request["consumer"]:
        request = {**request, "consumer": {**consumer, "machine_has_gpu": has_gpu()}}
    script = "launch_ranks.py" if request["load"]["ranks"] > 1 else "measure.py"
    with sandbox(order["env"], order["variables"]) as box, gpu_meter() as gpu_counters:
        settings_bytes = box.stored_bytes()

        def counters() -> Counters:
            cached = {"cache_bytes": box.stored_bytes() - settings_bytes}
            return storage_counters() | gpu_counters() | cached

        limits = Limits(**order["limits"])
        outcome = supervise(
            script, request, box, log, limits, counters, order["secrets"], interruption
        )
        refused = sorted(box.proxy.refused_hosts)
    return {**asdict(outcome), "refused_hosts": refused, "host": describe_host()}
