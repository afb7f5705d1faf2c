"""Seeded subsets, balanced over classes."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from loaderbench.errors import UserError, suggest
from loaderbench.sources.listing import Entry, Listing


def keep_classes(listing: Listing, wanted: int | list[str], seed: int) -> None:
    """Drops all other classes. `wanted` is the names of the classes, or how many to draw."""
    if listing.task != "labels":
        raise UserError(f"classes: this source has {listing.task}, and no class per sample.")
    names = sorted(listing.groups)
    if isinstance(wanted, int):
        if wanted > len(names):
            raise UserError(f"classes: {wanted} is more than the source's {len(names)}.")
        random.Random(seed).shuffle(names)
        wanted = names[:wanted]
    for name in wanted:
        if name not in listing.groups:
            raise UserError(f"classes: the source has no '{name}'. {suggest(name, names)}")
    listing.groups = {name: listing.groups[name] for name in wanted}
    listing.class_counts = {n: c for n, c in listing.class_counts.items() if n in listing.groups}
    listing.available = sum(listing.class_counts.values()) or None


class Selector:
    """Draws from whichever groups have given least. A larger subset contains a smaller one."""

    def __init__(self, groups: Mapping[str, Callable[[], list[Entry]]], seed: int) -> None:
        names = sorted(groups)
        random.Random(seed).shuffle(names)
        self._streams = {name: self._shuffled(groups[name], f"{seed}/{name}") for name in names}
        self._group_count, self._opened_sizes = len(names), list[int]()
        self._given: Counter[str] = Counter()

    def take(self, count: int | None) -> list[tuple[str, Entry]]:
        """Draws up to `count` more entries, or all that are left, each with its group."""
        taken: list[tuple[str, Entry]] = []
        while self._streams and len(taken) != count:
            least = min(self._given[name] for name in self._streams)
            for name in [name for name in self._streams if self._given[name] == least]:
                if len(taken) == count:
                    break
                if (entry := next(self._streams[name], None)) is None:
                    del self._streams[name]
                else:
                    taken.append((name, entry))
                    self._given[name] += 1
        return taken

    def discard(self, group: str) -> None:
        """An entry proved unusable, so its group is first in line for the next draw."""
        self._given[group] -= 1

    def available(self) -> int:
        """Estimates the entries in all groups, taking unopened ones to be like the others."""
        return round(sum(self._opened_sizes) * self._group_count / len(self._opened_sizes))

    def _shuffled(self, open_group: Callable[[], list[Entry]], seed: str) -> Iterator[Entry]:
        entries = sorted(open_group(), key=lambda entry: entry.name)
        self._opened_sizes.append(len(entries))
        random.Random(seed.encode(errors="replace")).shuffle(entries)
        yield from entries
