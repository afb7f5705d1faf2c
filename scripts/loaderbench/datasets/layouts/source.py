"""What every layout's reader is given."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from loaderbench.datasets.listing import Entry, Listing, listing_of
from loaderbench.datasets.splits import images_of_split
from loaderbench.datasets.tree import File, Tree
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.source_files import is_image, suffix_of


@dataclass
class Source:
    files: Tree
    label_files: Tree  # what the `labels` key names, if anything
    spec: DatasetSpec
    notes: list[str] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)

    @cached_property
    def all_images(self) -> list[str]:
        return list(filter(is_image, self.files))

    @cached_property
    def images(self) -> list[str]:
        """Those of the chosen split."""
        if not self.all_images:
            return []
        return images_of_split(self.all_images, self.spec.split, self.notes)

    @property
    def tables(self) -> Tree:
        """Where labels may be."""
        return self.label_files or self.files

    def tables_ending(self, *suffixes: str) -> list[str]:
        return [name for name in self.tables if suffix_of(name) in suffixes]

    def listing(
        self, layout: str, targets: Iterable[tuple[str, object]], task: str = "labels"
    ) -> Listing:
        entries = (Entry(name, target, self.files[name]) for name, target in targets)
        return listing_of(layout, File.read, entries, task)


def stem_of(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0]
