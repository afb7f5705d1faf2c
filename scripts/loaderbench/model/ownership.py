"""Tells our files in a results folder from the user's, which no command may replace."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.model.paths import RESULTS_MARKER
from loaderbench.system.locks import try_lock

_RUN = "A run of loaderbench works in this folder.\n"  # the marker's text
_START_BYTES = 4096
# How each kind of file starts, in every release.
_STARTS = {
    ".csv": re.compile(
        rb"experiment,dataset,(loader,recipe,storage,transform,consumer|format,mode,status,reason),"
        rb"|loader,recipe,status,reason,lost,repeated,|loader,rank,role,workers,"
        rb"|severity,text,cure,loader\n"
    ),
    ".html": re.compile(rb".*<title>loaderbench (report|check|watch|inspect)</title>", re.DOTALL),
    ".yaml": re.compile(rb"# Written by loaderbench"),
    ".json": re.compile(rb'\{\s*"schema_version": ?\d+,\s*"(loaders|name|combinations|command)"'),
}
_FILES = "summary.csv trials.csv ingestion.csv resume.csv report.html tables.json plan.json"
_TEXTS = "answer.txt ranking.txt"  # written together with tables.json
_FOLDERS = """
    audits datasets envs formats ingestion logs probes references resumes rounds staged trials
    tuning uploads
"""


def is_ours(file: Path) -> bool:
    try:
        with file.open("rb") as opened:
            return bool(_STARTS[file.suffix].match(opened.read(_START_BYTES)))
    except OSError:
        return False


def refuse_foreign(files: Iterable[Path]) -> None:
    """Refuses if a table or a page that a command is about to write is not ours."""
    for file in files:
        if os.path.lexists(file) and not is_ours(file):
            raise _refusal(file)


def check_results_folder(results: Path) -> None:
    """Refuses a run that could replace or remove what loaderbench did not write."""
    refuse_foreign(results / name for name in _FILES.split())
    # The first release left no marker, and the second an empty one, but both left these records.
    has_run = _is_marked(results) or any(map(is_ours, results.glob("envs/*.json")))
    if not has_run and not is_ours(results / "tables.json"):
        for path in (results / name for name in (*_TEXTS.split(), *_FOLDERS.split())):
            if os.path.lexists(path) and not (path.is_dir() and not os.listdir(path)):
                raise _refusal(path)


def mark_as_run(results: Path) -> None:
    results.mkdir(exist_ok=True)
    (results / RESULTS_MARKER).write_text(_RUN)


@contextmanager
def claimed_subfolder(wanted: Path, files: Collection[str], log: str) -> Iterator[Path]:
    """Takes a command's own folder in results/, unless a file that it writes there is not ours.

    While another command works in that folder, it takes the next free one, such as `watch-2`.
    """
    for number in count(1):
        folder = wanted.with_name(f"{wanted.name}-{number}") if number > 1 else wanted
        refuse_foreign(written := [folder / name for name in files])
        has_been_used = (folder / RESULTS_MARKER).exists() or any(map(is_ours, written))
        if os.path.lexists(folder / log) and not has_been_used:
            raise _refusal(folder / log)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            (folder.parent / RESULTS_MARKER).touch()
            marker = (folder / RESULTS_MARKER).open("a")
        except OSError as error:
            raise UserError(
                f"cannot write in {folder}: {error.strerror}. Use --directory."
            ) from error
        with marker:
            if try_lock(marker):
                yield folder
                return


def _is_marked(results: Path) -> bool:
    marker = results / RESULTS_MARKER
    return marker.is_file() and marker.read_text(errors="replace") == _RUN


def _refusal(path: Path) -> UserError:
    return UserError(
        f"{path} was not written by loaderbench, and this command would write there. Move it, or "
        "work in another folder with --directory."
    )
