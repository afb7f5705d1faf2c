"""What the benchmarks share."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

from loaderbench import ROOT
from loaderbench.analysis.statistics import estimate
from loaderbench.analysis.summary import rated
from loaderbench.model.columns import RatedLoader
from loaderbench.model.environment import Environment
from loaderbench.model.locations import SCRIPTS
from loaderbench.model.plain import Document
from loaderbench.model.records import read_record
from loaderbench.model.references import DecodeAlone
from loaderbench.model.tables import Tables
from loaderbench.workflow.plan.catalogue import read_yaml
from loaderbench.workloads.source_files import medium_of, walk

HERE = Path(__file__).parent
CORES = len(os.sched_getaffinity(0))


def run_workflow(folder: Path, config: Document, *arguments: str) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    command = [
        sys.executable,
        str(SCRIPTS / "launch.py"),
        *arguments,
        "--configfile",
        "config.json",
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout[-3000:] + done.stderr[-3000:])


def python_of(env: str, folder: Path) -> Path:
    record = f"results/envs/{env}.json"
    run_workflow(folder / "envs", {}, record)
    return Path(read_record(Environment, folder / "envs" / record).python)


def repeated(images: str, samples: int, folder: Path) -> Document:
    """The config of a dataset, `real`, that holds a folder's classes of files over and over."""
    source = Path(images).resolve()
    names = sorted(filter(medium_of, walk(source)))
    for number, name in enumerate(islice(cycle(names), samples)):
        link = folder / "source" / Path(name).with_stem(str(number))
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(source / name)
    return {"datasets": {"real": {"source": str(folder / "source")}}}


def default_loaders() -> list[str]:
    return read_yaml(ROOT / "config/config.yaml")["defaults"]["loaders"]


def tables_of(folder: Path) -> Tables:
    return read_record(Tables, folder / "results/tables.json")


def summary_of(folder: Path) -> list[RatedLoader]:
    return rated(tables_of(folder).summary, RatedLoader)


def paired(above: Sequence[float], below: Sequence[float]) -> str:
    """Of rates from the same repetitions."""
    return describe_ratios([a / b for a, b in zip(above, below, strict=True)])


def decoding_alone(folder: Path, work: str = "") -> list[float]:
    """Of the dataset `real`, by repetition."""
    records = sorted(
        folder.glob(f"results/references/real/decode{work}/*.json"), key=lambda p: int(p.stem)
    )
    return [read_record(DecodeAlone, path).samples_per_s or 0 for path in records]


def describe_ratios(ratios: Sequence[float]) -> str:
    value, low, high = estimate(ratios)
    if low is None:
        return f"{value:.3f} (one pair)"
    return f"{value:.3f} (95% interval {low:.3f} to {high:.3f}, {len(ratios)} pairs)"
