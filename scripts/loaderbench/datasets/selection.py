"""Seeded subsets, balanced over classes."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from loaderbench.datasets.listing import Entry


class Selector:
    """Draws from whichever groups have given least. A larger subset contains a smaller one."""

    def __init__(self, groups: Mapping[str, Callable[[], list[Entry]]], seed: int) -> None:
        names = sorted(groups)
        random.Random(seed).shuffle(names)
        self._streams = {name: _shuffled(groups[name], f"{seed}/{name}") for name in names}
        self._given: Counter[str] = Counter()

    def take(self, count: int | None) -> list[tuple[str, Entry]]:
        """Up to `count` more entries, or all that are left, each with its group."""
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


def _shuffled(open_group: Callable[[], list[Entry]], seed: str) -> Iterator[Entry]:
    entries = sorted(open_group(), key=lambda entry: entry.name)
    random.Random(seed.encode(errors="replace")).shuffle(entries)
    yield from entries
