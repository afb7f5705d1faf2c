"""The classes of a converted dataset, which give each label its index."""

from collections.abc import Sequence
from contextlib import suppress

from loaderbench.errors import UserError
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.understood import Doubt
from loaderbench.sources.conversion.other_splits import held_out_splits
from loaderbench.sources.listing import Entry, Listing
from loaderbench.sources.packing import class_names, class_order
from loaderbench.sources.plausibility import classes_that_look_alike
from loaderbench.sources.selection import keep_classes
from loaderbench.workloads.contract import UNLABELLED

_BY_FOLDER = ("class-folders", "imagenet")
MOST_NAMED = 5


def entries_of(listing: Listing) -> list[Entry]:
    """The source's entries, in the order in which they are best read."""
    entries = (entry for group in listing.groups.values() for entry in group())
    return sorted(entries, key=lambda entry: entry.place)


def classes_of(
    spec: DatasetSpec,
    listing: Listing,
    entries: Sequence[Entry],
    shared: list[str] | None,
    training: Listing | None,
) -> list[str]:
    """The classes in index order, with any doubt added to the listing's notes.

    Unusable samples count too, so that a class without a usable one moves no other's index.
    """
    names = class_names((entry.target for entry in entries), listing.task)
    if shared is not None:
        if unknown := sorted(names - set(shared)):
            raise UserError(
                f"--classes-from: that dataset lacks {len(unknown):,} of this source's classes, "
                f"such as '{unknown[0]}'."
            )
        return shared
    if not training or names == {UNLABELLED}:
        return _ordered(names, listing)
    classes = _ordered(known := _names_in(training, spec), training)
    if not (unknown := sorted(names - known)):
        return classes
    listing.notes.append(
        Doubt(
            f"The training split lacks {len(unknown):,} of this split's classes: "
            f"{', '.join(map(repr, unknown[:MOST_NAMED]))}. They would get indices after its "
            f"{len(classes):,}, which a model never learns."
        )
    )
    listing.notes += classes_that_look_alike(names | known)
    for other in held_out_splits(spec, listing):  # so that the added indices agree among them
        names |= _names_in(other, spec) - {UNLABELLED}
    return classes + _ordered(names - known, training)


def _names_in(listing: Listing, spec: DatasetSpec) -> set[str]:
    if spec.classes:
        with suppress(UserError):
            keep_classes(listing, spec.classes, spec.seed)
    if listing.task == "labels":
        return set(listing.groups)
    return class_names((entry.target for entry in entries_of(listing)), listing.task)


def _ordered(names: set[str], listing: Listing) -> list[str]:
    # ImageFolder sorts even numbers as text, so that "10" comes before "2".
    return sorted(names) if listing.layout in _BY_FOLDER else class_order(names)
