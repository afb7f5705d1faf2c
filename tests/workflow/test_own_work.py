"""The user's transforms and consumers in the comparison, and boxes that follow the pixels."""

import json
import random
import shutil
from pathlib import Path

import pytest

from forked import bench
from images import class_files, encoded, photo, write_files
from loaderbench.workflow.plan.catalogue import Catalogue
from runs import PLUGIN, edited

LOADERS = Catalogue([str(PLUGIN)]).loaders


def boxed_photos(count):
    draws, sizes = (
        random.Random(0),
        [(160 + 16 * (n % 4), 200 - 20 * (n % 5)) for n in range(count)],
    )
    boxes = [
        [draws.randrange(50), draws.randrange(50), draws.randrange(20, 70), draws.randrange(20, 70)]
        for _box in range(3 * count)
    ]
    document = {
        "images": [{"id": n, "file_name": f"{n}.jpg"} for n in range(count)],
        "annotations": [
            {"image_id": n // 3, "bbox": b, "category_id": n % 2} for n, b in enumerate(boxes)
        ],
        "categories": [{"id": 0, "name": "cup"}, {"id": 1, "name": "cat"}],
    }
    files = {f"{n}.jpg": encoded(photo(n, size)) for n, size in enumerate(sizes)}
    return files | {"instances_train.json": json.dumps(document)}


def study_part(base):
    shutil.copy(Path(__file__).with_name("in_env") / "own_work.py", base)
    return {
        "datasets": {
            "photos": {"source": str(write_files(base / "photos", class_files(24)))},
            "boxed": {"source": str(write_files(base / "boxed", boxed_photos(16)))},
        },
        "transforms": {
            name: {"function": f"{base}/own_work.py:{name}"} for name in ("slow", "broken")
        }
        | {"large": {"like": "eval", "size": 256}},
        "consumers": {
            name: {"function": f"{base}/own_work.py:{name}"} for name in ("model", "broken_model")
        },
        "defaults": {
            "datasets": "photos",
            "loaders": "pytorch",
            "repetitions": 1,
            "batch_size": 4,
            "references": False,
        },
        "experiments": {
            "slow": {"transform": "slow", "consumer": "model", "workers": 1, "references": True},
            "large": {"transform": "large", "recipes": "tuned"},
            "modern": {"transform": "randaugment", "recipes": ["stock", "tuned"], "workers": 1},
            "broken": {"transform": "broken"},
            "broken-model": {"transform": "slow", "consumer": "broken_model"},
            "no-target": {"datasets": "boxed", "transform": "slow"},
            "boxed": {"datasets": "boxed", "recipes": ["stock", "tuned"], "epochs": 1},
        },
    }


def test_floats_reach_the_user_s_model_and_the_transform_is_timed_alone(study):
    row = study.row(experiment="slow")
    assert (row["status"], row["reason"]) == ("ok", "")
    cores = study.record(experiment="slow")["host"]["cores"]
    assert 0 < float(row["decode_alone_per_s"]) < cores / 0.05  # it sleeps that long
    assert row["checked"] == "ids; the pixels are your transform's, and have no reference"
    assert 0 < float(row["last_loss"]) < 3


@pytest.mark.parametrize("recipe", ["stock", "tuned"])
def test_randaugment_runs_as_a_function_and_says_how_far_it_was_proved(study, recipe):
    row = study.row(experiment="modern", recipe=recipe)
    assert (row["status"], row["reason"]) == ("ok", "")
    assert row["checked"] == "ids; the pixels are torchvision's, and have no reference"


def test_other_sizes_are_proved_like_the_built_in_ones(study):
    assert study.row(experiment="large")["checked"] == "ids, pixels, fingerprints, audit"


@pytest.mark.parametrize(
    ("experiment", "status", "cause"),
    [
        ("broken", "failed", "YourTransformError: AttributeError"),
        ("broken-model", "failed", "division by zero (while in your consumer 'broken_model')"),
        ("no-target", "unsupported", "your transform must take (image, target)"),
    ],
)
def test_a_fault_in_the_user_s_code_is_named_as_theirs(study, experiment, status, cause):
    row = study.row(experiment=experiment)
    assert (row["status"], cause in row["reason"]) == (status, True), row["reason"]


def test_cropped_boxes_pass_and_the_report_points_to_detect(study):
    assert [row["reason"] for row in study.table("summary") if row["experiment"] == "boxed"] == [
        ""
    ] * 2
    assert "<code>--config transform=detect</code>" in study.report()


@pytest.mark.parametrize(
    ("recipe", "transform"),
    [
        ("stored", "train"),
        ("stored", "eval"),
        ("stored", "augment"),
        ("mirroring", "train"),
        ("mirroring", "augment"),
    ],
)
def test_boxes_that_do_not_follow_the_pixels_are_invalid(study, recipe, transform, tmp_path):
    with bench(study.results, "pytorch", tmp_path) as runs:
        record = runs.trial(
            runs.task(LOADERS["mistakes"], "boxed", recipe=recipe, transform=transform)
        )
    assert (record.status, "do not follow the pixels" in record.reason) == ("invalid", True)


def test_an_edit_to_the_user_s_file_reruns_only_what_used_it(study):
    with edited(study.base / "own_work.py"):
        pending = study.pending()
    trials = {name.split("/")[4].split("-")[1] for name in pending if name.startswith("trials")}
    assert trials == {"slow", "broken"}
    assert "references/photos/decode-slow/1.json" in pending
