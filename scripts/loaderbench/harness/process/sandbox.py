"""The surroundings of a worker: the same for all libraries, whatever the user's shell holds.

In our envs only the variables of CUDA's devices, NCCL, OpenBLAS, the time zone and NVIDIA's driver
pass. The user's Python also gets its search paths and those of its GPU and network libraries.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from loaderbench import ROOT
from loaderbench.harness.process.refusing_proxy import RefusingProxy, refusing_proxy
from loaderbench.model.environment import INHERITED, Environment
from loaderbench.model.storages import Keys
from loaderbench.system.linux import files_under
from loaderbench.system.scratch import RUN_MARK, scratch_folder
from loaderbench.system.secrets import without_secrets

# Parallelism comes from `workers` alone, not from a maths library's own pool.
THREAD_VARIABLES = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMEXPR_NUM_THREADS"), "1"
)
# Where a plugin's env may have settings files of its own, beside those in our envs/home/.
HOME_TEMPLATE = "etc/loaderbench/home"
# By how their names start. The rest, with any tokens and proxies, never reaches a library.
_ALWAYS_PASSED = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "NCCL_", "OPENBLAS_", "TZ", RUN_MARK)
_PASSED_TO_USERS_PYTHON = (
    *("CUDA", "CUDNN_", "CUBLAS_", "NVIDIA_", "TORCH_", "PYTORCH_", "GLOO_", "UCX_", "FI_"),
    *("LD_PRELOAD", "MKL_", "KMP_", "CONDA_PREFIX", "VIRTUAL_ENV"),
)


@dataclass
class Sandbox:
    env: Environment
    keys: Keys
    folder: Path
    variables: dict[str, str]  # without the keys
    proxy: RefusingProxy

    def __post_init__(self) -> None:
        self._settings: set[Path] = set()
        self._settings = self.cached_files()

    def cached_files(self) -> set[Path]:
        """The files that are new in HOME and TMPDIR, where libraries keep their caches."""
        found = {*files_under(self.folder / "home"), *files_under(self.folder / "tmp")}
        return found - self._settings

    def cached_bytes(self) -> int:
        total = 0
        for path in self.cached_files():
            with suppress(OSError):  # the worker may remove it meanwhile
                total += path.lstat().st_size
        return total

    def redact(self, text: str) -> str:
        return without_secrets(text, self.keys.secrets)


@contextmanager
def _emptied(folder: Path) -> Iterator[Path]:
    """Removes a sandbox's files before and after its use.

    Folders stay, since a library may have made them when it was imported.
    """

    def empty() -> None:
        for path in (*files_under(folder / "home"), *files_under(folder / "tmp")):
            path.unlink(missing_ok=True)

    empty()
    try:
        yield folder
    finally:
        empty()


@contextmanager
def sandbox(env: Environment, keys: Keys = Keys(), reused: Path | None = None) -> Iterator[Sandbox]:
    with _emptied(reused) if reused else scratch_folder() as name, refusing_proxy() as proxy:
        folder = Path(name)
        (folder / "tmp").mkdir(exist_ok=True)
        for template in filter(Path.is_dir, [ROOT / "envs/home", Path(env.prefix, HOME_TEMPLATE)]):
            shutil.copytree(template, folder / "home", dirs_exist_ok=True)
        variables = {
            **_from_outside(env),
            **THREAD_VARIABLES,
            **proxy.variables,
            "HOME": str(folder / "home"),
            "TMPDIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            "PYTHONFAULTHANDLER": "1",
            "PYTHONUNBUFFERED": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "DO_NOT_TRACK": "1",
            # FFCV asks for CUDA on import, and without this that would start it before the fork.
            "PYTORCH_NVML_BASED_CUDA_CHECK": "1",
        }
        yield Sandbox(env, keys, folder, variables, proxy)


def _folders_of_the_driver() -> str:
    """The folders in LD_LIBRARY_PATH that hold NVIDIA's driver, as GKE and Apptainer set them."""
    folders = (Path(each) for each in os.environ.get("LD_LIBRARY_PATH", "").split(":") if each)
    return ":".join(
        str(folder)
        for folder in folders
        if os.path.exists(folder / "libcuda.so.1") and not os.path.exists(folder / "libc.so.6")
    )


def _from_outside(env: Environment) -> dict[str, str]:
    passed: tuple[str, ...] = _ALWAYS_PASSED
    own = {"PATH": f"{env.prefix}/bin:/usr/local/bin:/usr/bin:/bin", "PYTHONNOUSERSITE": "1"}
    if driver := _folders_of_the_driver():
        own["LD_LIBRARY_PATH"] = driver
    if env.isolation == INHERITED:
        passed += _PASSED_TO_USERS_PYTHON
        own = {"PATH": f"{env.prefix}/bin:{os.environ.get('PATH', os.defpath)}"}
        own["PYTHONDONTWRITEBYTECODE"] = "1"  # we leave nothing in it
    return env.variables | {k: v for k, v in os.environ.items() if k.startswith(passed)} | own
