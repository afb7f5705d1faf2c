"""One suite for every declared loader and recipe, in its env and under the harness's checks."""

import json
import os
import subprocess
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scipy import stats

from images import class_files, encoded, write_files
from layouts import coco_files
from loaderbench.datasets.store import StoredDataset
from loaderbench.loaders.contract import CROP_SIZE, LoadSpec
from loaderbench.plan.catalogue import Catalogue
from loaderbench.process.sandbox import sandbox
from loaderbench.process.shared_memory import sweeping_shared_memory
from loaderbench.process.tree import ProcessTree
from loaderbench.records import read_record
from loaderbench.trial.delivery import check_delivery
from loaderbench.trial.epochs import Schedule
from loaderbench.trial.pixels import check_pixels
from runs import ROOT, Study

LOADERS = Catalogue().loaders
RAMP_SIZE, RAMPS = (256, 192), 300
CASES = {  # dataset, transform, workers, batch size
    "fewer-samples-than-a-batch": ("random", "decode", 0, 64),
    "one-worker": ("random", "augment", 1, 4),
    "fewer-shards-than-workers": ("single", "eval", 2, 4),
    "crops": ("ramps", "train", 2, 32),
    "same-seed": ("ramps", "train", 2, 32),
    "cut-off": ("random", "decode", 2, 4),
    "filtered-boxes": ("boxes", "train", 0, 2),
    "captions-of-mixed-sizes": ("captions", "augment", 1, 4),
}
EVERY_RECIPE = pytest.mark.parametrize("recipe", ["stock", "tuned"])


def ramp():
    """Red tells a pixel's column, and green its row."""
    columns, rows = np.meshgrid(*map(np.arange, RAMP_SIZE))
    pixels = np.dstack([columns, rows, np.full_like(rows, 128)]).astype(np.uint8)
    return encoded(Image.fromarray(pixels), quality=98, subsampling=0)


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    base = tmp_path_factory.mktemp("contract")
    coco = write_files(base / "coco", coco_files(list(class_files(9, mixed_sizes=True).values())))
    ramps = write_files(base / "ramps", dict.fromkeys((f"{n}.jpg" for n in range(RAMPS)), ramp()))
    sources = {
        "random": {"samples": 23},
        "boxes": {"source": str(coco)},
        "captions": {"source": str(coco), "layout": "coco-captions"},
        "single": {"source": str(write_files(base / "single", class_files(1)))},
        "ramps": {"source": str(ramps)},
    }
    config = {"datasets": sources, "experiments": {"all": {"datasets": list(sources)}}}
    study = Study(base / "work", config)
    study.run(
        *(f"results/datasets/{name}/manifest.json" for name in sources),
        "results/envs/harness.json",
        *(f"results/envs/{each.facts['env']}.json" for each in LOADERS.values()),
    )
    return study.results / "datasets"


def request_of(loader, recipe, case, datasets, base):
    dataset, transform, workers, batch_size = CASES[case]
    manifest = read_record(datasets / dataset / "manifest.json")
    load = LoadSpec(
        *(recipe, transform, batch_size, workers, 7),
        *(manifest[key] for key in ("samples", "task", "mixed_sizes")),
        classes=[manifest["classes"].index("brush")] if case == "filtered-boxes" else None,
        knobs={name: values[0] for name, values in LOADERS[loader].knobs(recipe).items()},
    )
    cut_off = 3 if case == "cut-off" else None
    schedule = Schedule(2, load.samples, load.samples, load.samples, cut_off)
    (shared := base / recipe / case).mkdir(parents=True)
    return {
        **{"loader": loader, "plugin": None, "consumer": None, "shared": str(shared)},
        "location": {"url": str(base / dataset)},
        "load": asdict(load),
        "schedule": asdict(schedule),
    }


@pytest.fixture(scope="module", params=sorted(LOADERS))
def delivered(request, datasets, tmp_path_factory):
    """Gives the notes of a recipe's case."""
    loader, base = LOADERS[request.param], tmp_path_factory.mktemp(request.param) / "it's {a} #1"
    requests = {
        (recipe, case): request_of(loader.name, recipe, case, datasets, base)
        for recipe in loader.facts["recipes"]
        for case in CASES
    }
    folders = {str(path): str(base / path.name) for path in datasets.iterdir()}
    for folder in folders.values():
        Path(folder).mkdir()
    order = {"format": loader.facts["format"], "folders": folders, "requests": [*requests.values()]}
    (base / "order.json").write_text(json.dumps(order))
    env, tree = read_record(datasets.parent / f"envs/{loader.facts['env']}.json"), ProcessTree()
    with (
        sandbox(env, {"PYTHONPATH": str(ROOT / "scripts")}) as box,
        (base / "log").open("w") as log,
        sweeping_shared_memory(box.variables),
    ):
        command = [box.python, Path(__file__).parent / "in_env/cases.py", base / "order.json"]
        try:
            subprocess.run(command, env=box.variables, stdout=log, stderr=log, timeout=900)
        finally:
            tree.end()

    def notes(recipe, case):
        asked = requests[recipe, case]
        folder = Path(asked["shared"])
        if (folder / "verdict").exists():
            return SimpleNamespace(loader=loader, verdict=(folder / "verdict").read_text())
        assert (folder / "rank-0.json").exists(), (base / "log").read_text()[-4000:]
        written = json.loads((folder / "rank-0.json").read_text())
        with np.load(folder / "rank-0.npz") as kept:
            images = list(zip(written["kept_ids"], kept.values(), strict=True))
        return SimpleNamespace(
            **{"loader": loader, "verdict": "ok", "epochs": written["epochs"], "images": images},
            load=LoadSpec(**asked["load"]),
            dataset=StoredDataset(datasets / CASES[case][0]),
            cut_off=asked["schedule"]["max_batches"],
        )

    notes.request, notes.env = requests["stock", "crops"], env
    return notes


