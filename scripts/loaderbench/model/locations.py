"""Where the workflow's own files are."""

import os
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from loaderbench import ROOT, RUNTIME
from loaderbench.errors import UserError

SCRIPTS = ROOT / "scripts"
JOB_ENTRY, WORKER_ENTRY = SCRIPTS / "run_job.py", SCRIPTS / "run_worker.py"
SITE = SCRIPTS / "site"  # has the sitecustomize by which we attach to a job
COMMAND_LINK = Path("results/loaderbench")
WHOLE_MACHINE = 1000  # of the resource `machine`, of which an untimed job takes 1
CURRENT = "LOADERBENCH_CURRENT_PYTHON"  # ./run leaves its own here, before it enters its venv
BRIEF = "LOADERBENCH_BRIEF"  # the variable by which the command asks for a short terminal
GATHERED_OPTIONS = (("--config", "-C"), ("--configfile", "--configfiles"))  # of Snakemake


def cache_folder() -> Path:
    return (
        Path(os.environ.get("LOADERBENCH_CACHE") or "~/.cache/loaderbench").expanduser().resolve()
    )


def is_writable(folder: Path) -> bool:
    """Whether the folder can be written, or made if it does not exist yet."""
    return os.access(next(p for p in (folder, *folder.parents) if os.path.exists(p)), os.W_OK)


def require_writable(folder: Path) -> None:
    if not is_writable(folder):
        raise UserError(
            f"{folder} must be made, and cannot be written. Set LOADERBENCH_CACHE to a folder "
            "that can."
        )


def conda_folder() -> Path:
    """The `loaderbench` command puts it on PATH, and planning fills it if the run needs conda."""
    return cache_folder() / "conda" / "quick" / "bin"


def minio_program() -> str | None:
    return shutil.which("minio", path=f"{sys.prefix}/bin:{os.environ.get('PATH', os.defpath)}")


def this_python() -> list[str]:
    """The command that starts another Python like this one, as deaf to the user's variables."""
    flags = {"-E": sys.flags.ignore_environment, "-s": sys.flags.no_user_site}
    return [sys.executable, *filter(flags.get, flags)]


def attaching_variables() -> dict[str, str]:
    """This process's variables, with which any Python that a command starts imports our hook."""
    paths = filter(None, [str(SITE), os.environ.get("PYTHONPATH")])
    return {**os.environ, "PYTHONPATH": os.pathsep.join(paths)}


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
