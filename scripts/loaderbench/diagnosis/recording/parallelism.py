"""A process's rank, and whether its job may mean several ranks to get the same batch."""

import os
import sys
from functools import wraps
from typing import Any

from torch import distributed

_MODEL_PARALLEL = ("megatron", "torch.distributed.pipelining")
_DATA_PARALLEL = ("dp", "fsdp", "replicate", "shard", "data")
_mesh_dimensions = set[str]()


def note_meshes() -> None:
    if not (module := sys.modules.get("torch.distributed.device_mesh")):
        return
    initialise = module.DeviceMesh.__init__

    @wraps(initialise)
    def noting(mesh: Any, *arguments: Any, **options: Any) -> None:
        initialise(mesh, *arguments, **options)
        _mesh_dimensions.update(options.get("mesh_dim_names") or [""])

    module.DeviceMesh.__init__ = noting


def may_share_batches() -> bool:
    """A mesh without names counts only if it may be for tensor parallelism, and is not FSDP's."""
    has_other_dimension = any(e and not e.startswith(_DATA_PARALLEL) for e in _mesh_dimensions)
    if "" in _mesh_dimensions and "torch.distributed.tensor.parallel" in sys.modules:
        states = sys.modules.get("torch.distributed._composable_state")
        has_other_dimension |= not getattr(states, "_module_state_mapping", None)
    return has_other_dimension or any(name in sys.modules for name in _MODEL_PARALLEL)


def rank_and_ranks() -> tuple[int, int]:
    if distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return int(os.environ.get("RANK") or 0), int(os.environ.get("WORLD_SIZE") or 1)
