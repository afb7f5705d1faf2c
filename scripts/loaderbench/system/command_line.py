"""How the commands that we print are spelt."""

import shlex
from contextlib import suppress
from pathlib import Path

from loaderbench import ROOT, RUNTIME

COMMAND_LINK = Path("results/loaderbench")


def command_name(is_portable: bool = False) -> str:
    """The words that start loaderbench here. Portable ones have no path of this machine."""
    if Path.cwd() == ROOT:
        return "./run"
    if is_portable:
        return str(COMMAND_LINK) if COMMAND_LINK.is_symlink() else "loaderbench"
    return shlex.quote(str(ROOT / "run")) if (ROOT / "run").exists() else "loaderbench"


def install_runtime() -> str:
    """The command that installs loaderbench_runtime from this copy, in whichever folder."""
    folder = "./scripts/runtime" if Path.cwd() == ROOT else str(RUNTIME.parent)
    return shlex.join(["pip", "install", folder])


def link_command() -> None:
    """Gives a run outside the clone a link to `run`, for the commands in its report."""
    if Path.cwd() != ROOT and (ROOT / "run").exists():
        with suppress(OSError):  # a file of the user's has the name, or there are no links here
            if COMMAND_LINK.is_symlink() and COMMAND_LINK.readlink().name == "run":
                COMMAND_LINK.unlink()
            COMMAND_LINK.symlink_to(ROOT / "run")
