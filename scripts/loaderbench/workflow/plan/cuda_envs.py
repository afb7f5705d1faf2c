"""An env's variant for a GPU: PyPI's CUDA build of torch in place of conda-forge's."""

import os
from pathlib import Path

import yaml

from loaderbench.model.locations import cache_folder
from loaderbench.model.records import digest
from loaderbench.system.files import write_text
from loaderbench.workflow.plan.catalogue import read_yaml

_ADDED = ["uv", "libstdcxx"]
_FROM_PYPI = {"pytorch": "torch", "torchvision": "torchvision"}
# uv links every env to one copy of the wheels, which take several GB. That torch would load the
# system's C++ runtime, which is too old for conda's libraries, so a .pth file loads ours first.
_INSTALL = """\
#!/usr/bin/env bash
uv pip install --python "$CONDA_PREFIX/bin/python" --cache-dir "$CONDA_PREFIX/../uv-cache" \\
    %s >"$CONDA_PREFIX/install.log" 2>&1 || { touch "$CONDA_PREFIX/install.failed"; exit 0; }
echo 'import ctypes, sys; ctypes.CDLL(sys.prefix + "/lib/libstdc++.so.6")' \\
    >"$(python -c 'import site; print(site.getsitepackages()[0])')/cxx_runtime.pth"
"""


def wants_cuda(setting: bool | None) -> bool:
    """What was found is kept in a variable, since a cluster's job must come to the same plan."""
    found = os.environ.setdefault("LOADERBENCH_HAS_GPU", str(int(Path("/dev/nvidiactl").exists())))
    return found == "1" if setting is None else setting


def with_cuda(env: Path) -> Path:
    """Writes the env's variant for a GPU into the cache. An env without torch stays as it is."""
    spec, script = read_yaml(env), env.with_suffix(".post-deploy.sh")
    named = {each.partition("=")[0]: each for each in spec["dependencies"] if isinstance(each, str)}
    if "pytorch" not in named:
        return env
    moved = {name: named[name] for name in _FROM_PYPI.keys() & named.keys()}
    spec["dependencies"] = [d for d in spec["dependencies"] if d not in moved.values()] + _ADDED
    pins = sorted(_as_requirement(name, pin) for name, pin in moved.items())
    install = _INSTALL % " ".join(pins) + (script.read_text() if script.exists() else "")
    variant = cache_folder() / "cuda" / digest([spec, install], 12) / env.name
    if not variant.exists():
        write_text(variant.with_suffix(".post-deploy.sh"), install)
        write_text(variant, yaml.safe_dump(spec, sort_keys=False))
    return variant


def _as_requirement(name: str, pin: str) -> str:
    version = pin.partition("=")[2].lstrip("=").partition("=")[0].rstrip(".*")
    return f"'{_FROM_PYPI[name]}=={version}.*'" if version else _FROM_PYPI[name]
