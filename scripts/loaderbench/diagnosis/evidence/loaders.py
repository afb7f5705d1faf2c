"""A watched job's loaders, each with its name, its role and its ranks."""

import linecache
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.events import ALONE, Place, Site
from loaderbench.diagnosis.evidence.epochs import Epoch
from loaderbench.diagnosis.evidence.tally import JobTally, LoaderTally

TRAINING, VALIDATION, OTHER = "training", "validation", "other"


@dataclass(kw_only=True)
class WatchRow:
    """A row of results/watch/summary.csv.

    `loader` is the file and the line that built it. Its `role` is `training` if an optimiser
    stepped between its batches, and `validation` if it ran without gradients or in eval mode.
    `rank`, `workers`, `epochs`, `batches` and `samples` are as seen. `elapsed_s` is the time of its
    epochs without any validation inside them, and `samples_per_s` follows from that.

    `wait_share` is the share of that time which went to waiting for batches and for workers.
    `start_share` is its part at epochs' starts, and `steady_wait_share` the share in the rest.
    `gpu_idle_share` is the part in which the GPU had nothing to do. `step_s` is the job's own
    time for a batch. `tokens_per_s` and `padding_share` are for batches of token ids. `faster_gain`
    is the rate with `--faster` over that without it, once there were two turns of each.
    """

    loader: str
    rank: int
    role: str
    workers: int
    epochs: int
    batches: int
    samples: int
    elapsed_s: float
    samples_per_s: float
    wait_share: float
    start_share: float
    steady_wait_share: float
    gpu_idle_share: float | None
    step_s: float | None
    tokens_per_s: float | None
    padding_share: float | None
    faster_gain: float | None


@dataclass
class Loader:
    name: str
    role: str
    ranks: list[LoaderTally]
    alone: Epoch | None = None  # a stream as one worker gives it, if `check` has tried that

    @property
    def first(self) -> LoaderTally:
        return self.ranks[0]

    def epochs(self, tally: LoaderTally | None = None) -> list[Epoch]:
        """The audited epochs of its latest dataset, without peeks and passes that did not train."""
        tally = tally or self.first
        kept = [each for each in tally.kept if not each.is_peek and each.batches]
        kept = [each for each in kept if each.has_trained or not tally.has_trained]
        return [each for each in kept if each.dataset.identity == kept[-1].dataset.identity]

    def whole_epochs(self) -> list[tuple[Epoch, ...]]:
        """Each epoch that all ranks finished, with an entry for each rank."""
        by_rank = [[e for e in self.epochs(each) if e.is_whole] for each in self.ranks]
        return list(zip(*by_rank, strict=False))

    def lines_with(self, pattern: "re.Pattern[str]") -> list[tuple[str, str]]:
        """Each line of the user's files that built it which matches, with its text."""
        files = dict.fromkeys(each.rpartition(":")[0] for each in self.first.start.site.lines)
        return [
            (short_path(f"{file}:{number}"), text.strip())
            for file in files
            for number, text in enumerate(linecache.getlines(file), 1)
            if pattern.search(text.partition("#")[0])
        ]

    @property
    def is_stream(self) -> bool:
        return self.first.start.sampling.kind == "stream"

    @property
    def contents(self) -> Counter[str]:
        total = Counter[str]()
        for each in self.ranks:
            total.update(each.contents)  # which keeps sums below zero
        return total

    def rows(self) -> list[WatchRow]:
        return [self._row(each) for each in self.ranks]

    def _row(self, tally: LoaderTally) -> WatchRow:
        elapsed_s, pairs = tally.elapsed_s or 1e-9, tally.stretches.pairs()
        idle_ratio, looked_at = tally.idle_ratio, max(1, tally.contents[counts.BATCHES])
        tokens = tally.contents[counts.TOKENS] * tally.batches / looked_at
        return WatchRow(
            loader=self.name,
            rank=tally.start.rank,
            role=self.role,
            workers=tally.start.workers,
            epochs=tally.epochs,
            batches=tally.batches,
            samples=tally.samples,
            elapsed_s=elapsed_s,
            samples_per_s=tally.samples / elapsed_s,
            wait_share=tally.wait_s / elapsed_s,
            start_share=tally.start_s / elapsed_s,
            steady_wait_share=(tally.wait_s - tally.start_s) / max(1e-9, elapsed_s - tally.start_s),
            gpu_idle_share=None if idle_ratio is None else idle_ratio * tally.wait_s / elapsed_s,
            step_s=tally.step_s,
            tokens_per_s=tokens / elapsed_s if tokens else None,
            padding_share=counts.padding_share(tally.contents),
            faster_gain=geometric_mean(b / a for a, b in pairs) if pairs[1:] else None,
        )


@dataclass
class Job:
    """What a detector is given: a watched job, or one experiment of `check`."""

    loaders: list[Loader]
    experiment: str = ""
    has_ended_well: bool = True
    stuck_at: Place | None = None
    secrets: Sequence[str] = ()  # to be taken out of the messages of errors
    may_have_one_rank: bool = False  # `check` has tried ranks, and nothing says that they are meant

    @property
    def ranks_seen(self) -> int:
        return len({each.start.rank for loader in self.loaders for each in loader.ranks})

    def others(self, loader: Loader, role: str = "") -> list[Loader]:
        return [each for each in self.loaders if each is not loader and role in ("", each.role)]


def job_of(tally: JobTally, experiment: str = "") -> Job:
    """The loaders that train come first."""
    tallies = tally.loaders()
    sites = list(dict.fromkeys(replace(each, experiment="") for each in tallies))
    has_optimiser = any(each.has_trained for ranks in tallies.values() for each in ranks)
    loaders = []
    for site, name in zip(sites, names_of(sites), strict=True):
        if ranks := tallies.get(replace(site, experiment=experiment)):
            alone = tallies.get(replace(site, experiment=ALONE))
            role = _role(site, ranks, has_optimiser)
            loaders.append(Loader(name, role, ranks, alone[0].kept[0] if alone else None))
    loaders.sort(key=lambda each: each.role != TRAINING)
    return Job(loaders, experiment, stuck_at=tally.stuck_at)


def _role(site: Site, ranks: list[LoaderTally], has_optimiser: bool) -> str:
    if any(each.has_trained for each in ranks):
        return TRAINING
    if ranks[0].has_evaluated or site.is_named_validation:
        return VALIDATION
    return OTHER if has_optimiser else TRAINING


def names_of(sites: list[Site]) -> list[str]:
    """Each site's file and line, with as much more as tells it from the others."""
    names: list[str] = []
    for site in sites:
        name = short_path(site.lines[0]) if site.lines else "a loader"
        rivals = [each for each in sites if each != site and each.lines[:1] == site.lines[:1]]
        callers = [line for line in site.lines if any(line not in each.lines for each in rivals)]
        if any(each.builder != site.builder for each in rivals) and site.builder:
            name += f" ({site.builder})"
        elif callers:
            name += f" (from {short_path(callers[0])})"
        twins = sum(each.partition(" #")[0] == name for each in names)
        names.append(f"{name} #{twins + 1}" if twins else name)
    return names


def short_path(text: str) -> str:
    return text.removeprefix(os.path.join(os.getcwd(), ""))


def place_text(place: Place) -> str:
    return ", calling ".join(filter(None, [short_path(place.line), place.call]))
