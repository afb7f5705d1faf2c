"""An importer: makes each request's slow imports once, and forks a worker for it."""

import fcntl
import gc
import json
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from loaderbench.model.protocol import LIFELINE, LOG, Event
from loaderbench.system.linux import adopt_orphans, die_with_parent
from loaderbench.worker.channel import Channel
from loaderbench.worker.users_modules import report_users_modules


def fork_for_each_request(
    load: Callable[[Channel], None], serve: Callable[[Channel], None]
) -> None:
    """Serves requests. If `load` fails, this process ends, and a fresh worker reports the cause."""
    adopt_orphans()
    users_modules: list[Event] = []
    for line in sys.stdin:
        folder, variables = json.loads(line)
        channel = Channel(Path(folder), is_forked=True)
        with (channel.folder / LOG).open("ab") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        report_users_modules(users_modules.append)
        gc.disable()  # an import makes many objects and next to no garbage
        load(channel)
        gc.enable()
        gc.freeze()  # or each fork's first collection would copy all the library's objects
        if not (worker := os.fork()):
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.environ.update(variables)
            _die_with_the_job(channel.folder / LIFELINE)
            for event in (Event(forked=True), *users_modules):
                channel.send(event)
            serve(channel)
            os._exit(0)
        channel.send(Event(exit_code=os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])))
        with suppress(ChildProcessError):
            while os.wait():
                pass
        channel.close()


def _die_with_the_job(lifeline: Path) -> None:
    """The job is not our parent, so the kernel kills our group when the job's end closes."""
    die_with_parent()
    os.setsid()
    descriptor = os.open(lifeline, os.O_RDONLY | os.O_NONBLOCK)
    fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(descriptor, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_ASYNC)
