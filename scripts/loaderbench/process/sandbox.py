"""The surroundings of a library's process: the same for all, whatever the user's shell."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from loaderbench.process.refusing_proxy import RefusingProxy, refusing_proxy
from loaderbench.process.scratch import RUN_MARK, scratch_folder
from loaderbench.records import Record

# Parallelism comes from `workers` alone, not from a maths library's own pool.
THREAD_VARIABLES = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMEXPR_NUM_THREADS"), "1"
)
# Where an env's post-deploy script may leave settings files, such as a telemetry switch.
HOME_TEMPLATE = "etc/loaderbench/home"
# By how their names start.
_INHERITED = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "NCCL_", "OPENBLAS_", "TZ", RUN_MARK)


@dataclass(frozen=True)
class Sandbox:
    python: Path
    folder: Path
    variables: dict[str, str]
    proxy: RefusingProxy

    def stored_bytes(self) -> int:
        """In HOME and TMPDIR, where libraries keep their caches."""
        total = 0
        for path in self.files():
            with suppress(OSError):  # the child may remove it meanwhile
                total += os.lstat(path).st_size
        return total

    def files(self) -> set[str]:
        walks = chain(*(os.walk(self.folder / each) for each in ("home", "tmp")))
        return {f"{parent}/{name}" for parent, _folders, names in walks for name in names}


@contextmanager
def sandbox(env: Record, storage_variables: Mapping[str, str] | None = None) -> Iterator[Sandbox]:
    """`storage_variables` holds the keys to the storage, and its host as `no_proxy`."""
    with scratch_folder() as name, refusing_proxy() as proxy:
        folder = Path(name)
        (folder / "home").mkdir()
        if (template := Path(env["prefix"], HOME_TEMPLATE)).is_dir():
            shutil.copytree(template, folder / "home", dirs_exist_ok=True)
        (folder / "tmp").mkdir()
        proxies = dict.fromkeys(("http_proxy", "https_proxy"), proxy.url)
        variables = {
            **env["variables"],
            **{name: value for name, value in os.environ.items() if name.startswith(_INHERITED)},
            **THREAD_VARIABLES,
            **proxies,
            **{name.upper(): url for name, url in proxies.items()},
            "PATH": f"{env['prefix']}/bin:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(folder / "home"),
            "TMPDIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            "PYTHONNOUSERSITE": "1",
            "PYTHONFAULTHANDLER": "1",
            "PYTHONUNBUFFERED": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "DO_NOT_TRACK": "1",
            **(storage_variables or {}),
        }
        yield Sandbox(Path(env["prefix"], "bin", "python"), folder, variables, proxy)
