"""How the commands that we print are spelt."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from loaderbench import ROOT, RUNTIME

COMMAND_LINK = Path("results/loaderbench")
CURRENT = "LOADERBENCH_CURRENT_PYTHON"  # ./run leaves its own here, before it enters its venv


def command_name() -> str:
    """The words that start loaderbench as the user has started it, for advice to print."""
    if CURRENT not in os.environ:
        return "loaderbench"
    return "./run" if Path.cwd() == ROOT else shlex.quote(str(ROOT / "run"))


def install_runtime() -> str:
    """The command that installs loaderbench_runtime from this copy, in whichever folder."""
    folder = "./scripts/runtime" if Path.cwd() == ROOT else str(RUNTIME.parent)
    return shlex.join(["pip", "install", folder])


def portable_command() -> str:
    """The words that start loaderbench in a run's folder, with no path of this machine."""
    if Path.cwd() == ROOT:
        return "./run"
    return str(COMMAND_LINK) if COMMAND_LINK.is_symlink() else "loaderbench"


def link_command() -> None:
    """Gives a run outside the clone a link to `run`, for the commands in its report."""
    if Path.cwd() != ROOT and (ROOT / "run").exists():
        with suppress(OSError):  # a file of the user's has the name, or there are no links here
            if COMMAND_LINK.is_symlink() and COMMAND_LINK.readlink().name == "run":
                COMMAND_LINK.unlink()
            COMMAND_LINK.symlink_to(ROOT / "run")
