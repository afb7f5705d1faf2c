"""A watched job's loaders, each with its name, its role and its ranks."""

import os
from dataclasses import dataclass
from statistics import geometric_mean

from loaderbench.analysis.job.evidence import Epoch
from loaderbench.analysis.job.tally import JobTally, LoaderTally
from loaderbench.model import contents
from loaderbench.model.watching import Site, WatchRow

TRAINING, VALIDATION, OTHER = "training", "validation", "other"


@dataclass
class Loader:
    name: str
    role: str
    ranks: list[LoaderTally]

    @property
    def first(self) -> LoaderTally:
        return self.ranks[0]

    def epochs(self, tally: LoaderTally | None = None) -> list[Epoch]:
        """The audited epochs of its latest dataset, without peeks and passes that did not train."""
        tally = tally or self.first
        kept = [each for each in tally.kept if not each.is_peek and each.batches]
        kept = [each for each in kept if each.has_trained or not tally.has_trained]
        return [each for each in kept if each.dataset.identity == kept[-1].dataset.identity]

    def rows(self) -> list[WatchRow]:
        return [self._row(each) for each in self.ranks]

    def _row(self, tally: LoaderTally) -> WatchRow:
        elapsed_s, pairs = tally.elapsed_s or 1e-9, tally.stretches.pairs()
        idle_ratio, looked_at = tally.idle_ratio, max(1, tally.contents[contents.BATCHES])
        tokens = tally.contents[contents.TOKENS] * tally.batches / looked_at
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
            steady_wait_share=tally.steady_wait_s / max(1e-9, elapsed_s - tally.start_s),
            gpu_idle_share=None if idle_ratio is None else idle_ratio * tally.wait_s / elapsed_s,
            step_s=tally.step_s,
            tokens_per_s=tokens / elapsed_s if tokens else None,
            padding_share=contents.padding_share(tally.contents),
            faster_gain=geometric_mean(b / a for a, b in pairs) if pairs[1:] else None,
        )


def loaders_of(job: JobTally) -> list[Loader]:
    """The loaders, with those that train first."""
    tallies = job.loaders()
    has_optimiser = any(each.has_trained for ranks in tallies.values() for each in ranks)
    names = names_of(list(tallies))
    found = [
        Loader(name, _role(site, ranks, has_optimiser), ranks)
        for name, (site, ranks) in zip(names, tallies.items(), strict=True)
    ]
    return sorted(found, key=lambda each: each.role != TRAINING)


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
