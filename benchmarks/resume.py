"""The resume study of every loader on real images, then its faults with each library alone."""

import subprocess
import tempfile
from pathlib import Path

from benchmarks.common import HERE, python_of, repeated, run_workflow, tables_of
from loaderbench.analysis.resuming import CASES, counts_of, resume_studies
from loaderbench.analysis.wording import contest_title
from loaderbench.system.text import size

_QUIET = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "PYTHONWARNINGS": "ignore"}


def main(folder: Path, images: str, samples: str = "3000", *named: str) -> None:
    shared = {"study": "resume", "datasets": ["real"], "short_side": 256, "recipes": ["tuned"]}
    config = repeated(images, int(samples), folder) | {
        "defaults": shared | {"loaders": named or "all"},
        "experiments": {
            "local": {"recipes": ["tuned", "energon/stock"]},
            "remote": {"storages": ["minio"], "ranks": [2]},
            "one-worker": {"storages": ["minio"], "workers": [1], "loaders": ["huggingface"]},
        },
    }
    run_workflow(folder, config)
    tables = tables_of(folder)
    for study in resume_studies(tables.resume):
        print(contest_title(study[0].worst))
        for each in study:
            row, declared = each.worst, tables.loaders[each.worst.loader]
            cases = filter(None, map(each.case, CASES))
            cells = (f"{r.finding or r.status} {counts_of(r)}".strip() for r in cases)
            print(
                f"  {row.loader} {declared.versions.get(declared.package)}, {row.recipe}:",
                *cells,
                sep=" | ",
            )
            print(f"    {each.in_words()}; growth {row.growth}; state {size(row.state_bytes)}")
    for script in sorted((HERE / "baselines").glob("resume_*.py")):
        python = python_of(library := script.stem.removeprefix("resume_"), folder)
        scratch = Path(tempfile.mkdtemp(dir=folder))
        print(f"{library} alone:", flush=True)
        subprocess.run(
            [python, script], cwd=scratch, env=_QUIET | {"HOME": str(scratch)}, check=True
        )
