"""Runs the user's command with our terminal, and passes on each signal that it has not had."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from loaderbench import ROOT
from loaderbench.diagnosis.events import JOURNALS
from loaderbench.errors import UserError
from loaderbench.system.secrets import shown_command

SITE = ROOT / "scripts" / "site"  # has the sitecustomize by which we attach to a job
PASSED = (
    signal.SIGINT,
    signal.SIGTERM,
    signal.SIGHUP,
    signal.SIGQUIT,
    signal.SIGUSR1,
    signal.SIGUSR2,
)
GRACE_S, WITNESS_S = 10, 0.05


def attaching_variables(journals: Path, at_import: bool = True) -> dict[str, str]:
    """This process's variables, with which any Python that imports torch writes journals."""
    paths = filter(None, [str(SITE), os.environ.get("PYTHONPATH")])
    hook = {"PYTHONPATH": os.pathsep.join(paths)} if at_import else {}
    return {**os.environ, **hook, JOURNALS: str(journals)}


class JobProcess:
    """A signal to the whole process group, as from Ctrl-C, reaches the job by itself.

    Sending it again could break the job's own handler. A witness in the group shows which
    signals those are, by dying of them.
    """

    def __init__(self, command: Sequence[str], variables: Mapping[str, str]) -> None:
        self._received: list[int] = []
        self._stopped: list[psutil.Process] = []
        self._kill_at: float | None = None
        for number in PASSED:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup, for the job too
                signal.signal(number, lambda received, _frame: self._received.append(received))
        try:
            self._process = subprocess.Popen(command, env=variables, close_fds=False)
        except OSError as error:
            program = shown_command(command[:1]).text
            raise UserError(f"cannot run {program}: {error.strerror}.") from error
        self._witness = _witness()

    def exit_code(self, within_s: float) -> int | None:
        """Waits for so long. A job that a signal ended gets the code that a shell would give."""
        time.sleep(within_s)  # Popen.wait would wake many times, and take the job's cores
        while self._received:
            self._pass_on(self._received.pop(0))
        code = self._process.poll()
        if self._kill_at and (code is not None or time.monotonic() > self._kill_at):
            for process in self._stopped:
                with suppress(psutil.Error):
                    process.kill()
        if code is not None:
            self._witness.communicate()
        return code if code is None or code >= 0 else 128 - code

    def _pass_on(self, number: int) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._witness.wait(WITNESS_S)
        if self._witness.returncode is None:
            self._process.send_signal(number)
        else:
            self._witness.communicate()
            self._witness = _witness()

    @property
    def was_stopped(self) -> bool:
        return self._kill_at is not None

    def stop(self) -> None:
        """Asks the job to end, and kills what is left of it once it has, or after a while."""
        if self._kill_at is None:
            self._kill_at = time.monotonic() + GRACE_S
            with suppress(psutil.Error):
                root = psutil.Process(self._process.pid)
                self._stopped = [root, *root.children(recursive=True)]
            self._process.terminate()


def _witness() -> "subprocess.Popen[bytes]":
    """A process that waits until we close its input. It leaves no core file."""
    nowhere = subprocess.DEVNULL
    command = ["/bin/sh", "-c", "ulimit -c 0; read -r line"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere)
