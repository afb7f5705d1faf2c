"""Ways to read a source's targets, and the choice among them.

A layout that the source states, as by a heading `label`, wins over one that folders only imply. One
that covers under half as many samples as another is dropped. If two are about equal and disagree,
the run stops and names the key for each. Archives in a folder without loose samples count as
subfolders, and those that differ only in a number as shards.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

from loaderbench.errors import UserError

ABOUT_EQUAL = 0.8


class Weight(IntEnum):
    DOUBTFUL = 0  # only if nothing else explains the source
    WEAK = 1  # inferred from a file that may be there for another purpose
    IMPLIED = 2  # by how the files lie, or as the only column that is left
    STATED = 3  # by a heading, or by a format that has no other purpose


@dataclass(kw_only=True)
class Reading:
    layout: str
    why: str
    weight: Weight
    targets: dict[str, Any]  # by image
    # By file, the targets of its parts, by their start and their length or 0 for all the rest.
    segments: dict[str, dict[tuple[float, float], Any]] = field(default_factory=dict)
    task: str = "labels"
    file: str | None = None  # the one that `labels` would name to choose it
    uses: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    unused_columns: dict[str, bool] = field(default_factory=dict)  # whether each is annotation
    lost: list[tuple[str, str]] = field(default_factory=list)  # what it names, but cannot give
    lacking: str = "it has no target"  # why an image is not among its targets
    boxes_are_shares: bool = False
    yields_to_folders: bool = False  # where both agree, since folders have the better names
    fault: str | None = None  # the refusal, should it be chosen

    @property
    def key(self) -> str:
        """The config key that selects this reading."""
        return f"`labels: {self.file}`" if self.file else f"`layout: {self.layout}`"


def best_of(readings: Sequence[Reading]) -> Reading:
    """The heaviest of those that cover enough. Equals that disagree are refused."""
    readings = _parts_joined(readings)
    most = max((len(r.targets) for r in readings if r.weight >= Weight.IMPLIED), default=0)
    covering = [each for each in readings if 2 * len(each.targets) >= most]
    heaviest = [each for each in covering if each.weight == max(r.weight for r in covering)]
    most = max(len(each.targets) for each in heaviest)
    best, *rivals = [each for each in heaviest if len(each.targets) >= ABOUT_EQUAL * most]
    if best.layout == "class-folders":  # which outweigh a mere list only if they agree with it
        rivals += [each for each in covering if each is not best and _labels_all(each, best)]
    for each in (best, *rivals):
        if each.fault:
            raise UserError(each.fault)
    for rival in rivals:
        if not agree(best, rival):
            raise UserError(
                f"the source can be read in two ways. Set {best.key} for {best.task}, since "
                f"{best.why}; or set {rival.key} for {rival.task}, since {rival.why}."
            )
    for folders in covering:
        if folders.layout != "class-folders":
            continue
        if agree(best, folders):
            return folders if best.yields_to_folders and not folders.fault else best
        if folders.weight == Weight.IMPLIED:
            best.notes.append(f"The folders are not taken for classes. {folders.key} does that.")
    return best


def _labels_all(listed: Reading, folders: Reading) -> bool:
    """A list that gives each file a value of its own, as a number, has no classes."""
    if listed.task != "labels" or listed.fault or listed.weight < Weight.WEAK:
        return False
    is_whole = len(listed.targets) >= ABOUT_EQUAL * len(folders.targets)
    return is_whole and 1 < len(set(listed.targets.values())) < len(listed.targets)


def _parts_joined(readings: Iterable[Reading]) -> list[Reading]:
    """Merges readings of one kind that name different samples, such as a table in each folder."""
    joined: list[Reading] = []
    for part in readings:
        whole = next((each for each in joined if _continues(each, part)), None)
        if whole is None:
            joined.append(replace(part, uses=set(part.uses)))
            continue
        whole.targets |= part.targets
        whole.segments |= part.segments
        whole.uses |= part.uses
        whole.lost += part.lost
        whole.notes = [*whole.notes, *part.notes]
        whole.file, whole.lacking = None, "no annotation file names it"
    return joined


def _continues(whole: Reading, part: Reading) -> bool:
    kinds = {
        (r.layout, r.task, r.weight, r.boxes_are_shares, r.fault, not r.segments)
        for r in (whole, part)
    }
    return len(kinds) == 1 and not any(name in whole.targets for name in part.targets)


def agree(first: Reading, second: Reading) -> bool:
    """Whether two readings say the same of the samples that they share, perhaps in other words."""
    pairs = [(t, second.targets[n]) for n, t in first.targets.items() if n in second.targets]
    if first.segments or second.segments:
        return first.segments == second.segments
    tasks = first.task, second.task
    if tasks == ("boxes", "boxes"):  # converters drop crowds, and round
        return sum(len(a) == len(b) for a, b in pairs) >= ABOUT_EQUAL * len(pairs)
    if tasks == ("boxes", "labels"):
        pairs, tasks = [(box[4], label) for boxes, label in pairs for box in boxes], ("labels",) * 2
    if tasks == ("labels", "labels"):
        return len(set(pairs)) == len(dict(pairs)) == len({label for _own, label in pairs})
    return first.task == second.task and all(a == b for a, b in pairs)
