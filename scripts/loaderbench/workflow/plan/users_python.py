"""The Python that `python` names: checks it, describes it, and says what a library lacks there."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from packaging.requirements import Requirement

from loaderbench.errors import UserError
from loaderbench.model.environment import Environment, package_key
from loaderbench.model.locations import CURRENT, SCRIPTS
from loaderbench.model.plain import from_plain
from loaderbench.workflow.plan.users_paths import existing_path

OLDEST = (3, 10)
ANSWER_LIMIT_S = 60
_BUILD = re.compile(r"-(cuda\d+|simd|nightly)$")  # as in DALI's and Pillow's other packages
_DESCRIBE = """
import importlib.util, sys
sys.path[0] = sys.argv[1]
from loaderbench.model import environment, plain
print("\\n" + plain.to_json([bool(importlib.util.find_spec("torch")), environment.described("")]))
"""


def checked_python(given: str, bases: Sequence[Path]) -> str:
    python = _locate(given, bases)
    found = re.match(r"Python (\d+)\.(\d+)", _ask(python, "--version"))
    if not found:
        raise UserError(f"python: {python} is not a Python interpreter.")
    if (int(found[1]), int(found[2])) < OLDEST:
        raise UserError(f"python: {python} is {found[0]}, and 3.10 or later is needed.")
    return python


def describe_python(given: str, bases: Sequence[Path]) -> Environment:
    python = checked_python(given, bases)
    last_line = _ask(python, "-B", "-c", _DESCRIBE, str(SCRIPTS)).strip().rpartition("\n")[2]
    try:
        has_torch, described = json.loads(last_line)
    except ValueError:
        raise UserError(f"python: {python} does not work: {last_line}") from None
    if not has_torch:
        raise UserError(
            f"python: {python} has no torch. Add it with: {_pip(python, ['torch', 'torchvision'])}"
        )
    return from_plain(Environment, described)


def _locate(given: str, bases: Sequence[Path]) -> str:
    """Finds the interpreter without following links, since a venv's Python links to one
    outside it.
    """
    if given == "current":
        return os.environ.get(CURRENT, sys.executable)
    if "/" not in given and (on_path := shutil.which(given)):
        return os.path.abspath(on_path)
    path = existing_path("python", given, bases, follow_links=False)
    if path.is_dir():
        inside = f" Did you mean '{path}/bin/python'?" if (path / "bin/python").exists() else ""
        raise UserError(f"python: {path} is a folder, not a Python interpreter.{inside}")
    return str(path)


def _ask(python: str, *arguments: str) -> str:
    try:
        done = subprocess.run(
            [python, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=ANSWER_LIMIT_S,
        )
    except OSError as error:
        raise UserError(
            f"python: {python} is not a Python interpreter: {error.strerror}."
        ) from None
    except subprocess.TimeoutExpired:
        raise UserError(f"python: {python} gave no answer in {ANSWER_LIMIT_S} s.") from None
    return ((done.stdout if not done.returncode else b"") or done.stderr).decode(errors="replace")


def lacking(env: Environment, requires: Iterable[str], on_s3: bool = False) -> str | None:
    """The reason for an `unsupported` row, if the Python lacks any of these."""
    missing, causes = [], []
    versions = {_BUILD.sub("", name): version for name, version in env.versions.items()}
    for wanted in map(Requirement, dict.fromkeys(requires)):
        if wanted.marker and not wanted.marker.evaluate({"extra": "s3" if on_s3 else ""}):
            continue
        wanted.marker, version = None, versions.get(_BUILD.sub("", package_key(wanted.name)))
        if not version or not wanted.specifier.contains(version, prereleases=True):
            missing.append(str(wanted))
            causes.append(
                f"{wanted.name} {version}, not {wanted.specifier}"
                if version
                else f"no {wanted.name}"
            )
    if not missing:
        return None
    command = _pip(env.python, missing)
    return f"this Python has {' and '.join(causes)}. Add what it lacks with: {command}"


def _pip(python: str, requirements: list[str]) -> str:
    return shlex.join([python, "-m", "pip", "install", *requirements])
