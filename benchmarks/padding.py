"""The padding of random batches and of those by length, for speech and for examples.

Targets: under 10% for speech of 2 to 25 seconds. Examples are set beside Hugging Face's
group_by_length. The arguments are a folder of WAV files of one rate, and a text file.
"""

import json
import random
import subprocess
import wave
from pathlib import Path

from benchmarks.common import run_workflow, summary_of
from benchmarks.newest import newest_python
from loaderbench.model.store import StoredDataset

UTTERANCES, BATCH_SIZE = 1536, 16
OF_HUGGING_FACE = """
import json, sys, numpy
from transformers.trainer_pt_utils import LengthGroupedSampler
lengths, size = json.load(sys.stdin)
order = [lengths[n] for n in LengthGroupedSampler(size, lengths=lengths)]
batches = [order[start : start + size] for start in range(0, len(order), size)]
print(1 - sum(order) / sum(len(batch) * max(batch) for batch in batches))
"""


def main(folder: Path, speech: str, text: str) -> None:
    _cut_utterances(sorted(Path(speech).rglob("*.wav")), folder / "speech")
    paragraphs = filter(str.strip, Path(text).read_text().split("\n\n"))
    _write_rows(folder / "examples/all.jsonl", [{"text": each} for each in paragraphs])
    datasets = {
        "speech": {"source": "speech"},
        "examples": {"source": "examples", "medium": "examples"},
    }
    defaults = {"loaders": ["pytorch", "webdataset"], "recipes": "tuned", "workers": 2}
    defaults |= {"batching": ["random", "by_length"], "batch_size": BATCH_SIZE}
    defaults |= {"repetitions": 1, "references": False}
    experiments = {name: {"datasets": name} for name in datasets}
    run_workflow(folder, {"datasets": datasets, "defaults": defaults, "experiments": experiments})
    for row in summary_of(folder):
        print(
            f"{row.dataset}, {row.samples} samples, {row.loader}, {row.batching}: padding "
            f"{row.padding_share:.3f}, change of order {row.epoch_change:.2f}"
        )
    lengths = StoredDataset(folder / "results/datasets/examples").index.extents["tokens"]
    command, given = (
        [str(newest_python()), "-c", OF_HUGGING_FACE],
        json.dumps([lengths, BATCH_SIZE]),
    )
    share = float(subprocess.check_output(command, input=given, text=True))
    print(f"group_by_length: padding {share:.3f}")


def _cut_utterances(files: list[Path], folder: Path) -> None:
    """Joins the files into one recording, and lists segments of it in a manifest."""
    folder.mkdir()
    with wave.open(str(folder / "talk.wav"), "wb") as talk:
        for path in files:
            with wave.open(str(path)) as part:
                if path == files[0]:
                    talk.setparams(part.getparams())
                talk.writeframes(part.readframes(part.getnframes()))
        latest, rng = talk.tell() / talk.getframerate() - 25, random.Random(0)
    rows = [
        {
            "file": "talk.wav",
            "offset": rng.uniform(0, latest),
            "duration": rng.uniform(2, 25),
            "caption": f"utterance {number}",
        }
        for number in range(UTTERANCES)
    ]
    _write_rows(folder / "all.jsonl", rows)


def _write_rows(path: Path, rows: list[dict[str, object]]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
