"""Masks, examples and whole utterances: through the workflow, with planted faults, and exported."""

import io
import json
import shlex
import subprocess
import wave
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from forked import bench
from images import encoded, photo, write_files
from loaderbench.model.store import StoredDataset
from loaderbench.workflow.plan.catalogue import Catalogue
from loaderbench.workloads.lengths import lengths_in
from loaderbench_runtime.processing import TransformSpec
from runs import PLUGIN, THOROUGH

LOADERS = Catalogue([str(PLUGIN)]).loaders
BY_LENGTH = [n for n, e in Catalogue().loaders.items() if "like_lengths" in e.facts.keeps]
SQUARE = TransformSpec("segment", {"size": 64})
OWN = """
import torch
from torchvision.transforms import v2

def for_masks():
    return v2.Compose([v2.RandomResizedCrop(32), v2.ToImage(), v2.ToDtype(torch.float32, True)])

def for_clips():
    return v2.Compose([v2.CenterCrop(16), v2.ToDtype(torch.float32, True)])

def for_utterances():
    return lambda waveform: torch.stft(waveform, 64, return_complex=True).abs()
"""


def study_part(base):
    rng, pairs = np.random.default_rng(0), {}
    for n in range(24):
        classes = rng.choice(np.uint8([0, 7, 20]), (6, 8)).repeat(15, 0).repeat(15, 1)
        pairs[f"images/{n}.jpg"] = encoded(photo(n, (120, 90)))
        pairs[f"masks/{n}.png"] = encoded(Image.fromarray(classes), "PNG")
    ids = [rng.integers(1, 70_000, length).tolist() for length in rng.permutation(50) + 3]
    rows = [{"input_ids": each, "labels": [-100, *each[1:]]} for each in ids]
    with wave.open(talk := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes((9000 * np.sin(np.arange(400_000) ** 1.2 / 200)).astype(np.int16))
    parts = [{"offset": n, "duration": (n + 1) / 25, "caption": f"part {n}"} for n in range(24)]
    manifest = "\n".join(json.dumps({"file": "talk.wav"} | each) for each in parts)
    files = {"masks": pairs, "examples": {"a.jsonl": "\n".join(map(json.dumps, rows))}}
    files["utterances"] = {"talk.wav": talk.getvalue(), "all.jsonl": manifest}
    own = write_files(base, {"own.py": OWN}) / "own.py"
    datasets = {
        name: {"source": str(write_files(base / name, each))} for name, each in files.items()
    }
    datasets["pairs"] = datasets["masks"] | {"medium": "masks"}
    datasets["clips"] = {"generator": "video-like", "samples": 4}
    experiments = {name: {"datasets": name} for name in files}
    experiments["masks"] |= {"transform": "square", "storages": "minio"}
    experiments["examples"] |= {
        "batching": ["random", "by_length"],
        "consumer": "paced",
        "workers": 0,
    }
    experiments["utterances"] |= {"batching": "by_length", "ranks": 2, "workers": 0}
    experiments["again"] = {"study": "resume", "datasets": "examples", "batching": "by_length"}
    transforms = {"square": {"like": SQUARE.like} | SQUARE.changes}
    for dataset, name in (("pairs", "masks"), ("clips", "clips"), ("utterances", "utterances")):
        transforms[f"for_{name}"] = {"function": f"{own}:for_{name}"}
        experiments[f"own_{name}"] = {
            "datasets": dataset,
            "transform": f"for_{name}",
            "references": False,
        }
    transforms["for_clips"]["frames"] = 2
    return {
        "datasets": datasets,
        "transforms": transforms,
        "consumers": {"paced": {"step_s": 0.01, "batch_size": 4}},
        "defaults": {"loaders": "pytorch", "recipes": "tuned", "repetitions": 1, "batch_size": 4},
        "experiments": experiments,
    }


def test_every_row_is_proved(study):
    assert {
        (row["experiment"], row["reason"], row["checked"]) for row in study.table("summary")
    } == {
        ("masks", "", "ids, pixels and masks, fingerprints"),
        ("examples", "", "ids, examples, fingerprints"),
        ("utterances", "", "ids, waveforms, fingerprints"),
        ("own_masks", "", "ids; the pixels and masks are your transform's, and have no reference"),
        ("own_clips", "", "ids; the frames are your transform's, and have no reference"),
        ("own_utterances", "", "ids; the waveforms are your transform's, and have no reference"),
    }
    assert {row["finding"] for row in study.table("resume")} == {"exact", "complete"}


def test_batches_by_length_spare_padding_and_the_model_s_time(study):
    rows = [study.row(experiment="examples", batching=each) for each in ("by_length", "random")]
    assert float(rows[0]["padding_share"]) < 0.1 < 0.25 < float(rows[1]["padding_share"])
    assert float(rows[0]["steps_s"]) < 0.8 * float(
        rows[1]["steps_s"]
    )  # which are booked, not timed
    assert study.row(experiment="utterances")["batch_count_gap"] == "0"
    assert "costs randomness" in study.report()
    assert "batched at random" in study.report()


def test_masks_are_not_costed_at_the_pace_of_a_classifier(study):
    assert study.row(experiment="masks")["cores_to_feed"] == ""


def trial(runs, loader, dataset, **settings):
    settings |= {
        "masks": {"own_transform": SQUARE},
        "examples": {"transform": "examples"},
        "utterances": {"transform": "waveform", "decoder": "pyav"},
    }[dataset]
    task = runs.task(LOADERS[loader], dataset, epochs=1, batch_size=4, **settings)
    lengths = lengths_in(StoredDataset(task.dataset).index, task.load)
    schedule = replace(task.schedule, samples_to_keep=99)
    return runs.trial(replace(task, load=replace(task.load, lengths=lengths), schedule=schedule))


@pytest.mark.parametrize("loader", BY_LENGTH if THOROUGH else ["pytorch", "webdataset"])
def test_it_carries_masks_and_batches_by_length(study, tmp_path, loader):
    if not (study.results / (record := f"envs/{LOADERS[loader].facts.env}.json")).exists():
        study.run(f"results/{record}")
    with bench(study.results, LOADERS[loader].facts.env, tmp_path, "pyav") as runs:
        for recipe in ("stock", "tuned"):
            assert trial(runs, loader, "masks", recipe=recipe).reason == ""
            if not LOADERS[loader].facts.declines({"batching": "by_length", "recipe": recipe}):
                record = trial(runs, loader, "examples", recipe=recipe, batching="by_length")
                assert (record.reason, record.padding_share < 0.15) == ("", True)


def test_planted_mistakes_are_invalid(study, tmp_path):
    planted = [
        ("unflipped", "masks", "its mask did not have its image's crop and flip"),
        ("blended", "masks", "which its source lacks"),
        ("shifted", "examples", "wrong ids or labels in 50 of 50 examples"),
        ("mishearing", "utterances", "24 ids with a wrong target"),
    ]
    with bench(study.results, "pytorch", tmp_path, "pyav") as runs:
        for recipe, dataset, cause in planted:
            record = trial(runs, "media_mistakes", dataset, recipe=recipe)
            assert (record.status, cause in record.reason) == ("invalid", True), record.reason


@pytest.fixture(scope="module")
def exported(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    for name, batching in (
        ("masks", "random"),
        ("examples", "by_length"),
        ("utterances", "by_length"),
    ):
        record = study.folder / study.row("trials", experiment=name, batching=batching)["record"]
        subprocess.check_call(
            [*study.command, "export", record, file := folder / f"{name}_loader.py"]
        )
        options = shlex.split(file.read_text().partition("/data/train")[2].partition("\n")[0])
        subprocess.check_call(
            [*study.command, "convert", study.base / name, folder / name, *options]
        )
    envs = [
        json.loads((study.results / f"envs/{n}.json").read_text()) for n in ("pytorch", "soundfile")
    ]
    variables = {
        "PYTHONPATH": envs[1]["overlay"],
        "OMP_NUM_THREADS": "1",
        "GLOO_SOCKET_IFNAME": "lo",
    }
    script = Path(__file__).parent / "in_env/use_varied_exports.py"
    subprocess.check_call([envs[0]["python"], script, study.base], cwd=folder, env=variables)
    return json.loads((folder / "found.json").read_text())


@pytest.mark.parametrize(
    ("name", "count"), [("masks", 24), ("examples", 50), ("utterances", 24), ("own function", 24)]
)
def test_an_export_s_samples_are_those_of_a_plain_reference(exported, name, count):
    assert exported[name] == [True] * count


def test_ranks_have_equal_batches_by_length_and_go_on_exactly(exported):
    (first, rest_of_first), (second, rest_of_second) = exported["ranks"]
    assert list(map(len, first)) == list(map(len, second))
    assert sorted(n for batch in first + second for n in batch) == list(range(50))
    assert (rest_of_first, rest_of_second) == (first[2:], second[2:])
