"""Dataset preparation and each ingestion at 5,000 and at 50,000 samples.

Targets: time grows at most 11 times and memory by no more than the index, and preparation is at
least 0.8 as fast as a plain parallel decode.
"""

import os
import subprocess
import time
from pathlib import Path

from benchmarks.common import HERE, describe_ratios, python_of, run_workflow, tables_of
from loaderbench.analysis.summary import rated
from loaderbench.model.columns import RatedWrite
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.locations import JOB_ENTRY
from loaderbench.model.protocol import order
from loaderbench.workflow.plan.catalogue import Catalogue
from loaderbench.workloads.images.generators import generate

SIZES = (5_000, 50_000)
DISTINCT_IMAGES = 500
PAIRS = 3
# A child's peak starts at its parent's size, so a small process stands between it and us.
_PEAK_RSS_OF = """
import resource, subprocess, sys
subprocess.check_call(sys.argv[1:], stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def main(
    folder: Path, generator: str = "laion-like", repetitions: str = "3", *formats: str
) -> None:
    sources = {size: _source(folder / f"source-{size}", size, generator) for size in SIZES}
    if not formats:
        _preparation(folder, sources)
    _ingestion(folder, sources, list(formats or Catalogue().formats), int(repetitions))


def _source(folder: Path, size: int, generator: str) -> Path:
    jpegs = [generate(generator, 0, number) for number in range(DISTINCT_IMAGES)]
    for number in range(size):
        path = folder / f"class-{number % 100}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(jpegs[number % DISTINCT_IMAGES])
    os.sync()
    return folder


def timed(python: Path, *arguments: str | Path) -> tuple[float, int]:
    """Seconds, and the peak RSS of its largest process."""
    started = time.perf_counter()
    command: list[str | Path] = [python, "-c", _PEAK_RSS_OF, python, *arguments]
    kibibytes = subprocess.check_output(command, stderr=subprocess.DEVNULL)
    return time.perf_counter() - started, int(kibibytes) * 1024


def _preparation(folder: Path, sources: dict[int, Path]) -> None:
    python, output = python_of("harness", folder), folder / "prepared" / "manifest.json"
    runs: dict[int, list[tuple[float, int]]] = {size: [] for size in SIZES}
    speeds: dict[int, list[float]] = {size: [] for size in SIZES}
    for _pair in range(PAIRS):
        for size, source in sources.items():
            spec = DatasetSpec(name="d", seed=0, source=str(source))
            job = order("loaderbench.sources.prepare.prepare_dataset", spec=spec)
            runs[size].append(
                timed(python, JOB_ENTRY, job, f"--cores={os.cpu_count()}", "--output", output)
            )
            os.sync()
            plain_s, _rss = timed(python, HERE / "baselines" / "parallel_decode.py", source)
            speeds[size].append(plain_s / runs[size][-1][0])
    small, large = runs.values()
    growth = [after[0] / before[0] for before, after in zip(small, large, strict=True)]
    print(f"preparation: time grows {describe_ratios(growth)}")
    print(f"  peak RSS {small[0][1] / 1e6:.0f} MB, then {large[0][1] / 1e6:.0f} MB")
    for size, ratios in speeds.items():
        print(f"  speed over a plain decode at {size:,}: {describe_ratios(ratios)}", flush=True)


def _ingestion(
    folder: Path, sources: dict[int, Path], formats: list[str], repetitions: int
) -> None:
    datasets = {f"n{size}": {"source": str(source)} for size, source in sources.items()}
    study = {"study": "ingestion", "datasets": list(datasets), "modes": ["encoded"]}
    experiment = study | {"formats": formats, "repetitions": repetitions}
    run_workflow(folder, {"datasets": datasets, "experiments": {"scaling": experiment}})
    rows = rated(tables_of(folder).ingestion, RatedWrite)
    for name in formats:
        small, large = (row for row in rows if row.format == name)
        pairs = zip(small.rates, large.rates, strict=True)
        growth = [SIZES[1] / SIZES[0] * before / after for before, after in pairs]
        print(
            f"{name}: {small.write_s:.2f} s, then {large.write_s:.2f} s: "
            f"{describe_ratios(growth)}; RSS before writing grows "
            f"{(large.idle_rss_bytes - small.idle_rss_bytes) / 1e6:.0f} MB, "
            f"its peak {(large.peak_rss_bytes - small.peak_rss_bytes) / 1e6:.0f} MB"
        )
