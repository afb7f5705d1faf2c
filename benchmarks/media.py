"""Video, audio and text on real files, through PyTorch on all cores.

Targets: tuned video at 1.5 of stock; tuned audio at 0.85 of decoding and resampling alone; tuned
tokens at 0.5 of reading the same sequences from a bare memory map.
"""

import subprocess
from pathlib import Path

from benchmarks.common import (
    CORES,
    HERE,
    decoding_alone,
    paired,
    python_of,
    repeated,
    run_workflow,
    summary_of,
)
from loaderbench.model.plain import Document

SAMPLES = {"video": 44, "audio": 3000, "text": 16_384}


def main(folder: Path, medium: str, source: str, rounds: str = "5", choice: str = "") -> None:
    """`source` is a folder of video or audio, or for text is one file.

    `choice` is the one decoder for video, or the seconds that audio is cut or padded to.
    """
    experiment = {"datasets": "real", "loaders": "pytorch", "workers": CORES}
    experiment |= {"recipes": ["stock", "tuned"], "repetitions": rounds}
    if medium == "text":
        return _text(folder, Path(source), int(rounds), experiment)
    config = repeated(source, SAMPLES[medium], folder)
    config["datasets"]["real"]["layout"] = "flat"
    if medium == "audio":
        config["transforms"] = {"fitted": {"like": "waveform", "seconds": float(choice or 10)}}
        experiment["transform"] = "fitted"
    else:
        experiment |= {"decoders": choice or "all", "batch_size": 2}
    run_workflow(folder, config | {"experiments": {medium: experiment}})
    rows = {(row.decoder, row.recipe): row for row in summary_of(folder)}
    for (decoder, recipe), row in rows.items():
        print(f"{decoder}, {recipe}: {row.samples_per_s:.1f}/s, {row.units_per_s:.3f} {row.unit}/s")
        if recipe == "tuned":
            alone = decoding_alone(folder, f"-{row.transform}+{decoder}")
            print("  over its stock:", paired(row.rates, rows[decoder, "stock"].rates))
            print("  over decoding alone:", paired(row.rates, alone))
    return None


def _text(folder: Path, source: Path, rounds: int, experiment: Document) -> None:
    (folder / "source").mkdir()
    for number in range(1 + SAMPLES["text"] * 2048 // source.stat().st_size):
        (folder / f"source/{number}.txt").symlink_to(source.resolve())
    config = {"datasets": {"real": {"source": "source", "samples": SAMPLES["text"]}}}
    bare = [python_of("pytorch", folder), HERE / "baselines/memory_map.py", folder / "results"]
    mapped = []
    for count in range(1, rounds + 1):  # one more repetition each time, so that the two alternate
        asked = experiment | {"repetitions": count, "references": False, "workers": 0}
        asked |= {"loaders": ["memmap", "pytorch"], "recipes": "tuned"}
        run_workflow(folder, config | {"experiments": {"text": asked}})
        mapped.append(float(subprocess.check_output(bare)))
    print("the memory map:", *map(round, mapped))
    for row in summary_of(folder):
        print(f"{row.loader}: {row.units_per_s:.0f} tokens/s")
        print("  over the memory map:", paired(row.rates, mapped))
