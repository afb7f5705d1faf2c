import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from loaderbench.errors import UserError
from loaderbench.workflow.plan.config import load_config
from loaderbench.workloads.images.box_checks import agree
from loaderbench_runtime.images.boxes import moved
from loaderbench_runtime.images.transforms import TRANSFORMS, size_after

EDGE, SIDE = st.integers(0, 30), st.integers(1, 30)
RECTANGLE = st.tuples(EDGE, EDGE, SIDE, SIDE)


@given(RECTANGLE, RECTANGLE, st.booleans())
def test_a_box_lands_where_its_painted_pixels_do(box, shown, flipped):
    def corners(left, top, width, height):
        return left, top, left + width, top + height

    (image := Image.new("L", (64, 64))).paste(255, corners(*box))
    size = 3 * shown[2], 2 * shown[3]
    image = image.crop(corners(*shown)).resize(size, Image.Resampling.NEAREST)
    painted = (ImageOps.mirror(image) if flipped else image).getbbox()
    found = moved([[*box, 7]], shown, size, flipped)
    assert [corners(*each[:4]) for each in found] == ([pytest.approx(painted)] if painted else [])
    assert agree(found, [[*box, 7]], shown, size, flipped, 1e-6)
    assert not agree(
        [[*each[:4], 8] for each in found] or [[0, 0, 1, 1, 8]],
        [[*box, 7]],
        shown,
        size,
        flipped,
        1e-6,
    )


@pytest.mark.parametrize(
    ("size", "after"),
    [((640, 480), (1066, 800)), ((427, 640), (800, 1199)), ((640, 200), (1333, 416))],
)
def test_detect_has_a_short_side_of_800_within_a_long_side_of_1333(size, after):
    assert size_after(size, TRANSFORMS["detect"]) == after


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("train", {"like": "eval"}, "this name is built in"),
        ("mine", {}, "exactly one of 'like' and 'function'"),
        ("mine", {"like": "trian"}, "Did you mean 'train'"),
        ("mine", {"like": "augment", "size": 64}, "'augment' has no size"),
        ("mine", {"like": "train", "scale": [0.9, 0.1]}, "the smaller first"),
        ("mine", {"like": "eval", "size": 300, "short_side": 200}, "the smaller first"),
        ("mine", {"function": "augment.py"}, "is not FILE.py:FUNCTION"),
        ("mine", {"function": "absent.py:build"}, "'absent.py' does not exist"),
    ],
)
def test_a_transform_that_cannot_be_is_refused(name, settings, message, tmp_path):
    experiments = {"e": {"datasets": ["random"], "transform": name}}
    with pytest.raises(UserError, match=message):
        load_config({"transforms": {name: settings}, "experiments": experiments}, [tmp_path])
