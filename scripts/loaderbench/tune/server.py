"""Imports one adapter once, then forks for each probe. Runs inside the library's env.

Requests and answers are lines of JSON. A probe reports its batches until the tuner ends it.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Any

from loaderbench.loaders.contract import LoadSpec, Location
from loaderbench.process.channel import Verdict
from loaderbench.process.parentage import adopt_orphans, die_with_parent
from loaderbench.records import Record
from loaderbench.trial.measure import GuardedLoader, import_adapter


def serve_probes() -> None:
    answers = os.dup(1)
    os.dup2(2, 1)  # libraries print

    def say(**answer: Any) -> None:
        os.write(answers, json.dumps(answer).encode() + b"\n")

    adopt_orphans()
    for request in map(json.loads, sys.stdin):
        try:
            adapter = import_adapter(request, request["load"]["seed"])
            if os.fork() == 0:
                _probe(adapter, request, say)
        except Verdict as verdict:
            say(ending=str(verdict)[:300])
        with suppress(ChildProcessError):
            while True:
                if os.wait()[1]:  # how the tuner's own stop looks too, but it no longer listens
                    say(ending="the loader crashed")
        say(idle=True)


def _probe(adapter: Any, request: Record, say: Callable[..., None]) -> None:
    die_with_parent()
    try:
        loader = GuardedLoader(
            adapter, Location(**request["location"]), LoadSpec(**request["load"])
        )
        if compiles := int(request["compiles"]):  # later epochs will not pay for that
            list(islice(loader.epoch(0), 1))
        asked = time.perf_counter()
        say(started=True)
        for ids, _images, _targets in loader.epoch(compiles):
            arrived = time.perf_counter()
            say(wait_s=arrived - asked, size=len(ids))
            asked = arrived
        say(ending="an epoch ended early")
    except Verdict as verdict:
        say(ending=str(verdict)[:300])
    finally:
        os._exit(0)
