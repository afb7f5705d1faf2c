"""Packages that our own jobs need only for some data. They are installed when first asked for."""

import os
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.locks import building
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.decoding import BYTE_TOKENS
from loaderbench.model.locations import CURRENT, cache_folder, require_writable, this_python
from loaderbench.model.media import PYAV, facts_of

TOKENIZERS = "tokenizers==1.0.1"


def _folder(requirement: str) -> Path:
    return cache_folder() / "tools" / requirement.replace("==", "-")


def use_tools() -> None:
    """Their wheels fit every Python from 3.11 on, so one copy serves whichever runs a job."""
    sys.path[:0] = [str(each) for each in map(_folder, (PYAV, TOKENIZERS)) if each.is_dir()]


def provide_tools(spec: DatasetSpec) -> None:
    has_tokenizer = spec.tokenizer not in (None, BYTE_TOKENS)
    if requirement := TOKENIZERS if has_tokenizer else facts_of(spec.medium).tool:
        provide(requirement)


def provide(requirement: str) -> None:
    if not (folder := _folder(requirement)).is_dir():
        require_writable(folder)
        with building(folder.parent / "lock"):
            if not folder.is_dir():
                _install(requirement, folder)
    use_tools()


def _install(requirement: str, folder: Path) -> None:
    print(f"Installing {requirement} into {folder}", file=sys.stderr)
    draft, arguments = f"{folder}.draft", ["install", "--no-deps", requirement, "--target"]
    # A venv that was made without ensurepip has no pip, and then the Python of ./run has.
    python = this_python() if find_spec("pip") else [os.environ.get(CURRENT, sys.executable)]
    command = [*python, "-m", "pip", *arguments, draft, "--upgrade"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise UserError(
            f"this data needs {requirement}, and pip failed: {done.stderr.strip()[-500:]}\n"
            f"Any Python from 3.11 on can do it: {shlex.join(['pip', *arguments, str(folder)])}"
        )
    Path(draft).rename(folder)
