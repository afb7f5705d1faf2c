"""Runs the parts of a conversion as Snakemake's jobs, here or on a cluster."""

import json
import pickle
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from loaderbench import ROOT
from loaderbench.commands.convert.staging import BAR
from loaderbench.commands.study import snakemake_command
from loaderbench.errors import UserError
from loaderbench.harness.convert.parts import run_part
from loaderbench.model.locations import JOB_ENTRY, this_python
from loaderbench.model.protocol import order

_PLAIN = ["--workflow-profile", "none", "--nolock", "--rerun-incomplete", "--scheduler", "greedy"]
_OUR_ERROR = "loaderbench: "


def run_parts(
    parts: Iterable[Any],
    folder: Path,
    arguments: Sequence[str],
    progress: Callable[[], float] | None = None,
) -> Iterator[Any]:
    """Runs those that are not done, and yields the result of each. A single one runs right here.

    `arguments` are for Snakemake, and `progress` gives the share of the work that is done.
    """
    folder.mkdir(exist_ok=True)
    outputs = []
    for number, part in enumerate(parts):
        outputs.append(output := folder / f"{number}.done")
        if not output.exists():
            output.with_suffix(".plan").write_bytes(pickle.dumps(part))
    missing = [each for each in outputs if not each.exists()]
    if len(missing) == 1 and not arguments:
        run_part(*missing)
    elif missing:
        _by_snakemake(
            missing, arguments, progress or (lambda: sum(map(Path.exists, outputs)) / len(outputs))
        )
    return (pickle.loads(each.read_bytes()) for each in outputs)


def _by_snakemake(
    outputs: list[Path], arguments: Sequence[str], progress: Callable[[], float]
) -> None:
    folder, job = outputs[0].parent, [*this_python(), str(JOB_ENTRY)]
    job.append(order("loaderbench.harness.convert.parts.run_part"))
    settings = {"outputs": [each.name for each in outputs], "command": job}
    (config := folder / "config.json").write_text(json.dumps(settings))
    for old in folder.glob("*.out"):
        old.unlink()
    options = ["--directory", str(folder), "--configfile", str(config), *_PLAIN, *arguments]
    command = snakemake_command(ROOT / "rules/convert.smk", options)
    with (
        (log := folder / "snakemake.log").open("wb") as file,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file) as process,
        tqdm(total=100, desc=folder.name.capitalize(), **BAR | {"unit": "%"}) as bar,
    ):
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.5)
                bar.update(round(100 * progress()) - bar.n)
        finally:
            process.terminate()
    if process.returncode:
        lines = (line for each in folder.glob("*.out") for line in each.read_text().splitlines())
        ours = next((line for line in lines if line.startswith(_OUR_ERROR)), "")
        other = f"a job failed, and the same command carries on. The logs are in {folder}."
        other += f" Snakemake said:\n{log.read_text()[-1500:]}"
        raise UserError(ours.removeprefix(_OUR_ERROR) or other)
