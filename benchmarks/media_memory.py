"""Peak memory for a short and a long video, and for a small and a large corpus.

Target: it does not follow the decoded frames or the tokens.
"""

import io
import sys
from pathlib import Path
from typing import Any

import av

from benchmarks.common import run_workflow, summary_of
from benchmarks.scaling import timed
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.locations import JOB_ENTRY
from loaderbench.model.protocol import order
from loaderbench.workloads.video.generators import FRAMES, HEIGHT, WIDTH, generate

LOOPS, CORPUS_BYTES, STUDIED = (1, 30), (20e6, 200e6), 5000


def main(folder: Path, text: str) -> None:
    for loops in LOOPS:
        (source := folder / f"video-{loops}").mkdir()
        _write_looped(video := source / "video.mp4", loops)
        experiment = {"datasets": "one", "loaders": "pytorch", "recipes": ["stock", "tuned"]}
        experiment |= {"workers": "0", "batch_size": "1", "epochs": "1", "repetitions": "1"}
        config = {"datasets": {"one": {"source": str(source)}}, "experiments": {"one": experiment}}
        run_workflow(folder / "study", config)
        rows = summary_of(folder / "study")
        print(
            f"{loops * FRAMES:,} frames, {video.stat().st_size / 1e6:.1f} MB stored and "
            f"{loops * FRAMES * WIDTH * HEIGHT * 3 / 1e6:,.0f} decoded:",
            _prepared(source, "video"),
            *(f"{row.recipe} {(row.peak_rss_bytes or 0) / 1e6:.0f} MB" for row in rows),
        )
    for size in CORPUS_BYTES:
        (source := folder / f"text-{size:.0f}").mkdir()
        copies = round(size / Path(text).stat().st_size)
        (source / "corpus.txt").write_bytes(Path(text).read_bytes() * copies)
        peaks = (_prepared(source, "text", samples) for samples in (STUDIED, None))
        print(f"{size / 1e6:.0f} MB of text in one file:", *peaks)


def _prepared(source: Path, medium: str, samples: int | None = None) -> str:
    spec = DatasetSpec(name="d", seed=0, source=str(source), medium=medium, samples=samples)
    job = order("loaderbench.sources.prepare.prepare_dataset", spec=spec)
    output = source.with_name("prepared") / "manifest.json"
    peak = timed(Path(sys.executable), JOB_ENTRY, job, "--cores=2", "--output", output)[1]
    return f"preparing {samples or 'all'} {peak / 1e6:.0f} MB"


def _write_looped(path: Path, loops: int) -> None:
    clip = generate("video-like", 0, 0)
    with av.open(path, "w") as output:
        for loop in range(loops):
            with av.open(io.BytesIO(clip), "r") as once:
                stream = once.streams.video[0]
                copy: Any = output.streams[0] if loop else output.add_stream_from_template(stream)
                shift = loop * (stream.duration or 0)
                for packet in once.demux(stream):
                    if packet.pts is not None and packet.dts is not None:
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = copy
                        output.mux(packet)
