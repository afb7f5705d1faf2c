import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from images import encoded, photo, write_files
from runs import OUR_PACKAGES

IMAGES = {
    "444": lambda: encoded(photo(0, (501, 333)), subsampling=0),
    "422": lambda: encoded(photo(1, (333, 501)), subsampling=1),
    "progressive": lambda: encoded(photo(2, (500, 375)), progressive=True),
    "grey": lambda: encoded(photo(3, (400, 400)).convert("L")),
    "scaled": lambda: encoded(photo(0, (3001, 2203))),
    "tiny": lambda: encoded(photo(1, (31, 33))),
    "cmyk": lambda: encoded(photo(2, (300, 300)).convert("CMYK")),
}


@pytest.fixture(scope="module", params=["TurboJPEG", "Pillow"])
def found(request, tmp_path_factory, env_programs):
    folder = write_files(
        tmp_path_factory.mktemp("jpegs"), {f"{n}.jpg": make() for n, make in IMAGES.items()}
    )
    command = [
        env_programs("pytorch") / "python",
        Path(__file__).parent / "in_env/tuned_decoder.py",
        folder,
        request.param,
    ]
    return {"decoder": request.param} | json.loads(
        subprocess.check_output(command, env=os.environ | {"PYTHONPATH": OUR_PACKAGES})
    )


@pytest.mark.parametrize("name", IMAGES)
def test_its_pixels_are_near_pillow_s_at_full_resolution(found, name):
    assert found["errors"][name] < 2.5
    assert found["eval_errors"][name] < 1


def test_it_says_when_pillow_had_to_decode(found):
    assert [text[:14] for text in found["remarks"]] == ["Pillow decoded"] * (
        found["decoder"] == "Pillow"
    )


def test_a_file_that_was_cut_off_is_an_error_and_no_grey_image(found):
    assert found["cut_off_raises"] == [True] * len(IMAGES)


def test_its_crops_are_distributed_as_torchvision_s(found):
    for ours, theirs in found["crops"]:
        assert stats.ks_2samp(np.array(ours), np.array(theirs)).pvalue.min() > 0.001


@pytest.fixture(scope="module")
def batch(tmp_path_factory, env_programs):
    files = {f"{n}.jpg": make() for n, make in IMAGES.items()}
    files |= {"png.png": encoded(photo(3), "PNG"), "dot.jpg": encoded(photo(0, (1, 1)))}
    folder = write_files(tmp_path_factory.mktemp("batch"), files)
    script = Path(__file__).parent / "in_env/batched_steps.py"
    command = [env_programs("pytorch") / "python", script, folder]
    return json.loads(
        subprocess.check_output(command, env=os.environ | {"PYTHONPATH": OUR_PACKAGES})
    )


@pytest.mark.parametrize("name", [*IMAGES, "png", "dot"])
def test_the_gpu_recipe_s_pixels_are_near_pillow_s(batch, name):
    assert batch["errors"][name] < 2.5


def test_a_tagged_photo_with_boxes_reaches_no_decoder_that_would_turn_it(batch):
    assert batch["turned"] == [0, 40, 20]


def test_a_larger_batch_takes_no_more_launches(batch):
    assert batch["launches"][0] == batch["launches"][1] < 150


def test_neither_groups_nor_a_sum_that_wraps_round_change_a_pixel(batch):
    assert (batch["same_in_groups"], batch["white"]) == (True, [255])
