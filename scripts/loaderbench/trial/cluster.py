"""The other nodes of a trial. Each runs a supervisor of its own, started through a user's command.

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
from pathlib import Path

from loaderbench.loaders.contract import Location
from loaderbench.process.supervise import Outcome
from loaderbench.records import Record, Status
from loaderbench.storage.page_cache import evict
from loaderbench.trial.node import run_node

_NODE_SCRIPT = Path(__file__).parents[2] / "run_node.py"
_READY = "loaderbench is ready\n"
PARTING_S = 15


class OtherNodes:
    def __init__(self, results: Sequence[Future[Record]]) -> None:
        self._results = results

    def failure(self) -> Outcome | None:
        for number, result in enumerate(self._results, 2):
            if result.done() and (ended := result.result())["status"] != Status.OK:
                return Outcome(Status(ended["status"]), f"node {number}: {ended['reason']}")
        return None

    def wait(self) -> list[Record]:
        return [result.result() for result in self._results]


@contextmanager
def other_nodes(commands: Sequence[str], order: Record, log: Path) -> Iterator[OtherNodes]:
    """Their logs are added to `log` at the end."""
    shared = Path(order["request"]["shared"])
    with ThreadPoolExecutor(1 + len(commands)) as pool, ExitStack() as running:
        results = []
        for node, command in enumerate(commands, 1):
            process = running.enter_context(_connection(command, shared / f"node-{node}.errors"))
            theirs = {**order, "request": {**order["request"], "node": node}}
            results.append(pool.submit(_converse, process, command, theirs))
        yield OtherNodes(results)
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


def _converse(process: "subprocess.Popen[str]", command: str, order: Record) -> Record:
    assert process.stdin
    assert process.stdout
    with suppress(OSError, ValueError):
        start = shlex.join([sys.executable, "-Es", str(_NODE_SCRIPT)])
        print(f"exec {start}", file=process.stdin, flush=True)
        # Only now: the shell reads ahead, and a login may print a greeting first.
        if _READY in process.stdout:
            print(json.dumps(order), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())
    process.wait()
    errors = Path(order["request"]["shared"], f"node-{order['request']['node']}.errors")
    cause = "".join(errors.read_text(errors="replace").strip().splitlines()[-1:])[:300]
    return {"status": Status.FAILED, "reason": f"'{command}' ended early: {cause}"}


def serve_node() -> None:
    """Runs on the other node."""
    print(f"\n{_READY}", end="", flush=True)
    order = json.loads(sys.stdin.readline())
    request = order["request"]
    threading.Thread(target=_stop_at_end_of_input, daemon=True).start()
    location = Location(**request["location"])
    page_cache = None if location.on_s3 else evict(Path(location.url))
    result = run_node(order, Path(request["shared"], f"node-{request['node']}.log"))
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    print(json.dumps({**result, "page_cache": page_cache}), flush=True)


def _stop_at_end_of_input() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
