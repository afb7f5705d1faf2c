"""Runs some of the user's code in a fork, so that it leaves no trace in their program."""

import fcntl
import gc
import os
import pickle
import random
import signal
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
import torch

from loaderbench_runtime.images.shortcuts.opencv import use_one_thread
from loaderbench_runtime.memory_files import memory_file

LONGEST_S = 120
Result = TypeVar("Result")


class RehearsalError(Exception):
    pass


def rehearse(work: Callable[[], Result]) -> Result:
    """Does the work with the same random numbers each time."""
    with memory_file() as file:
        if not (child := os.fork()):
            _in_the_fork(work, file.fileno())
        try:
            with suppress(ChildProcessError):  # if the program ignores SIGCHLD
                os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        finally:
            with suppress(OSError):
                os.killpg(child, signal.SIGKILL)
                os.waitpid(child, 0)
        file.seek(0)
        try:
            failure, result = pickle.loads(file.read())
        except (EOFError, pickle.UnpicklingError):
            failure = f"it crashed, or took over {LONGEST_S} s"
    if failure:
        raise RehearsalError(failure)
    return result


def _in_the_fork(work: Callable[[], Any], output: int) -> None:
    try:
        os.setsid()
        gc.freeze()  # or the program's garbage would be finalised twice
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(LONGEST_S)
        _detach_files(output)
        torch.set_num_threads(1)  # a thread pool does not survive a fork
        use_one_thread(os.getpid())
        _fix_all_seeds()
        try:
            outcome = "", work()
        except Exception as error:
            outcome = f"{type(error).__name__}: {str(error)[:100]}", None
        with open(output, "wb", closefd=False) as file:
            pickle.dump(outcome, file, pickle.HIGHEST_PROTOCOL)
    finally:
        os._exit(0)


def _detach_files(kept: int) -> None:
    """Gives files positions of their own, and cuts off pipes, sockets and all output."""
    sys.stdout = sys.stderr = nowhere = open(os.devnull, "r+")  # noqa: SIM115
    for descriptor in {*map(int, os.listdir("/proc/self/fd"))} - {kept, nowhere.fileno()}:
        with suppress(OSError):
            kind = os.fstat(descriptor).st_mode
            access = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE
            if (
                descriptor <= 2
                or access == os.O_WRONLY
                or stat.S_ISFIFO(kind)
                or stat.S_ISSOCK(kind)
            ):
                os.dup2(nowhere.fileno(), descriptor)
            elif stat.S_ISREG(kind):
                own = os.open(f"/proc/self/fd/{descriptor}", access)
                os.lseek(own, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
                os.dup2(own, descriptor)
                os.close(own)


def _fix_all_seeds() -> None:
    """Also those of new generators, which WebDataset's shuffle takes from the clock."""
    random.seed(0)
    np.random.seed(0)
    torch.default_generator.manual_seed(0)
    seed, default_rng = random.Random.seed, np.random.default_rng
    random.Random.seed = lambda generator, *_given, **_more: seed(generator, 0)  # type: ignore[method-assign]
    np.random.default_rng = lambda seed=None: default_rng(0 if seed is None else seed)
