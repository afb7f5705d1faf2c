"""How much of a job's time is lost to waiting for data, and what a cause of it could gain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from loaderbench.diagnosis.events import FRAMEWORKS, Place
from loaderbench.diagnosis.evidence.loaders import Loader
from loaderbench.diagnosis.evidence.steps import stalls_of
from loaderbench.diagnosis.evidence.tally import LoaderTally


class Cause(NamedTuple):
    text: str
    cure: str
    gain: float  # the most that the cure could give, as a ratio of the job's rates
    verb: str = "watch"  # of the command that tries or shows the cure
    is_root: bool = False  # others, such as too few workers, would only hide it
    name: str = ""


@dataclass
class Waiting:
    """That of the rank which loses most, for the loader that it waits for most."""

    loader: Loader
    tally: LoaderTally
    share: float  # of the job's time
    own_shares: Sequence[float] = ()  # of each rank by itself, from the largest
    cores: int = 1  # for each rank
    idle_cores: float = 0
    has_tried_faster: bool = False
    has_tried_a_cache: bool = False

    @property
    def ceiling(self) -> float:
        """The gain of perfect loading. It follows from the share as that is printed."""
        return 1 / max(0.01, 1 - round(self.share, 2))

    def gain(self, spared: float) -> float:
        """The most that the job gains if this share of the loading is spared."""
        if not self.tally.start.workers:
            spared *= self.share
        return min(self.ceiling, 1 / max(1e-3, 1 - spared))

    def share_at(self, is_meant: Callable[[Place], object]) -> float:
        """The share of the loading that is spent at such places."""
        profile = self.tally.profile
        return sum(s for place, s in profile.items() if is_meant(place)) / (
            sum(profile.values()) or 1
        )

    def top(self, is_meant: Callable[[Place], object]) -> Place:
        return next(place for place, _s in self.tally.profile.most_common() if is_meant(place))

    @property
    def blocked_share(self) -> float:
        """The share of the loading in which it neither ran nor waited for a core."""
        tally = self.tally
        return max(0, 1 - (tally.cpu_s + tally.queued_s) / tally.fetch_s) if tally.fetch_s else 0

    @property
    def option_names(self) -> tuple[str, str]:
        """What sets its workers, and what makes them persistent if anything does."""
        return FRAMEWORKS.get(
            self.tally.start.site.framework, ("num_workers", "persistent_workers")
        )


def waiting_of(loaders: Sequence[Loader]) -> Waiting:
    """The first start of each loader is left out, since it is paid once."""
    found = []
    for rank in sorted({each.start.rank for loader in loaders for each in loader.ranks}):
        pairs = [(one, each) for one in loaders for each in one.ranks if each.start.rank == rank]
        tallies = [tally for _loader, tally in pairs]
        span_s = max(each.ended for each in tallies) - min(each.began for each in tallies)
        span_s = max(span_s, *(each.elapsed_s for each in tallies))
        span_s = max(1e-9, span_s - sum(each.first_start_s for each in tallies))
        own_s = sum(each.lost_s for each in tallies)
        stalls_s = sum(
            (stalls_of([e.steps for e in one.ranks]) - 1) * max(e.lost_s for e in one.ranks)
            for one, _tally in pairs
        )
        loader, tally = max(pairs, key=lambda pair: pair[1].lost_s)
        found.append(
            (min(1, own_s / span_s), Waiting(loader, tally, min(1, (own_s + stalls_s) / span_s)))
        )
    found.sort(key=lambda each: -each[0])
    found[0][1].own_shares = [share for share, _waiting in found]
    return found[0][1]
