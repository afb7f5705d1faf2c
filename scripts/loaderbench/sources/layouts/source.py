"""What every layout's reader is given."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.understood import Doubt, LeftOut
from loaderbench.sources.layouts.image_finder import ImageFinder
from loaderbench.sources.splits import SplitsByPath, split_mentioned
from loaderbench.sources.text import Decoder
from loaderbench.sources.tree import Tree, read_table
from loaderbench.workloads.source_files import is_file_of, suffix_of

BUCKET_READERS = 16
T = TypeVar("T")


@dataclass
class Source:
    files: Tree
    spec: DatasetSpec
    text: Decoder
    label_files: list[str] = field(default_factory=list)  # those that the key `labels` names
    shards: set[str] = field(default_factory=set)  # the folders that stand for numbered archives
    all_samples: list[str] = field(default_factory=list)  # of every split, without masks
    samples: list[str] = field(default_factory=list)  # of the chosen split
    split: str | None = None
    split_counts: dict[str, int | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    explained: set[str] = field(default_factory=set)  # files that are used, or already named
    other_folds: set[str] = field(default_factory=set)  # their lists and tables
    _kept: dict[Any, Any] = field(default_factory=dict)

    @cached_property
    def paths(self) -> SplitsByPath:
        return SplitsByPath(self.all_samples)

    @cached_property
    def finder(self) -> ImageFinder:
        return ImageFinder(self.all_samples, self.paths.split_of)

    @cached_property
    def _by_suffix(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.files:
            found.setdefault(suffix_of(name), []).append(name)
        return found

    def is_sample(self, name: str) -> bool:
        return is_file_of(name, self.spec.medium)

    def ending(self, *suffixes: str) -> list[str]:
        return [name for suffix in suffixes for name in self._by_suffix.get(suffix, [])]

    def may_label(self, name: str) -> bool:
        """Whether a file may label this split: the user chose it, or it names no other split."""
        if self.label_files:
            return name in self._chosen_labels
        if name in self.other_folds:
            return False
        return split_mentioned(name) in (None, self.split) or self.split is None

    @cached_property
    def _chosen_labels(self) -> set[str]:
        return set(self.label_files)

    def once(self, find: Callable[..., T], *arguments: Any) -> T:
        """Calls `find` once and keeps the result, which both the splits and a layout may need."""
        if (key := (find, arguments)) not in self._kept:
            self._kept[key] = find(self, *arguments)
        return self._kept[key]

    def bytes_of(self, name: str) -> bytes:
        return read_table(name, self.files[name])

    def text_of(self, name: str) -> str:
        return self.text.decode(name, self.bytes_of(name))

    def read_all(self, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Yields the files' bytes with their names, in the order that is quickest to read."""
        ordered = sorted(set(names), key=lambda name: self.files[name].order)
        if self.readers_for(ordered) == 1:
            yield from zip(ordered, map(self.bytes_of, ordered), strict=True)
            return
        with ThreadPoolExecutor(BUCKET_READERS) as threads:
            yield from zip(ordered, threads.map(self.bytes_of, ordered), strict=True)

    def readers_for(self, names: Iterable[str]) -> int:
        is_slow = self.spec.bucket and not any(self.files[n].container.sequential for n in names)
        return BUCKET_READERS if is_slow else 1

    def leave_out(self, what: str, names: Sequence[str], remark: str | None = None) -> None:
        """Records unused files.

        With a remark, even an empty one, they also get a note or a doubt.
        """
        if not names:
            return
        self.explained.update(names)
        self.left_out.append(LeftOut(what, len(names), example := min(names)))
        if remark is not None:
            note = f"Not used: {what} ({len(names):,}), such as {example}. {remark}"
            self.notes.append(Doubt(note.strip()) if isinstance(remark, Doubt) else note.strip())

    def doubt(self, text: str) -> str:
        """A doubt, or a mere note once the user has chosen the reading."""
        return text if self.spec.layout or self.spec.labels_are_chosen else Doubt(text)


def spread(items: Sequence[T], most: int) -> Sequence[T]:
    """Picks at most so many items, evenly from all of them."""
    return items[:: 1 + (len(items) - 1) // most] if items else items
