"""Runs a child in its sandbox under time limits, and turns however it ends into a result."""

import json
import os
import select
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from loaderbench.process.channel import EVENTS, REPLIES, REQUEST, describe_exit
from loaderbench.process.counters import Counters, read_counters
from loaderbench.process.parentage import die_with_parent
from loaderbench.process.sandbox import Sandbox
from loaderbench.process.shared_memory import sweeping_shared_memory
from loaderbench.process.shortage import Shortages
from loaderbench.process.tree import ProcessTree
from loaderbench.records import Record, Status, write_text

SAMPLE_INTERVAL_S = 0.2
LOG_LIMIT_BYTES = 1_000_000
_SCRIPTS = Path(__file__).parents[2]


@dataclass(frozen=True)
class Limits:
    timeout_s: float
    stall_s: float


@dataclass
class Outcome:
    status: Status = Status.FAILED
    reason: str = ""
    marks: list[Counters] = field(default_factory=list)
    # peaks[i] is the largest summed RSS seen from mark i up to and including mark i + 1.
    peaks: list[int] = field(default_factory=list)


def supervise(
    script: str,
    request: Record,
    box: Sandbox,
    log: Path,
    limits: Limits,
    extra_counters: Callable[[], Counters] = dict,
    secrets: Sequence[str] = (),
    interruption: Callable[[], Outcome | None] | None = None,
) -> Outcome:
    """`interruption` is asked often, and an outcome from it ends the child."""
    (box.folder / REQUEST).write_text(json.dumps(request))
    raw_log = box.folder / "log"
    tree, shortages = ProcessTree(), Shortages(box.folder)
    with sweeping_shared_memory(box.variables):
        try:
            with _child(script, box, raw_log) as (process, events, replies):
                watcher = _Watcher(tree, extra_counters, replies)
                outcome = watcher.watch(process, events, limits, interruption)
            if outcome.status not in (Status.OK, Status.UNSUPPORTED):
                outcome.reason = shortages.explain(outcome.reason, _tail(raw_log))
        finally:
            tree.end()
            write_text(log, redact(_tail(raw_log), secrets))
    if watcher.harness_fault:
        raise RuntimeError(f"loaderbench itself failed in {script}:\n{log.read_text()[-3000:]}")
    outcome.reason = redact(outcome.reason, secrets)
    return outcome


def install_failure(env: Record, log: Path) -> Outcome | None:
    if env["install_log"] is None:
        return None
    write_text(log, env["install_log"])
    lines = env["install_log"].strip().splitlines()
    errors = [line for line in lines if line.lower().startswith("error")]
    return Outcome(
        Status.FAILED,
        f"the install of env '{env['name']}' failed: {(errors or lines)[-1][:300]}",
    )


@contextmanager
def _child(
    script: str, box: Sandbox, log: Path
) -> Iterator[tuple["subprocess.Popen[bytes]", int, int]]:
    events, replies = (_named_pipe(box.folder / name) for name in (EVENTS, REPLIES))
    with log.open("wb") as output:
        process = subprocess.Popen(
            [box.python, _SCRIPTS / script, box.folder],
            env=box.variables,
            cwd=box.folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            preexec_fn=die_with_parent,
        )
    try:
        yield process, events, replies
    finally:
        process.kill()
        process.wait()
        for descriptor in (events, replies):
            os.close(descriptor)


def _named_pipe(path: Path) -> int:
    """Named, since torchrun passes no descriptor on to its ranks."""
    os.mkfifo(path, 0o600)
    return os.open(path, os.O_RDWR)


class _Watcher:
    def __init__(
        self, tree: ProcessTree, extra_counters: Callable[[], Counters], replies: int
    ) -> None:
        self._tree = tree
        self._extra_counters = extra_counters
        self._replies = replies
        self._outcome = Outcome()
        self._peak = 0
        self.harness_fault = False

    def watch(
        self,
        process: "subprocess.Popen[bytes]",
        events: int,
        limits: Limits,
        interruption: Callable[[], Outcome | None] | None,
    ) -> Outcome:
        started = last_heard = sampled = time.monotonic()
        pending = b""
        while True:
            # Polled first: whatever the child said before it exited is then in the pipe.
            exit_code = process.poll()
            if select.select([events], [], [], SAMPLE_INTERVAL_S)[0]:
                last_heard = time.monotonic()
                *lines, pending = (pending + os.read(events, 65536)).split(b"\n")
                if any(self._handle(json.loads(line)) for line in lines):
                    return self._outcome
            elif exit_code is not None:
                return self._end(Status.FAILED, describe_exit(exit_code))
            if interruption and (outcome := interruption()):
                return outcome
            now = time.monotonic()
            if now - sampled >= SAMPLE_INTERVAL_S:
                self._peak, sampled = max(self._peak, self._tree.usage().rss_bytes), now
            if now - last_heard > limits.stall_s:
                return self._end(Status.TIMEOUT, f"no progress for {limits.stall_s:g} s (stall_s)")
            if now - started > limits.timeout_s:
                return self._end(Status.TIMEOUT, f"not done in {limits.timeout_s:g} s (timeout_s)")

    def _handle(self, message: Record) -> bool:
        """True once the child has given its verdict."""
        if message["event"] == "mark":
            self._mark()
            if message["wait"]:
                os.write(self._replies, b".")
        elif message["event"] == "end":
            self.harness_fault = message["status"] not in list(Status)
            if not self.harness_fault:
                self._end(Status(message["status"]), message["reason"])
            return True
        return False

    def _mark(self) -> None:
        counters = self._extra_counters() | read_counters(self._tree)
        if self._outcome.marks:
            self._outcome.peaks.append(max(self._peak, int(counters["rss_bytes"])))
        self._outcome.marks.append(counters)
        self._peak = 0

    def _end(self, status: Status, reason: str) -> Outcome:
        self._outcome.status, self._outcome.reason = status, reason
        return self._outcome


def _tail(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - LOG_LIMIT_BYTES))
        return file.read().decode(errors="replace")


def redact(text: str, secrets: Sequence[str]) -> str:
    for secret in filter(None, secrets):
        text = text.replace(secret, "[secret]")
    return text
