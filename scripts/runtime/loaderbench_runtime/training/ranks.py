"""The ranks among which an exported loader shares its samples out, and the guards on that.

Libraries that stream can give ranks unequal shares. At every step, their ranks therefore tell each
other what they hold over a Gloo group of their own, and one that has run out is sent samples. So
every rank must go through the same epochs. FFCV, LitData, Mosaic, Hub and Deep Lake 3 refuse a
`group`. FFCV, Grain and `memmap` refuse a bucket. Lance and Grain spawn their workers, so your
script needs the usual `if __name__ == "__main__":`.
"""

import os
import sys
import traceback
from typing import Any

from torch import distributed
from torch.utils.data import get_worker_info

_BUILD_LATER = (
    "Call init_process_group before build(), or all ranks get the same data. Under Lightning, "
    "call build() in train_dataloader(), and under Accelerate after Accelerator()."
)


def _world_size() -> int:
    is_ready = distributed.is_available() and distributed.is_initialized()
    return distributed.get_world_size() if is_ready else 0


class Ranks:
    def __init__(self, group: Any) -> None:
        self._group, self._world = group, _world_size() or 1
        self.rank, self.count = 0, 1
        if _world_size():
            self.rank, self.count = distributed.get_rank(group), distributed.get_world_size(group)
        elif int(os.environ.get("WORLD_SIZE", 1)) > 1:
            raise RuntimeError(_BUILD_LATER)
        if self.rank < 0:
            raise ValueError("This rank is not in the `group` that it gave to build().")

    @property
    def is_subgroup(self) -> bool:
        """Whether ranks outside the group must get the same batches as those inside it."""
        return self.count != self._world

    def gloo_group(self) -> Any:
        """A group of the loader's own, so that its messages never mix with the model's."""
        if not self.is_subgroup:
            return distributed.new_group(backend="gloo")
        members = distributed.get_process_group_ranks(self._group)
        return distributed.new_group(members, backend="gloo", use_local_synchronization=True)

    def refuse_wrong_use(self) -> None:
        if max(_world_size(), 1) > self._world:
            raise RuntimeError(f"This loader was built before the process group. {_BUILD_LATER}")
        if get_worker_info() or (self.count > 1 and _is_sharded_by_accelerate()):
            raise RuntimeError(
                "This loader has its own workers, and shares its samples out among the ranks "
                "itself. Inside a DataLoader they would be repeated or shared out twice. Iterate "
                "over it directly."
            )


def _is_sharded_by_accelerate() -> bool:
    return any(
        frame.f_globals.get("__name__") == "accelerate.data_loader"
        for frame, _line in traceback.walk_stack(sys._getframe())
    )
