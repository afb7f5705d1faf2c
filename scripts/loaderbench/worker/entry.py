"""Runs the scenario that the runner asks for, and says how it ended.

A scenario is a module here with `run(task, channel)`. If it has `load(task)` too, that makes its
slow imports, which a worker that forks for each request then pays only once.
"""

import importlib
import json
import multiprocessing
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_type_hints

from loaderbench.model.plain import from_plain, to_json
from loaderbench.model.protocol import REQUEST, RESULT, Event, Request, Verdict, note_process
from loaderbench.model.records import Ending, Status
from loaderbench.system.linux import die_with_parent
from loaderbench.worker.channel import Channel
from loaderbench.worker.forking import fork_for_each_request
from loaderbench.worker.users_modules import report_users_modules

LONGEST_TMPDIR = 70
REASON_LENGTH = 500  # so that an event is one atomic write, whichever rank makes it


def main() -> None:
    """The arguments are a run's folder and, for a rank, its scenario. With none, it forks."""
    _shorten_tmpdir()
    if not sys.argv[1:]:
        fork_for_each_request(_load, _serve)
        os._exit(0)
    die_with_parent()
    channel, scenario = Channel(Path(sys.argv[1])), "".join(sys.argv[2:])
    del sys.argv[1:]
    _serve(channel, scenario)
    if not multiprocessing.parent_process():  # torchrun waits for a rank that it forked to return
        os._exit(0)  # libraries hang in their exit handlers; the runner ends what is left


def _shorten_tmpdir() -> None:
    """Shortens TMPDIR, since workers' sockets lie there and such a path has at most 107 bytes."""
    folder = os.environ.get("TMPDIR", "")
    if len(os.fsencode(folder)) > LONGEST_TMPDIR and os.path.isdir(folder):
        os.environ["TMPDIR"] = f"/proc/{os.getpid()}/fd/{os.open(folder, os.O_RDONLY)}"


def _load(channel: Channel) -> None:
    request = _request(channel)
    scenario, task = _scenario(request.scenario, request)
    if hasattr(scenario, "load"):
        scenario.load(task)


def _request(channel: Channel) -> Request:
    return Request(**json.loads((channel.folder / REQUEST).read_text()))


def _serve(channel: Channel, rank_scenario: str = "") -> None:
    """A rank reports only a failure: success is for torchrun to report, once all have ended."""
    note_process(channel.folder, os.getpid())
    # A DataLoader's workers may live too briefly for the runner to see them.
    os.register_at_fork(after_in_child=lambda: note_process(channel.folder, os.getpid()))
    with _reporting_failure(channel) as request:
        scenario, task = _scenario(rank_scenario or request.scenario, request)
        result = scenario.run(task, channel)
        if not rank_scenario:
            (channel.folder / RESULT).write_text(to_json(result))
            channel.send(Event(ending=Ending()))


def _scenario(name: str, request: Request) -> tuple[Any, Any]:
    module = importlib.import_module(name)
    return module, from_plain(get_type_hints(module.run)["task"], request.task)


@contextmanager
def _reporting_failure(channel: Channel) -> Iterator[Request]:
    request = _request(channel)
    report_users_modules(channel.send)
    try:
        yield request
    except Verdict as verdict:
        ending = Ending(verdict.status, str(verdict)[:REASON_LENGTH])
        if request.pip and isinstance(missing := verdict.__cause__, ModuleNotFoundError):
            name = (missing.name or "").partition(".")[0]
            if name not in ("", "loaderbench", *sys.modules):
                advice = f"Add its package, as with: {request.pip} {name}"
                ending = Ending(Status.UNSUPPORTED, f"this Python has no module '{name}'. {advice}")
        channel.send(Event(ending=ending))
    except Exception:
        traceback.print_exc()
        channel.send(Event(our_fault=True))
