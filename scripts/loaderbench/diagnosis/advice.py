"""The most that loading could gain in a watched job, and the one change most worth making."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from loaderbench.diagnosis.detectors import one_core
from loaderbench.diagnosis.events import SHORTCUTS
from loaderbench.diagnosis.evidence.loaders import Job, Loader, place_text
from loaderbench.diagnosis.evidence.tally import LoaderTally

LEAST_WAIT_SHARE, FEWEST_BATCHES = 0.05, 4
MOST_WAITING_WORKERS = 4  # for each core, where they mostly wait for storage


class Waiting(NamedTuple):
    """That of the rank which loses most, since the others wait for it at every step."""

    rank: int
    share: float
    loader: Loader  # for which it waits most
    tally: LoaderTally

    def ceiling(self, idle_cores: float) -> float:
        """Where workers and steps compete for the cores, the steps would get quicker too."""
        tally, crowding = self.tally, 1.0
        if idle_cores < 0.5 and tally.start.workers and tally.idle_ratio is None and tally.step_s:
            freed_s = min(tally.step_s - tally.quick_step_s, tally.cpu_s / tally.batches)
            crowding = max(1, tally.step_s / max(1e-6, tally.step_s - freed_s))
        return crowding / max(1e-3, 1 - self.share)


class Change(NamedTuple):
    text: str
    verb: str  # of the next command, which takes the job's command; empty for a study
    purpose: str


def waiting_by_rank(loaders: Sequence[Loader]) -> list[Waiting]:
    """From the slowest rank. The first start of each loader is left out, since it is paid once."""
    found = []
    for rank in sorted({each.start.rank for loader in loaders for each in loader.ranks}):
        pairs = [(one, each) for one in loaders for each in one.ranks if each.start.rank == rank]
        tallies = [tally for _loader, tally in pairs]
        span_s = max(each.ended for each in tallies) - min(each.began for each in tallies)
        span_s = max(span_s, *(each.elapsed_s for each in tallies))
        span_s -= sum(each.first_start_s for each in tallies)
        share = min(1, sum(each.lost_s for each in tallies) / span_s) if span_s > 0 else 0
        found.append(Waiting(rank, share, *max(pairs, key=lambda pair: pair[1].lost_s)))
    return sorted(found, key=lambda each: -each.share)


def best_change(waiting: Waiting, cores: int, idle_cores: float) -> Change:
    """`cores` and `idle_cores` are those of one rank."""
    tally, name = waiting.tally, waiting.loader.name
    start, to_verify = tally.start, "It measures that, and sees that the data stays the same."
    if finding := next(one_core.detect(waiting.loader, Job([])), None):
        return Change(f"Free the workers of {name}. {finding.cure}", "watch", "It shows the gain.")
    restarts_s = tally.start_s - tally.first_start_s
    if restarts_s > tally.lost_s / 2 and _may_persist(tally):
        text = (
            f"Give {name} persistent_workers=True, since most of the waiting is at epochs' starts."
        )
        return Change(text, "check", to_verify)
    is_busy = tally.cpu_s > tally.fetch_s / 2 or idle_cores < 0.5
    needed = math.ceil(1.25 * tally.fetch_s / tally.batches / max(tally.step_s or 0, 1e-4))
    most = (
        min(cores, start.workers + round(idle_cores)) if is_busy else cores * MOST_WAITING_WORKERS
    )
    if (count := min(needed, max(1, most))) > start.workers:
        text = f"Give {name} num_workers={count}, in place of {start.workers}."
        return Change(text, "check", to_verify)
    total_s = sum(tally.seconds_by_place.values())
    if (
        sum(s for place, s in tally.seconds_by_place.items() if place.is_pillows) > total_s / 3
        and not tally.is_faster
    ):
        text = f"Wrap {name} in faster(), since much of its time goes to images."
        return Change(text, "watch --faster", "It tries that with no edit.")
    purpose = "It tries other arguments of your DataLoader."
    if total_s and tally.fetch_s > tally.lost_s / 2:
        ((place, seconds),) = tally.seconds_by_place.most_common(1)
        if place.call.startswith(SHORTCUTS):
            text = f"Most of what is left in {name} is decoding, which faster has already sped up."
            return Change(text, "", "With your data's PATH, it tries other libraries and sizes.")
        text = f"Speed up {place_text(place)}, which is {seconds / total_s:.0%} of the loading."
        return Change(text, "check", purpose)
    text = f"Make the batches of {name} lighter, since they take longer to send than to make."
    return Change(text, "check", purpose)


def _may_persist(tally: LoaderTally) -> bool:
    """Persistent workers would miss a set_epoch, and would keep what they change in place."""
    probes = (probe for epoch in tally.kept for probe in epoch.first_worker.probes)
    is_unsafe = tally.start.epoch_values or any(
        p.changed_in_place or p.epoch_values for p in probes
    )
    return bool(tally.start.workers) and not tally.start.is_persistent and not is_unsafe
