import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from images import class_files, encoded, photo, write_files
from layouts import coco_files
from loaderbench.commands import main
from loaderbench.errors import UserError
from loaderbench.sources.conversion import parts
from loaderbench.workflow.plan.config import load_config
from loaderbench.workflow.plan.plan import Plan
from loaderbench.workloads.images.fidelity import loss_of
from loaderbench.workloads.images.samples import prepare
from loaderbench.workloads.images.shrinking import shrunk
from loaderbench_runtime.images.transforms import TRANSFORMS


def small(file, side):
    usable = prepare(file, "labels", keep_bytes=False)
    return shrunk(usable, usable.encoded or file, side).encoded or file


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.integers(1, 400), st.integers(1, 400), st.integers(16, 100), st.sampled_from(["L", "RGB"])
)
def test_the_shape_is_kept_and_nothing_is_enlarged(width, height, side, mode):
    file = encoded(photo(0, (width, height)).convert(mode))
    image = Image.open(io.BytesIO(after := small(file, side)))
    assert (min(image.size), image.mode) == (min(width, height, side), mode)
    assert max(image.size) == pytest.approx(
        max(width, height) * min(1, side / min(width, height)), abs=1
    )
    assert (after == file) == (min(width, height) <= side)


def test_a_large_photo_of_odd_size_is_not_shifted():
    file = encoded(source := photo(1, (2001, 1503)), quality=95)
    image = Image.open(io.BytesIO(small(file, 128)))
    wanted = encoded(source.resize(image.size, Image.Resampling.BILINEAR), quality=90)
    assert np.abs(np.asarray(image, float) - Image.open(io.BytesIO(wanted))).mean() < 1.5


def test_the_loss_follows_the_transform():
    files = [encoded(photo(n, (1000, 900))) for n in range(4)]

    def loss(side, transform):
        return loss_of([(each, small(each, side)) for each in files], TRANSFORMS[transform])

    assert loss(900, "train") == (0, 0, 0)
    assert loss(256, "eval")[1:] == (0, 0)
    assert loss(200, "train")[1:] == (1, 0)
    assert 0.7 < loss(256, "train").enlarged_share < 1
    assert 0 < loss(256, "eval").shrunk_pixel_error < loss(64, "eval").shrunk_pixel_error
    assert loss(256, "augment")[1:] == (None, None)


def converted(source, dest, *options):
    main.run(["convert", str(source), str(dest), "--format", "files", *options])
    rows = map(json.loads, (dest / "samples.jsonl").open())
    return {row["name"]: json.loads(row["target"]) for row in rows}


def test_boxes_shrink_with_their_image_also_in_a_conversion_that_resumes(tmp_path, monkeypatch):
    source = write_files(tmp_path / "in", coco_files(list(class_files(5).values())))
    (source / "annotations/captions_val2017.json").unlink()
    whole = converted(source, tmp_path / "whole")
    with monkeypatch.context() as planted:
        planted.setattr(parts.Writer, "run", lambda *_: {}["stopped"])
        with pytest.raises(KeyError):
            converted(source, tmp_path / "half", "--short-side", "36")
    halved = {k: [[*(n / 2 for n in box[:4]), box[4]] for box in v] for k, v in whole.items()}
    assert any(halved.values())
    assert converted(source, tmp_path / "half", "--short-side", "36") == halved
    assert {Image.open(each).size for each in (tmp_path / "half").rglob("*.jpg")} == {(48, 36)}
    with pytest.raises(UserError, match="other settings"):
        converted(source, tmp_path / "half")


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["0"], "too small"), (["256px"], "number of pixels"), (["64", "--keep-bytes"], "re-encodes")],
)
def test_convert_refuses(tmp_path, options, cause):
    with pytest.raises(UserError, match=cause):
        converted(
            write_files(tmp_path / "in", class_files(2)), tmp_path / "out", "--short-side", *options
        )


def plan_of(short_side, datasets=None):
    datasets = datasets or {"random": {"samples": 9}}
    experiment = {"datasets": list(datasets), "loaders": ["pytorch"], "short_side": short_side}
    return Plan(load_config({"datasets": datasets, "experiments": {"e": experiment}}, [Path.cwd()]))


@pytest.mark.parametrize(
    ("share", "rows"),
    [
        (0.02, [("pytorch", True, False), ("ffcv", False, True), ("dali", False, True)]),
        (0.03, [("pytorch", True, False), ("ffcv", False, False), ("dali", True, False)]),
    ],
)
def test_a_copy_stands_in_for_the_originals_if_few_files_are_re_encoded(tmp_path, share, rows):
    datasets = {"d": {"source": str(write_files(tmp_path, class_files(4)))}}
    experiment = {"datasets": ["d"], "loaders": ["pytorch", "ffcv", "dali"]}
    config = load_config({"datasets": datasets, "experiments": {"e": experiment}}, [tmp_path])
    planned = Plan(config, {"d": share}).rows
    assert [(r.loader, r.keep_bytes, r.stands_in) for r in planned if r.trials] == rows


@pytest.mark.parametrize("given", [["original", 64], "original, 64", ["original", "64"]])
def test_each_side_has_its_own_data_and_trials(given):
    plan = plan_of(given)
    assert [(r.dataset, r.short_side, r.folder.split("/")[0]) for r in plan.rows] == [
        ("random", "original", "random"),
        ("random", 64, "random-short64"),
    ]
    assert [bool(row.references.fidelity) for row in plan.rows] == [False, True]


def test_what_cannot_be_shrunk_is_refused(tmp_path):
    there = {"random": {"samples": 9}, "random-short64": {"generator": "random", "samples": 9}}
    with pytest.raises(UserError, match="needs this name"):
        plan_of(64, there)
    lying = {"mine": {"source": str(write_files(tmp_path, class_files(3))), "in_place": True}}
    with pytest.raises(UserError, match="in place, and shrinking needs a copy"):
        plan_of(64, lying)
