"""The other nodes of a trial. Each has a runner of its own, started through a user's command.

The command gets `sh` as its argument and all else on its standard input: that suits ssh, which
would parse arguments again, and keeps the storage's keys off every command line.
"""

import json
import os
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from loaderbench.harness.process.host import describe_host
from loaderbench.harness.storage.access import evict_in_place
from loaderbench.harness.storage.page_cache import evict
from loaderbench.harness.trial.node import NodeOrder, run_node
from loaderbench.harness.trial.runner import HarnessError, open_runner
from loaderbench.model.locations import JOB_ENTRY, this_python
from loaderbench.model.plain import from_plain, to_json
from loaderbench.model.protocol import Outcome, order
from loaderbench.model.records import Ending, Status
from loaderbench.model.trials import Node

_READY = "loaderbench is ready\n"
PARTING_S = 15


@dataclass
class NodeReport:
    outcome: Outcome
    node: Node | None = None
    our_fault: str = ""


class OtherNodes:
    def __init__(self, reports: Sequence[Future[NodeReport]]) -> None:
        self._reports = reports

    def failure(self, _first_node: Outcome) -> Ending | None:
        for number, report in enumerate(self._reports, 2):
            if report.done() and (ended := report.result().outcome).status != Status.OK:
                if fault := report.result().our_fault:
                    raise HarnessError(f"node {number}: {fault}")
                return Ending(ended.status, f"node {number}: {ended.reason}")
        return None

    def wait(self) -> list[NodeReport]:
        return [report.result() for report in self._reports]


@contextmanager
def other_nodes(commands: Sequence[str], first: NodeOrder, log: Path) -> Iterator[OtherNodes]:
    """Starts the other nodes, and adds their logs to `log` at the end."""
    shared = first.task.shared
    with ThreadPoolExecutor(1 + len(commands)) as pool, ExitStack() as running:
        reports = []
        for node, command in enumerate(commands, 1):
            process = running.enter_context(_connection(command, shared / f"node-{node}.errors"))
            theirs = replace(first, task=replace(first.task, node=node))
            reports.append(pool.submit(_converse, process, command, theirs))
        yield OtherNodes(reports)
    with log.open("a", encoding="utf-8") as file:
        for path in sorted(shared.glob("node-*")):
            if text := path.read_text(errors="replace"):
                file.write(f"--- node {1 + int(path.stem.removeprefix('node-'))}\n{text}")


@contextmanager
def _connection(command: str, errors: Path) -> Iterator["subprocess.Popen[str]"]:
    with errors.open("wb") as output:
        process = subprocess.Popen(
            f"exec {command} sh",
            shell=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=output,
            text=True,
            errors="replace",
        )
    try:
        yield process
    finally:
        assert process.stdin
        with suppress(OSError):
            process.stdin.close()  # the node stops its ranks when its input ends
        with suppress(subprocess.TimeoutExpired):
            process.wait(PARTING_S)
        process.kill()
        process.wait()


def _converse(process: "subprocess.Popen[str]", command: str, theirs: NodeOrder) -> NodeReport:
    assert process.stdin
    assert process.stdout
    with suppress(OSError, ValueError):
        start = shlex.join([*this_python(), str(JOB_ENTRY), order(f"{__name__}.serve_node")])
        print(f"exec {start}", file=process.stdin, flush=True)
        # Only now: the shell reads ahead, and a login may print a greeting first.
        if _READY in process.stdout:
            print(to_json(theirs), file=process.stdin, flush=True)
            return from_plain(NodeReport, json.loads(process.stdout.readline()))
    process.wait()
    errors = theirs.task.shared / f"node-{theirs.task.node}.errors"
    cause = "".join(errors.read_text(errors="replace").strip().splitlines()[-1:])[:300]
    return NodeReport(Outcome(Status.FAILED, f"'{command}' ended early: {cause}"))


def serve_node() -> None:
    """Runs on the other node."""
    print(f"\n{_READY}", end="", flush=True)
    mine = from_plain(NodeOrder, json.loads(sys.stdin.readline()))
    threading.Thread(target=_stop_at_end_of_input, daemon=True).start()
    task, location = mine.task, mine.task.location
    node = Node(describe_host(), None)
    if not location.on_s3:
        node.page_cache = evict_in_place(location) if location.index else evict(Path(location.url))
    try:
        with open_runner(mine.env, mine.limits, mine.keys) as runner:
            report = NodeReport(run_node(runner, task, task.shared / f"node-{task.node}.log"), node)
    except HarnessError as error:
        report = NodeReport(Outcome(Status.FAILED), our_fault=str(error))
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    print(to_json(report), flush=True)


def _stop_at_end_of_input() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
