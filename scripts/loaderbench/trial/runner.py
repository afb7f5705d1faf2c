"""Starts a worker in an environment, supervises it, and turns however it ends into an outcome."""

import json
import os
import select
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from loaderbench.linux import describe_exit, die_with_parent
from loaderbench.model.environment import INHERITED, Environment
from loaderbench.model.locations import WORKER_ENTRY
from loaderbench.model.plain import from_plain, to_json
from loaderbench.model.protocol import (
    EVENTS,
    LOG,
    REPLIES,
    REQUEST,
    RESULT,
    Counters,
    Event,
    Outcome,
    Request,
    TimeLimits,
)
from loaderbench.model.records import Ending, Status
from loaderbench.process.counters import read_counters
from loaderbench.process.sandbox import Keys, Sandbox, sandbox
from loaderbench.process.shared_memory import sweeping_shared_memory
from loaderbench.process.shortage import Shortages
from loaderbench.process.tree import ProcessTree

SAMPLE_INTERVAL_S = 0.2
LOG_LIMIT_BYTES = 1_000_000

# Is asked often, with what is known so far. An ending from it stops the worker.
Observer = Callable[[Outcome], Ending | None]


class HarnessError(RuntimeError):
    """A fault of ours in a worker. It is no result, and fails the job."""


@contextmanager
def open_runner(
    env: Environment, limits: TimeLimits, keys: Keys = Keys(), fork: bool = False
) -> Iterator["Runner"]:
    """With `fork`, one process imports the library, and each worker is a fork of that."""
    with sandbox(env, keys) as box, sweeping_shared_memory(box.variables):
        runner = Runner(box, limits, fork)
        try:
            yield runner
        finally:
            runner.end_process()


