"""Where an exported loader is in its epoch, as a state that a checkpoint can hold.

The state is plain data for `torch.load`, though one from before version 2 may need
`weights_only=False`. A loader uses its library's state if that is exact, and otherwise reads the
epoch again up to its place. Another seed, batch size or dataset is refused. Where a library allows
other ranks, give each the state of rank 0.
"""

from dataclasses import dataclass, field, replace
from typing import Any

from loaderbench_runtime.spec import LoadSpec
from loaderbench_runtime.training.even_batches import Sample

STATE_VERSION = 2  # earlier ones have the same fields, which may hold a library's objects


@dataclass(kw_only=True)
class EpochPosition:
    version: int = STATE_VERSION
    settings: dict[str, int]
    epoch: int = 0
    left: int | None = None  # samples that all ranks together are still to get; None at the start
    held: list[Sample] = field(default_factory=list)  # from the library, but not yet handed on
    adapter: Any = None  # without the library's state, the epoch is read again up to here


def settings_of(spec: LoadSpec, samples: int) -> dict[str, int]:
    """The settings that a state depends on."""
    names = ("seed", "batch_size", "workers", "ranks", "rank")
    return {"samples": samples} | {name: getattr(spec, name) for name in names}


def checked_position(
    state: dict[str, Any], settings: dict[str, int], may_change: set[str]
) -> EpochPosition:
    """The position in a state, without the library's part if that is another rank's."""
    if state.get("version", 0) > STATE_VERSION:
        raise ValueError("This state was saved by a newer export. Load it into that one.")
    position = replace(EpochPosition(**state), version=STATE_VERSION)
    if not position.left:  # between two epochs, any setting may change
        return replace(position, settings=settings)
    if position.settings["rank"] != settings["rank"] and "rank" not in may_change:
        position = replace(position, held=[], adapter=None)
    free = {"rank"} if position.adapter is None else may_change
    for name in sorted(settings.keys() - free):
        if position.settings[name] != settings[name]:
            raise ValueError(
                f"This state was saved with {name}={position.settings[name]}, and this loader has "
                f"{name}={settings[name]}, so it cannot go on in mid-epoch. Give it the same "
                "settings, or load no state and begin the epoch again."
            )
    return replace(position, settings=settings)
