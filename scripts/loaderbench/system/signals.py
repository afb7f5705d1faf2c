"""Lets a process that is told to stop clean up first."""

import os
import signal
import sys

_STOPS = (signal.SIGTERM, signal.SIGHUP)


def unwind_when_stopped() -> None:
    """Makes SIGTERM and SIGHUP unwind as Ctrl-C does, so that servers stop and scratch folders go.

    A fork must not inherit this. Python runs a handler only between bytecodes, so a child that is
    about to wait on a lock misses the signal for ever. Signals are held until it has let go.
    """

    def in_the_child() -> None:
        for number in _STOPS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS)

    for number in _STOPS:
        signal.signal(number, lambda received, _frame: sys.exit(128 + received))
    os.register_at_fork(
        before=lambda: signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS),
        after_in_parent=lambda: signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS),
        after_in_child=in_the_child,
    )
