"""Lets runs that share a folder of envs build them in turn.

Snakemake takes an env that another run is still building for a broken one, and deletes it.
"""

import fcntl
import sys
from pathlib import Path
from typing import Any

from snakemake.deployment.conda import Env, get_env_setup_done_flag_file

_create: Any = Env.create


def build_envs_in_turn() -> None:
    Env.create = _create_in_turn


def _create_in_turn(env: Any, dryrun: bool = False) -> Any:
    prefix = Path(env.address)
    if dryrun or get_env_setup_done_flag_file(prefix).exists():
        return _create(env, dryrun)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    # One lock for all envs, since they also share conda's package cache.
    with (prefix.parent / "building.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("Waiting for another run to finish building an env.", file=sys.stderr)
            fcntl.flock(lock, fcntl.LOCK_EX)
        return _create(env, dryrun)
