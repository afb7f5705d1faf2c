"""Runs the parts of a conversion as Snakemake's jobs, here or on a cluster."""

import json
import pickle
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from loaderbench.errors import UserError
from loaderbench.model.locations import JOB_ENTRY, this_python
from loaderbench.model.protocol import order
from loaderbench.sources.conversion.parts import run_part
from loaderbench.sources.conversion.staging import BAR

_PLAIN = ["--workflow-profile", "none", "--nolock", "--rerun-incomplete", "--scheduler", "greedy"]
_OUR_ERROR = "loaderbench: "


@dataclass
class Scheduler:
    command_for: Callable[[list[str]], list[str]]  # that starts Snakemake with these options
    is_remote: bool

    def run(
        self,
        parts: Iterable[Any],
        folder: Path,
        progress: Callable[[], float] | None = None,
    ) -> Iterator[Any]:
        """Runs those that are not done, and yields their results. A single one runs right here.

        `progress` gives the share of the work that is done.
        """
        folder.mkdir(exist_ok=True)
        outputs = []
        for number, part in enumerate(parts):
            outputs.append(output := folder / f"{number}.done")
            if not output.exists():
                output.with_suffix(".plan").write_bytes(pickle.dumps(part))
        missing = [each for each in outputs if not each.exists()]
        if len(missing) == 1 and not self.is_remote:
            run_part(*missing)
        elif missing:
            self._by_snakemake(
                missing, progress or (lambda: sum(map(Path.exists, outputs)) / len(outputs))
            )
        return (pickle.loads(each.read_bytes()) for each in outputs)

    def _by_snakemake(self, outputs: list[Path], progress: Callable[[], float]) -> None:
        folder, job = outputs[0].parent, [*this_python(), str(JOB_ENTRY)]
        job.append(order("loaderbench.sources.conversion.parts.run_part"))
        settings = {"outputs": [each.name for each in outputs], "command": job}
        (config := folder / "config.json").write_text(json.dumps(settings))
        for old in folder.glob("*.out"):
            old.unlink()
        options = ["--directory", str(folder), "--configfile", str(config), *_PLAIN]
        command = self.command_for(options)
        with (
            (log := folder / "snakemake.log").open("wb") as file,
            subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=file, stderr=file
            ) as process,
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
            lines = (
                line for each in folder.glob("*.out") for line in each.read_text().splitlines()
            )
            ours = next((line for line in lines if line.startswith(_OUR_ERROR)), "")
            other = f"a job failed, and the same command carries on. The logs are in {folder}."
            other += f" Snakemake said:\n{log.read_text()[-1500:]}"
            raise UserError(ours.removeprefix(_OUR_ERROR) or other)
