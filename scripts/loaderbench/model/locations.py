"""Where the workflow's own files are."""

import os
import shutil
import sys
from pathlib import Path

from loaderbench import ROOT
from loaderbench.errors import UserError

SCRIPTS = ROOT / "scripts"
JOB_ENTRY, WORKER_ENTRY = SCRIPTS / "run_job.py", SCRIPTS / "run_worker.py"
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