@pytest.mark.parametrize("case", CASES)
@EVERY_RECIPE
def test_it_delivers(delivered, recipe, case):
    notes = delivered(recipe, case)
    if (notes.loader.name, case) == ("ffcv", "captions-of-mixed-sizes"):
        assert notes.verdict.startswith("unsupported: FFCV's batches are fixed buffers")
        return
    assert notes.verdict == "ok"
    for epoch in notes.epochs:
        assert (
            check_delivery([epoch], notes.dataset.index, notes.load, notes.cut_off)["faults"] == []
        )
    kept = [(each, notes.dataset.image(each), pixels) for each, pixels in notes.images[-4:]]
    if CASES[case][0] != "ramps":  # which the test of their distribution looks at
        assert check_pixels(kept, notes.load.transform)["faults"] == []


@pytest.mark.parametrize("case", ["fewer-samples-than-a-batch", "one-worker", "cut-off", "crops"])
@EVERY_RECIPE
def test_each_epoch_has_a_new_order(delivered, recipe, case):
    first, second = delivered(recipe, case).epochs
    assert first["ids"] != second["ids"]


@EVERY_RECIPE
def test_a_seed_gives_its_order_again_unless_the_library_cannot(delivered, recipe):
    runs = [delivered(recipe, case) for case in ("crops", "same-seed")]
    if reason := runs[0].loader.facts.get("unrepeatable"):
        pytest.skip(reason)
    first, second = ([epoch["ids"] for epoch in each.epochs] for each in runs)
    assert first == second


def crop_of(pixels):
    """Its centre, its width, which a flip makes negative, and its height."""
    steps = np.arange(CROP_SIZE) + 0.5 - CROP_SIZE / 2
    lines = (pixels[0].mean(axis=0), pixels[1].mean(axis=1))
    (across, x), (down, y) = (np.polyfit(steps[8:-8], line[8:-8], 1) for line in lines)
    return x + 0.5, y + 0.5, across * CROP_SIZE, down * CROP_SIZE


@pytest.fixture(scope="module")
def torchvisions_crops(env_programs):
    code = f"""
import torch, torchvision.transforms as t
torch.manual_seed(0)
image = torch.zeros(1, {RAMP_SIZE[1]}, {RAMP_SIZE[0]})
print([t.RandomResizedCrop.get_params(image, (0.08, 1), (3 / 4, 4 / 3)) for _ in range(5000)])
"""
    drawn = subprocess.check_output([env_programs("pytorch") / "python", "-c", code], text=True)
    return np.array(json.loads(drawn.replace("(", "[").replace(")", "]")), float).T


@EVERY_RECIPE
def test_crops_and_flips_follow_the_transform(delivered, recipe, torchvisions_crops):
    crops = np.array([crop_of(pixels) for _id, pixels in delivered(recipe, "crops").images])
    x, y, across, down = crops.T
    top, left, height, width = torchvisions_crops
    pairs = {
        "x": (x, left + width / 2),
        "y": (y, top + height / 2),
        "area": (abs(across) * down, width * height),
        "ratio": (abs(across) / down, width / height),
    }
    # Of 600 true draws, each bound fails about once in a million runs.
    distances = {name: stats.ks_2samp(*pair).statistic for name, pair in pairs.items()}
    assert max(distances.values()) < 0.12, distances
    assert 0.4 < np.mean(across < 0) < 0.6
    assert len(np.unique(crops.round(1), axis=0)) > 0.95 * 2 * RAMPS  # workers share no draws


# Each folder gets an overlay, whose upper half then holds whatever was left in it.
IN_OVERLAYS = """
mount -t tmpfs none /dev/shm && mount -t tmpfs none /mnt && mkdir /mnt/tmp /mnt/work /mnt/home &&
mount -t overlay none -o lowerdir=/tmp,upperdir=/mnt/tmp,workdir=/mnt/work /tmp || exit 77
HOME=/mnt/home "$@" && cd /mnt && find /dev/shm home tmp -mindepth 1 -printf '/%p\\n'
"""


def test_a_kill_leaves_nothing_in_shared_memory_tmp_or_home(delivered, datasets, tmp_path):
    request = delivered.request | {"nodes": 1, "shared": str(tmp_path)}
    request["schedule"] = request["schedule"] | {"epochs": 1000, "images_to_keep": 1}
    order = {"request": request, "env": delivered.env, "variables": {}, "secrets": []}
    (path := tmp_path / "order.json").write_text(
        json.dumps(order | {"limits": {"timeout_s": 600, "stall_s": 300}})
    )
    python = Path(read_record(datasets.parent / "envs/harness.json")["prefix"], "bin/python")
    command = [
        "sh",
        "-c",
        IN_OVERLAYS,
        "-",
        python,
        Path(__file__).parent / "in_env/killed.py",
        path,
    ]
    done = subprocess.run(
        ["unshare", "--mount", "--map-root-user", *command],
        env={"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT / "scripts")},
        capture_output=True,
        text=True,
    )
    if done.returncode == 77 or done.stderr.startswith("unshare"):
        pytest.skip("needs the privilege to make a mount namespace with an overlay")
    verdict, *left = done.stdout.splitlines() or [done.stderr]
    assert verdict == "killed"
    ours = [tmp_path / "log", tmp_path, *tmp_path.parents, *ROOT.parents]
    # Python leaves its bytecode in a checkout, which may lie under /tmp.
    left = [each for each in left if not Path(each).is_relative_to(ROOT)]
    assert [each for each in left if Path(each) not in ours] == []
