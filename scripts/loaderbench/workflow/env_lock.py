"""Lets runs that share a folder of envs build them in turn.

Snakemake takes an env that another run is still building for a broken one, and deletes it.
"""

from pathlib import Path
from typing import Any

from snakemake.deployment.conda import Env, get_env_setup_done_flag_file
from snakemake.exceptions import WorkflowError

from loaderbench.model.locations import is_writable
from loaderbench.system.locks import building

_create: Any = Env.create


def build_envs_in_turn() -> None:
    Env.create = _create_in_turn


def _create_in_turn(env: Any, dryrun: bool = False) -> Any:
    prefix = Path(env.address)
    if dryrun or get_env_setup_done_flag_file(prefix).exists():
        return _create(env, dryrun)
    # One lock for all envs, since they also share conda's package cache.
    with building(prefix.parent / "building.lock"):
        if not is_writable(prefix):
            raise WorkflowError(f"{prefix} cannot be written. Set LOADERBENCH_CACHE.")
        return _create(env, dryrun)
