"""What a source offers, before any image is read."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from loaderbench.model.understood import Understood
from loaderbench.workloads.contract import UNLABELLED as UNLABELLED
from loaderbench_runtime.decoding import Tokenization

# An encoded file, an array of pixels, or a picklable function that makes an encoded file.
Payload = Any


class Entry(NamedTuple):
    name: str
    target: Any  # a class name, a caption, or a list of [x, y, width, height, class name]
    place: Any  # where `Listing.read` finds it; entries are read in this order


@dataclass(kw_only=True)
class Listing(Understood):
    read: Callable[[Any], Payload]
    # Subsets are balanced over these. They are lazy, so that an unused class is never opened.
    groups: dict[str, Callable[[], list[Entry]]]
    task: str = "labels"
    available: int | None = None  # unknown while groups are unopened
    readers: int = 1  # how many threads may call `read` at once, to hide a bucket's latency
    notes: list[str] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)  # name, reason
    boxes_are_shares: bool = False  # of the upright image's width and height, and not pixels
    value_range: list[float] | None = None  # black and white, if pixels have more than 8 bits
    tokenization: Tokenization | None = None
    from_single_files: bool = False  # each sample is a file of its own, in no archive


def listing_of(
    layout: str, read: Callable[[Any], Payload], entries: Iterable[Entry], task: str = "labels"
) -> Listing:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.target if task == "labels" else UNLABELLED, []).append(entry)
    counts = {name: len(members) for name, members in groups.items() if task == "labels"}
    if task == "boxes":
        counts = dict(Counter(box[4] for each in groups.get(UNLABELLED, []) for box in each.target))
    return Listing(
        layout=layout,
        read=read,
        groups={name: members.copy for name, members in groups.items()},
        task=task,
        available=sum(map(len, groups.values())),
        class_counts=counts,
    )
