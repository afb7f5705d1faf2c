"""The scenario of `check` with ranks: each builds the user's loader and notes its share."""

import math
import os
import sys
import time
import traceback
from contextlib import suppress
from typing import Any

from loaderbench.model.diagnoses import CheckTask, Share
from loaderbench.model.plain import to_json
from loaderbench.model.records import write_text
from loaderbench.worker.channel import Channel
from loaderbench.worker.check.order import has_sampler, share_by_sampler
from loaderbench.worker.check.subject import (
    OutOfTime,
    build,
    import_function,
    inner_of,
    join_group,
    length_of,
    seed_all,
    until,
    without_kept_iterator,
)
from loaderbench.worker.check.timing import PRINTED_SAMPLES, Pass, Timer
from loaderbench.worker.inspection.blame import is_our_error

LONGEST = 0.15  # of the budget


def run(task: CheckTask, channel: Channel) -> None:
    import torch  # noqa: F401  # once, before the forks

    ranks = []
    for rank in range(task.ranks):
        if not (pid := os.fork()):
            try:
                write_text(task.folder / f"rank-{rank}.json", to_json(_share_of(rank, task)))
            finally:
                os._exit(0)
        ranks.append(pid)
    for pid in ranks:
        os.waitpid(pid, 0)


def _share_of(rank: int, task: CheckTask) -> Share:
    try:
        join_group(rank, task.ranks, task.folder)
        asked = task.folder / "asked-for-its-rank"  # a file, since the loader's workers may ask
        _note_questions(asked.touch)
        loader = build(function := import_function(task.function), task.folder)
        seconds = min((task.ends - time.monotonic()) / 2, LONGEST * task.budget_s)
        share = share_of(loader, seconds)
        if share.indices is None and not share.is_whole:
            seed_all(1 + rank)  # it may sample without end, which other seeds would show
            if hasattr(loader, "__next__"):
                loader = build(function, task.folder, 1 + rank)
            again = _iterated(loader, time.monotonic() + seconds / 2, PRINTED_SAMPLES)
            share.prints_with_own_seed = again.prints
        share.is_under_framework = bool({"lightning", "pytorch_lightning"} & sys.modules.keys())
        share.knows_of_ranks = asked.exists() or hasattr(
            getattr(loader, "sampler", None), "num_replicas"
        )
        return share
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        last_line = str(error).strip().rpartition("\n")[2]
        return Share(
            error=f"{type(error).__name__}: {last_line[:200]}", is_our_error=is_our_error(error)
        )


def share_of(loader: Any, seconds: float) -> Share:
    """This rank's share, by the sampler if that decides it, and else by the batches."""
    inner = inner_of(loader)
    inner = inner if inner is None else without_kept_iterator(inner)
    if has_sampler(inner) and length_of(inner) == length_of(loader):
        return share_by_sampler(inner, seconds)
    return _iterated(loader, time.monotonic() + seconds)


def _note_questions(note: Any) -> None:
    from torch import distributed

    def noting(question: Any) -> Any:
        def ask(*arguments: Any, **options: Any) -> Any:
            if not sys._getframe(1).f_globals.get("__name__", "").startswith("torch."):
                note()  # every DataLoader asks by itself
            return question(*arguments, **options)

        return ask

    for name in ("get_rank", "get_world_size"):
        setattr(distributed, name, noting(getattr(distributed, name)))


def _iterated(loader: Any, ends: float, samples: float = math.inf) -> Share:
    noted = Pass()
    with suppress(OutOfTime), until(ends):
        Timer(loader).run(loader, noted, lambda so_far: so_far.samples >= samples, prints=True)
    return Share(
        length_of(loader), len(noted.arrivals), noted.samples, bool(noted.ended), noted.prints
    )
