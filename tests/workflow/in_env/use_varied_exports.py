"""Holds the exports of masks, examples and speech against plain references, on every rank."""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image

BASE, RANKS = Path(sys.argv[1]), 2
sys.path.insert(0, ".")


def rows_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def samples_of(name, **options):
    """Yields each sample's name in its source, its place in its batch, and that batch."""
    names = [row["name"] for row in rows_of(f"{name}/samples.jsonl")]
    for batch in __import__(f"{name}_loader").build(name, **options).epoch(0):
        yield from ((names[n], place, *batch[1:]) for place, n in enumerate(batch.ids.tolist()))


def masks():
    for name, place, images, masks in samples_of("masks", train=False):
        image = Image.open(BASE / "masks" / name).resize((64, 48), Image.BILINEAR)
        mask = Image.open(BASE / "masks" / name.replace("images", "masks").replace("jpg", "png"))
        wanted = np.pad(
            mask.resize((64, 48), Image.NEAREST), ((0, 16), (0, 0)), constant_values=255
        )
        error = np.abs(images[place, :, :48].permute(1, 2, 0).numpy() - np.asarray(image, int))
        yield (
            masks.dtype == torch.int64 and np.array_equal(masks[place], wanted) and error.mean() < 1
        )


def examples():
    rows = rows_of(BASE / "examples/a.jsonl")
    for name, place, inputs, labels in samples_of("examples"):
        row = rows[int(name.rpartition(" ")[2]) - 1]
        count, padding = len(row["labels"]), labels.shape[1] - len(row["labels"])
        yield (
            inputs["input_ids"][place].tolist() == row["input_ids"] + [0] * padding
            and inputs["attention_mask"][place].tolist() == [1] * count + [0] * padding
            and labels[place].tolist() == row["labels"] + [-100] * padding
        )


def utterances(transform=None):
    talk = np.frombuffer((BASE / "utterances/talk.wav").read_bytes()[44:], np.int16) / 2**15
    rows = {row["caption"]: row for row in rows_of(BASE / "utterances/all.jsonl")}
    for _name, place, waves, targets in samples_of("utterances", transform=transform):
        row = rows[targets["targets"][place]]
        wanted = talk[round(16_000 * row["offset"]) :][: round(16_000 * row["duration"])]
        wanted = (transform or torch.clone)(torch.tensor(wanted).float())
        length = targets["lengths"][place]
        yield (
            torch.equal(waves[place, ..., :length], wanted) and not waves[place, ..., length:].any()
        )


def in_frames(waveform):
    return waveform.reshape(-1, 160).T


def on_ranks():
    """This rank's batches of an epoch, and those after a state from its middle."""
    whole, resumed = (__import__("examples_loader").build("examples") for _each in range(2))
    batches = []
    for batch in whole.epoch(1):
        batches.append(batch.ids.tolist())
        if len(batches) == 2:
            resumed.load_state_dict(whole.state_dict())
    return batches, [batch.ids.tolist() for batch in resumed.epoch(1)]


def as_rank(rank):
    store = f"file://{Path.cwd()}/store"
    torch.distributed.init_process_group("gloo", store, rank=rank, world_size=RANKS)
    Path(f"rank{rank}.json").write_text(json.dumps(on_ranks()))


if __name__ == "__main__":
    torch.multiprocessing.start_processes(as_rank, nprocs=RANKS, start_method="fork")
    found = {each.__name__: list(map(bool, each())) for each in (masks, examples, utterances)}
    found["own function"] = list(map(bool, utterances(in_frames)))
    found["ranks"] = [rows_of(f"rank{rank}.json")[0] for rank in range(RANKS)]
    Path("found.json").write_text(json.dumps(found))
