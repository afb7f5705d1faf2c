"""Starts a worker in an environment, supervises it, and turns however it ends into an outcome."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from loaderbench.harness.process.importers import Importer, importer_for
from loaderbench.harness.process.sandbox import Sandbox, sandbox
from loaderbench.harness.process.shortage import Shortages
from loaderbench.harness.trial.supervision import Observer, Supervision
from loaderbench.model.environment import INHERITED, Environment
from loaderbench.model.locations import WORKER_ENTRY
from loaderbench.model.plain import to_json
from loaderbench.model.protocol import (
    EVENTS,
    LIFELINE,
    LOG,
    REPLIES,
    REQUEST,
    RESULT,
    SHARED_MEMORY_LEDGER,
    Counters,
    Outcome,
    Request,
    TimeLimits,
    note_process,
)
from loaderbench.model.records import Status
from loaderbench.model.storages import Keys
from loaderbench.system.linux import die_with_parent
from loaderbench.system.process_tree import ProcessTree
from loaderbench.system.shared_memory import Ledger, sweep

LOG_LIMIT_BYTES = 1_000_000


class HarnessError(RuntimeError):
    """A fault of ours in a worker. It is no result, and fails the job."""


@contextmanager
def open_runner(
    env: Environment, limits: TimeLimits, keys: Keys = Keys(), fork: bool = True
) -> Iterator["Runner"]:
    """Opens a runner whose workers fork from the env's importer if one is kept, or start afresh."""
    with (
        importer_for(env) if fork else nullcontext() as importer,
        sandbox(env, keys, importer.folder if importer else None) as box,
    ):
        yield Runner(box, limits, importer)


class Runner:
    def __init__(self, box: Sandbox, limits: TimeLimits, importer: Importer | None) -> None:
        self.box, self._limits, self._importer = box, limits, importer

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
            ledger = Ledger(folder / SHARED_MEMORY_LEDGER, self.box.variables)
            supervision = Supervision(*self._start(folder), counters, replies, ledger)
            try:
                outcome = supervision.until_it_ends(events, self._limits, observer)
                if outcome.status not in (Status.OK, Status.UNSUPPORTED):
                    outcome.reason = shortages.explain(outcome.reason, _tail(folder / LOG))
            finally:
                ledger.note(supervision.tree.suspend(), is_last=True)
                for pid in supervision.tree.end():  # some may have begun since that note
                    note_process(folder, pid)
                if self._importer and not supervision.has_forked:
                    self._importer.end()
                _append(log, text := self.box.redact(_tail(folder / LOG)))
            if supervision.our_fault:
                raise HarnessError(
                    f"loaderbench itself failed in {scenario}:\n{text[-3000:]}".strip()
                )
            if outcome.status == Status.OK and supervision.ended_itself:
                outcome.result = json.loads((folder / RESULT).read_text())
        if self._importer and not supervision.has_forked and outcome.status == Status.FAILED:
            fresh = Runner(self.box, self._limits, None)  # it can tell why the import failed
            return fresh.run(scenario, task, log, counters, observer)
        outcome.reason = self.box.redact(outcome.reason)
        outcome.refused_hosts = sorted(self.box.proxy.refused_hosts)
        return outcome

    @contextmanager
    def _folder(self, request: Request) -> Iterator[tuple[Path, int, int]]:
        """Makes a worker's folder, with named pipes since torchrun passes no descriptor to its
        ranks.
        """
        folder = Path(tempfile.mkdtemp(prefix="run-", dir=self.box.folder))
        with ExitStack() as cleaning:
            cleaning.callback(shutil.rmtree, folder)
            cleaning.callback(sweep, folder / SHARED_MEMORY_LEDGER)
            (folder / REQUEST).write_text(to_json(request))
            (folder / LOG).touch()
            pipes = []
            for name in (EVENTS, REPLIES, LIFELINE):
                os.mkfifo(folder / name, 0o600)
                pipes.append(os.open(folder / name, os.O_RDWR))
                cleaning.callback(os.close, pipes[-1])
            yield folder, pipes[0], pipes[1]

    def _start(self, folder: Path) -> tuple[ProcessTree, Callable[[], int | None]]:
        """The worker's processes, and what polls for an exit that no event would report."""
        box, importer = self.box, self._importer
        if importer:
            tree = ProcessTree(importer.start(box.env.python, box.variables).pid, with_root=False)
            tree.end()  # what a killed job left
            importer.ask_to_fork(folder, box.proxy.variables | box.keys.variables)
            return tree, lambda: None if importer.process() else -signal.SIGKILL
        with (folder / LOG).open("ab") as log:
            process = subprocess.Popen(
                [box.env.python, WORKER_ENTRY, folder],
                env=box.variables | box.keys.variables,
                cwd=box.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=die_with_parent,
            )
        return ProcessTree(process.pid, with_root=True), process.poll


def _failed_install(env: str, install_log: str) -> Outcome:
    lines = install_log.strip().splitlines()
    cause = ([line for line in lines if line.lower().startswith("error")] or lines)[-1]
    return Outcome(Status.FAILED, f"the install of env '{env}' failed: {cause[:300]}")


def _tail(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - LOG_LIMIT_BYTES))
        return file.read().decode(errors="replace")


def _append(log: Path, text: str) -> None:
    with log.open("a", encoding="utf-8", errors="replace") as file:
        file.write(text)
