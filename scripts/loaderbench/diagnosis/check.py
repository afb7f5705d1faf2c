"""Starts the process that `check` examines, in the user's surroundings, and judges it."""

import os
import pickle
import re
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from loaderbench import ROOT
from loaderbench.diagnosis import examination
from loaderbench.diagnosis.evidence.load import Counters, read_counters
from loaderbench.diagnosis.evidence.observer import Observer
from loaderbench.diagnosis.examination import BEGUN, CALLS, DONE, TASK, CheckTask
from loaderbench.diagnosis.job_process import attaching_variables
from loaderbench.diagnosis.verdicts import Verdict, verdicts_of
from loaderbench.errors import UserError
from loaderbench.system.files import write_text
from loaderbench.system.linux import describe_exit, die_with_parent
from loaderbench.system.process_tree import ProcessTree
from loaderbench.system.secrets import secrets_of, shown_command, without_secrets
from loaderbench.system.shared_memory import Ledger, sweep

LONGEST_START_S = 900  # of a script, up to its first batch
GRACE_S, INTERVAL_S = 1, 0.1
LOG_BYTES, SHOWN_LOG_LINES = 1_000_000, 15
_TRAINS_WITH_RANKS = re.compile(rb"DistributedDataParallel\b|FullyShardedDataParallel\b")
_MAIN = (
    "import sys; sys.path[0] = sys.argv.pop(); "
    "from loaderbench.diagnosis.experiments.function import main; main()"
)


@dataclass
class _Run:
    observer: Observer
    secrets: list[str]
    amiss: str = ""
    counters: list[Counters] = field(default_factory=list)


def check_function(
    python: str, task: CheckTask, ranks_were_asked: bool, log: Path
) -> list[Verdict]:
    run = _run([python, "-c", _MAIN, str(ROOT / "scripts")], task, log)
    script = Path(task.function.rpartition(":")[0]).read_bytes()
    are_meant = ranks_were_asked or bool(_TRAINS_WITH_RANKS.search(script))
    are_meant |= (task.folder / examination.KNOWS_OF_RANKS).exists()
    may_have_one_rank = not are_meant or (task.folder / examination.GETS_A_SAMPLER).exists()
    verdicts = _judged(run, may_have_one_rank)
    calls = (task.folder / CALLS).stat().st_size if (task.folder / CALLS).exists() else 0
    times = "once" if calls == 1 else f"{calls} times, over all processes and ranks"
    verdicts[0].progress.notes.insert(0, f"Your function was called {times}.")
    return verdicts


def check_command(command: Sequence[str], task: CheckTask, log: Path) -> list[Verdict]:
    run = _run(command, task, log)
    if not run.observer.progress and not run.observer.tally.troubles:
        end = "\n".join(log.read_text().splitlines()[-SHOWN_LOG_LINES:])
        raise UserError(
            f"{run.amiss or 'rank 0 was not seen'}. Its output is in {log}.\n{end}".strip()
        )
    return _judged(run, may_have_one_rank=False)


def _judged(run: _Run, may_have_one_rank: bool) -> list[Verdict]:
    verdicts = verdicts_of(run.observer, run.counters, run.amiss, may_have_one_rank, run.secrets)
    for progress in (each.progress for each in verdicts):
        progress.traceback = without_secrets(progress.traceback, run.secrets)
        progress.unproved = {
            k: without_secrets(v, run.secrets) for k, v in progress.unproved.items()
        }
    return verdicts


def _run(command: Sequence[str], task: CheckTask, log: Path) -> _Run:
    (journals := task.folder / "journals").mkdir()
    (task.folder / "task").write_bytes(pickle.dumps(task))
    variables = attaching_variables(journals, at_import=not task.function)
    variables |= dict.fromkeys(
        ("PYTHONDONTWRITEBYTECODE", "PYTHONFAULTHANDLER", "PYTHONUNBUFFERED"), "1"
    )
    run = _Run(Observer(journals), secrets_of([] if task.function else command, os.environ))
    ledger = Ledger(task.folder / "ledger", {})
    with (task.folder / "output").open("w+b") as output:
        try:
            process = subprocess.Popen(
                command,
                env=variables | {TASK: str(task.folder / "task")},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=die_with_parent,
            )
        except OSError as error:
            program = shown_command(command[:1]).text
            raise UserError(f"cannot run {program}: {error.strerror}.") from error
        tree = ProcessTree(process.pid, with_root=True)
        try:
            run.amiss = _follow(process, task, run)
        finally:
            ledger.note(tree.suspend(), is_last=True)
            tree.end()
            sweep(task.folder / "ledger")
            run.observer.update()
            output.seek(max(0, output.seek(0, os.SEEK_END) - LOG_BYTES))
            troubles = (each.traceback or each.reason for each in run.observer.tally.troubles)
            text = output.read().decode(errors="replace") + "".join(troubles)
            write_text(log, without_secrets(text, run.secrets))
    return run


def _follow(process: "subprocess.Popen[bytes]", task: CheckTask, run: _Run) -> str:
    """Waits until the examination is done or its time is up, and returns what went amiss."""
    has_begun = bool(task.function)
    ends = task.ends + GRACE_S if has_begun else time.monotonic() + LONGEST_START_S
    while not (task.folder / DONE).exists():
        time.sleep(INTERVAL_S)
        run.observer.update()
        if not has_begun and (has_begun := (task.folder / BEGUN).exists()):
            ends = time.monotonic() + task.budget_s
        if (task.folder / examination.NO_LOADER).exists():
            raise UserError(
                "your command trains without a DataLoader, so it was stopped at its first step. "
                "Give it to `watch`, or give `check` a FILE.py:FUNCTION that returns its batches."
            )
        if has_begun:
            run.counters.append(read_counters(with_job=True))
        if (code := process.poll()) is not None and task.function:
            return describe_exit(128 - code if code > 128 else code) if code else ""
        if code is not None:
            before = "" if has_begun else " before it asked a DataLoader for a batch to train on"
            return f"your command exited with code {code}{before}"
        if time.monotonic() > ends:
            return "" if has_begun else f"your command asked for no batch in {LONGEST_START_S} s"
    return ""
