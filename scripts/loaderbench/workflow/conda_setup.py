"""Provides the conda that Snakemake needs, so that plain Python is enough to start."""

import asyncio
import json
import shutil
import subprocess
import sys
from pathlib import Path
from shlex import quote

from loaderbench.errors import UserError
from loaderbench.model.locations import cache_folder, conda_folder, is_writable, require_writable
from loaderbench.system.files import write_text
from loaderbench.system.locks import building

CONDA = "conda=26.7"
# With `final`, a user's own .condarc adds no channel. Its mirrors and proxies still count.
SETTINGS = """\
channels: #!final
  - conda-forge
channel_priority: strict #!final
register_envs: false
"""
_ASKED_AT_START = ("info --json", "--version", "config --get channel_priority --json")
# Conda's own takes half a second for every job. Only an env that is being built needs it.
_QUICK_ACTIVATE = """\
[ -e "$1.env_setup_done" ] || { . %s "$1"; return; }
export CONDA_PREFIX="$1" PATH="$1/bin:$PATH"
for script in "$1"/etc/conda/activate.d/*.sh; do [ ! -e "$script" ] || . "$script"; done
"""


def ensure_conda() -> None:
    """Installs a conda of our own into the cache, so that the user's version does not matter."""
    cache = cache_folder()
    prefix = cache / "conda"
    complete = prefix / ".complete"
    if not (conda_folder() / "conda").exists():
        require_writable(prefix)
    elif (prefix / ".condarc").read_text() == SETTINGS or not is_writable(prefix):
        return
    with building(cache / "conda.lock"):
        if not complete.exists():
            print(f"Installing conda from conda-forge into {prefix}", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            try:
                asyncio.run(_install(prefix, cache / "downloads"))
            except Exception as error:  # rattler's errors have no common base
                raise UserError(f"could not install conda from conda-forge: {error}") from error
            # Conda is three times slower where it may not cache bytecode.
            compile_all = [f"{prefix}/bin/python", "-m", "compileall", "-qqj0", f"{prefix}/lib"]
            subprocess.run(compile_all, capture_output=True)
            complete.touch()
        write_text(prefix / ".condarc", SETTINGS)
        if not (quick := conda_folder() / "conda").exists():
            write_text(
                quick.with_name("activate"), _QUICK_ACTIVATE % quote(f"{prefix}/bin/activate")
            )
            _write_quick_conda(prefix / "condabin" / "conda", quick)


def _write_quick_conda(conda: Path, quick: Path) -> None:
    """Writes a wrapper with stored answers to what Snakemake asks conda at every start."""
    lines = ["#!/bin/sh", 'case "$*" in']
    for question in _ASKED_AT_START:
        answer = subprocess.check_output([conda, *question.split()], text=True)
        if question.startswith("info"):  # the rest of it holds the user's environment
            platform = json.loads(answer)["platform"]
            answer = json.dumps({"conda_prefix": str(quick.parents[1]), "platform": platform})
        lines.append(f"{quote(question)}) printf %s {quote(answer)} ;;")
    lines += [f'*) exec {quote(str(conda))} "$@" ;;', "esac", ""]
    write_text(draft := quick.with_name("draft"), "\n".join(lines))
    draft.chmod(0o755)
    draft.replace(quick)


async def _install(prefix: Path, downloads: Path) -> None:
    import rattler  # slow to import, and needed once

    gateway = rattler.Gateway(cache_dir=downloads)
    machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], [CONDA], gateway, virtual_packages=machine)
    await rattler.install(packages, prefix, cache_dir=downloads, show_progress=False)
