import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from images import encoded, photo, write_files
from loaderbench.model.locations import SCRIPTS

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
        subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(SCRIPTS)})
    )


@pytest.mark.parametrize("name", IMAGES)
def test_its_pixels_are_near_pillow_s_at_full_resolution(found, name):
    assert found["errors"][name] < 2.5


def test_it_says_when_pillow_had_to_decode(found):
    assert [text[:14] for text in found["remarks"]] == ["Pillow decoded"] * (
        found["decoder"] == "Pillow"
    )


def test_a_file_that_was_cut_off_is_an_error_and_no_grey_image(found):
    assert found["cut_off_raises"] == [True] * len(IMAGES)


def test_its_crops_are_distributed_as_torchvision_s(found):
    for ours, theirs in found["crops"]:
        assert stats.ks_2samp(np.array(ours), np.array(theirs)).pvalue.min() > 0.001