class Runner:
    def __init__(self, box: Sandbox, limits: TimeLimits, fork: bool) -> None:
        self.box, self._limits, self._fork = box, limits, fork
        self._process: subprocess.Popen[bytes] | None = None

    def run(
        self,
        scenario: str,
        task: object,
        log: Path,
        counters: Callable[[], Counters] = dict,
        observer: Observer = lambda _outcome: None,
    ) -> Outcome:
        """Adds to `log`. Name the scenario in full and literally: a job's digest goes by that."""
        env, shortages = self.box.env, Shortages(self.box.folder)
        if env.install_log is not None:
            _append(log, env.install_log)
            return _failed_install(env.name, env.install_log)
        pip = f"{shlex.quote(env.python)} -m pip install" if env.isolation == INHERITED else None
        with self._folder(Request(scenario, task, pip)) as (folder, events, replies):
            watch = _Watch(self._start(folder), self._fork, counters, replies)
            try:
                outcome = watch.until_it_ends(events, self._limits, observer)
                if outcome.status not in (Status.OK, Status.UNSUPPORTED):
                    outcome.reason = shortages.explain(outcome.reason, _tail(folder / LOG))
            finally:
                if not watch.has_forked:
                    self.end_process()
                watch.tree.end()
                _append(log, text := self.box.redact(_tail(folder / LOG)))
            if watch.our_fault:
                raise HarnessError(
                    f"loaderbench itself failed in {scenario}:\n{text[-3000:]}".strip()
                )
            if outcome.status == Status.OK and watch.ended_itself:
                outcome.result = json.loads((folder / RESULT).read_text())
        outcome.reason = self.box.redact(outcome.reason)
        outcome.refused_hosts = sorted(self.box.proxy.refused_hosts)
        return outcome

    @contextmanager
    def _folder(self, request: Request) -> Iterator[tuple[Path, int, int]]:
        """Its pipes are named, since torchrun passes no descriptor on to its ranks."""
        (folder := self.box.folder / "run").mkdir()
        with sweeping_shared_memory(self.box.variables), ExitStack() as cleaning:
            cleaning.callback(shutil.rmtree, folder)
            (folder / REQUEST).write_text(to_json(request))
            (folder / LOG).touch()
            pipes = []
            for name in (EVENTS, REPLIES):
                os.mkfifo(folder / name, 0o600)
                pipes.append(os.open(folder / name, os.O_RDWR))
                cleaning.callback(os.close, pipes[-1])
            yield folder, pipes[0], pipes[1]

    def _start(self, folder: Path) -> "subprocess.Popen[bytes]":
        if self._process is None or self._process.poll() is not None:
            with (folder / LOG).open("ab") as log:
                self._process = subprocess.Popen(
                    [self.box.env.python, WORKER_ENTRY, *([] if self._fork else [folder])],
                    bufsize=0,
                    env=self.box.variables,
                    cwd=self.box.folder,
                    stdin=subprocess.PIPE if self._fork else subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    preexec_fn=die_with_parent,
                )
        if self._process.stdin:
            self._process.stdin.write(f"{to_json(folder)}\n".encode())
        return self._process

    def end_process(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None


def _failed_install(env: str, install_log: str) -> Outcome:
    lines = install_log.strip().splitlines()
    cause = ([line for line in lines if line.lower().startswith("error")] or lines)[-1]
    return Outcome(Status.FAILED, f"the install of env '{env}' failed: {cause[:300]}")


class _Watch:
    def __init__(
        self,
        process: "subprocess.Popen[bytes]",
        fork: bool,
        counters: Callable[[], Counters],
        replies: int,
    ) -> None:
        self._process, self._counters, self._replies = process, counters, replies
        self.tree = ProcessTree(process.pid, with_root=not fork)
        self._outcome, self._peak = Outcome(), 0
        self.has_forked = self.our_fault = self.ended_itself = False

    def until_it_ends(self, events: int, limits: TimeLimits, observer: Observer) -> Outcome:
        started = last_heard = time.monotonic()
        pending, sampled, ending = b"", 0.0, None
        while not ending:
            # Polled first: whatever the worker said before it exited is then in the pipe.
            exit_code = self._process.poll()
            if select.select([events], [], [], SAMPLE_INTERVAL_S)[0]:
                last_heard = time.monotonic()
                *lines, pending = (pending + os.read(events, 65536)).split(b"\n")
                heard = (from_plain(Event, json.loads(line)) for line in lines)
                ending = next(filter(None, map(self._handle, heard)), None)
            elif exit_code is not None:
                ending = Ending(Status.FAILED, describe_exit(exit_code))
            now = time.monotonic()
            if now - sampled >= SAMPLE_INTERVAL_S:
                self._outcome.rss_bytes, sampled = self.tree.usage().rss_bytes, now
                self._peak = max(self._peak, self._outcome.rss_bytes)
            if not ending or ending == Ending():  # a worker's last events may come with its end
                ending = observer(self._outcome) or ending
            ending = ending or _overdue(now - last_heard, now - started, limits)
        self._outcome.end_as(ending)
        return self._outcome

    def _handle(self, event: Event) -> Ending | None:
        outcome = self._outcome
        if event.mark:
            counters = self._counters() | read_counters(self.tree)
            if outcome.marks:
                outcome.peaks.append(max(self._peak, int(counters["rss_bytes"])))
            outcome.marks.append(counters)
            self._peak = 0
        if event.awaits_reply:
            os.write(self._replies, b".")
        outcome.batches += filter(None, [event.batch])
        outcome.imported.update(filter(None, [event.imported]))
        self.has_forked |= event.forked
        self.our_fault, self.ended_itself = event.our_fault, bool(event.ending)
        if event.exit_code is not None:
            return Ending(Status.FAILED, describe_exit(event.exit_code))
        return Ending(Status.FAILED) if event.our_fault else event.ending


def _overdue(silent_s: float, running_s: float, limits: TimeLimits) -> Ending | None:
    if silent_s > limits.stall_s:
        return Ending(Status.TIMEOUT, f"no progress for {limits.stall_s:g} s (stall_s)")
    if running_s > limits.timeout_s:
        return Ending(Status.TIMEOUT, f"not done in {limits.timeout_s:g} s (timeout_s)")
    return None


def _tail(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - LOG_LIMIT_BYTES))
        return file.read().decode(errors="replace")


def _append(log: Path, text: str) -> None:
    with log.open("a", encoding="utf-8", errors="replace") as file:
        file.write(text)
