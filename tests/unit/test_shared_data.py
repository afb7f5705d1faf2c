"""Other people's real files, where they are at hand."""

import json

import pytest

from prepared import Prepared
from runs import SHARED_DATA

pytestmark = pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="needs ../shared/data")


@pytest.mark.parametrize(
    ("folder", "layout", "samples", "classes", "unusual", "skipped"),
    [
        ("imagenet", "imagenet", 250, 250, 0, []),
        ("cifar10-jpeg", "class-folders", 400, 10, 0, []),
        ("ffhq256", "ffhq", 6, 1, 6, []),
        ("odd", "class-folders", 14, 3, 9, ["jpeg/32x32x8_dnl.jpg"]),
    ],
)
def test_counts(folder, layout, samples, classes, unusual, skipped):
    dataset = Prepared(source=SHARED_DATA / folder)
    found = [dataset.manifest[key] for key in ("layout", "samples", "unconverted")]
    assert found == [layout, samples, unusual]
    assert (len(dataset.manifest["classes"]), list(dataset.skipped)) == (classes, skipped)


def test_coco_keeps_every_box_but_the_crowds_and_the_images_without_one():
    boxes = [json.loads(each) for each in Prepared(source=SHARED_DATA / "coco").targets]
    annotations = json.loads((SHARED_DATA / "coco/annotations/instances_val2017.json").read_text())
    assert (len(boxes), boxes.count([])) == (50, 2)
    assert sorted(box[:4] for each in boxes for box in each) == sorted(
        note["bbox"] for note in annotations["annotations"] if not note["iscrowd"]
    )
