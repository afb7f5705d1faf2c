import io
import json
import os
import pickle
import tarfile
from collections import Counter

import numpy as np
import pytest
from PIL import Image

import layouts
from images import class_files, encoded, photo, write_files
from layouts import lay_out, parquet_of, tar_of, under, zip_of
from loaderbench.errors import UserError
from loaderbench.sources import tree
from loaderbench.sources.layouts.cifar import CLASSES
from prepared import Prepared

JPEGS = [encoded(photo(n)) for n in range(12)]
LABELLED = [(jpeg, f"n0{1440764 + n * n % 7}") for n, jpeg in enumerate(JPEGS)]
CAPTIONED = [(jpeg, f"фото {n}, 'quoted'") for n, jpeg in enumerate(JPEGS)]
SMALL = [(encoded(photo(n, (32, 32))), n % 10) for n in range(12)]
LABELLED_LAYOUTS = layouts.labelled_layouts(LABELLED)
CAPTIONED_LAYOUTS = layouts.captioned_layouts(CAPTIONED)
CIFAR_LAYOUTS = layouts.cifar_layouts(SMALL)


def state_of(folder):
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in folder.rglob("*")}


@pytest.mark.parametrize("name", LABELLED_LAYOUTS)
def test_every_layout_gives_the_same_images_and_labels_and_is_only_read(tmp_path, name):
    source = lay_out(tmp_path, LABELLED_LAYOUTS[name])
    before = state_of(tmp_path)
    dataset = Prepared(source=source)
    assert dataset.samples == sorted(LABELLED)
    assert (dataset.skipped, dataset.manifest["converted"]) == ({}, 0)
    assert state_of(tmp_path) == before


def test_the_digest_and_the_order_depend_on_the_content_alone(tmp_path):
    first, second = (
        Prepared(source=lay_out(tmp_path / name, LABELLED_LAYOUTS[name])) for name in ("csv", "zip")
    )
    assert (first.manifest["digest"], first.images) == (second.manifest["digest"], second.images)
    assert first.targets != sorted(first.targets)


@pytest.mark.parametrize("name", CAPTIONED_LAYOUTS)
def test_img2dataset_gives_captions(tmp_path, name):
    dataset = Prepared(source=lay_out(tmp_path, CAPTIONED_LAYOUTS[name]))
    assert (dataset.manifest["task"], dataset.samples) == ("captions", sorted(CAPTIONED))


@pytest.mark.parametrize("name", CIFAR_LAYOUTS)
def test_cifar_gives_its_pixels_and_class_names(tmp_path, name):
    dataset = Prepared(source=lay_out(tmp_path, CIFAR_LAYOUTS[name]))
    assert (dataset.manifest["conversions"], dataset.manifest["unconverted"]) == ({}, 12)
    for stored, label in dataset.labels.items():
        jpeg, number = SMALL[int(stored.partition("#")[2])]
        got, wanted = (
            np.asarray(Image.open(io.BytesIO(j)), int) for j in (dataset.image(stored), jpeg)
        )
        assert label == CLASSES[number]
        assert np.abs(got - wanted).mean() < 3


def test_a_pickle_cannot_run_code(tmp_path):
    class Hostile:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(UserError, match="mkdir, which is refused"):
        Prepared(source=write_files(tmp_path, {"data_batch_1": pickle.dumps(Hostile())}))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("form", ["root", "images", "zips"])
def test_coco_gives_boxes_or_captions(tmp_path, form):
    files = layouts.coco_files(JPEGS[:4])
    if form == "zips":
        parts = {"val2017.zip": "val2017", "annotations_trainval2017.zip": "annotations"}
        files = {
            z: zip_of({n: c for n, c in files.items() if n.startswith(p)}) for z, p in parts.items()
        }
    source = write_files(tmp_path, files) / ("val2017" if form == "images" else "")
    boxes = Prepared(source=source)
    assert boxes.manifest["classes"] == ["brush", "train"]
    assert [json.loads(dict(boxes.samples)[jpeg]) for jpeg in JPEGS[:3]] == [
        [],
        [[0, 0.5, 20.25, 2, 1]],
        [[0, 0.5, 20.25, 3, 1], [1, 0.5, 20.25, 3, 0]],
    ]
    captions = dict(Prepared(source=source, layout="coco-captions").samples)
    assert [captions[jpeg] for jpeg in JPEGS[:4]] == [f'猫 "{n}", é' for n in range(4)]


def test_the_numbered_folders_of_ffhq_are_not_classes(tmp_path):
    faces = {f"{n // 2:02}000/{n // 2:02}00{n}.png": encoded(photo(n), "PNG") for n in range(4)}
    files = (
        under("images1024x1024", faces) | under("thumbnails128x128", faces) | {"LICENSE.txt": ""}
    )
    manifest = Prepared(source=write_files(tmp_path, files)).manifest
    assert [manifest[key] for key in ("layout", "samples", "classes")] == [
        "ffhq",
        4,
        ["unlabelled"],
    ]


def test_a_class_called_train_is_no_split(tmp_path):
    source = write_files(tmp_path, class_files(6, ("bus", "train", "tram")))
    assert Prepared(source=source).manifest["classes"] == ["bus", "train", "tram"]


def test_another_split_or_layout_can_be_chosen(tmp_path):
    source = lay_out(tmp_path, LABELLED_LAYOUTS["kaggle-train"])
    validation = Prepared(source=source, split="val")
    assert validation.samples == sorted(LABELLED)
    assert all("_val_" in name for name in validation.names)
    assert Prepared(source=source, layout="flat").manifest["classes"] == ["unlabelled"]


def linking_tar(target):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as archive:
        member = tarfile.TarInfo("cat/a.jpg")
        member.type, member.linkname = tarfile.SYMTYPE, target
        archive.addfile(member)
    return output.getvalue()


WHOLE_TAR = tar_of(class_files(9))
SECOND_MEMBER = tarfile.open(fileobj=io.BytesIO(WHOLE_TAR)).getmembers()[1].offset  # noqa: SIM115


@pytest.mark.parametrize(
    ("files", "settings", "message"),
    [
        ({"a.tar": tar_of({"../up.jpg": JPEGS[0]})}, {}, "'../up.jpg' points outside"),
        ({"a.zip": zip_of({"x\\..\\..\\up.jpg": JPEGS[0]})}, {}, "points outside"),
        ({"a.tar": tar_of({"/root.jpg": JPEGS[0]})}, {}, "points outside"),
        ({"a.tar": linking_tar("../../secret.jpg")}, {}, "points outside"),
        ({"a.tar": WHOLE_TAR[:9000]}, {}, "cannot read a.tar"),
        ({"a.tar": WHOLE_TAR[:SECOND_MEMBER]}, {}, "cannot read a.tar"),
        ({"a.tgz": tar_of(class_files(9), "gz")[:9000]}, {}, "cannot read a.tgz"),
        ({"a.zip": b"not one"}, {}, "cannot read a.zip"),
        ({"a.zip": zip_of({"README": ""})}, {}, "holds no images"),
        ({"a.parquet": parquet_of({"URL": ["x"]})}, {}, "fetch them with img2dataset"),
        ({"a.parquet": b"not one"}, {}, "cannot read a.parquet"),
        ({"data_batch_1.bin": bytes(3000)}, {}, "cut off"),
        ({"ILSVRC2012_val_00000001.JPEG": JPEGS[0]}, {}, "labels were not found"),
        ({"a.jpg": JPEGS[0], "instances_x.json": "{"}, {}, "not valid COCO JSON"),
        ({"a.jpg": JPEGS[0], "b/c.jpg": JPEGS[1]}, {}, "Set `layout: flat`"),
        (class_files(3), {"layout": "parquet"}, "nothing of the layout 'parquet'"),
        (class_files(3), {"classes": ["dgo"]}, "no 'dgo'. Did you mean 'dog'"),
        (class_files(3), {"classes": 4}, "4 is more than the source's 3"),
        (class_files(3), {"split": "val"}, "no split 'val'"),
        (class_files(2, ("train/a", "val/a")), {"split": "test"}, "has no 'test'"),
    ],
)
def test_a_bad_source_is_refused_with_its_cause(tmp_path, files, settings, message):
    with pytest.raises(UserError, match=message):
        Prepared(source=write_files(tmp_path, files), **settings)


def test_a_subset_of_the_tar_of_tars_reads_little_of_it(tmp_path, monkeypatch):
    padded = JPEGS[0] + bytes(100_000)
    inner = tar_of({f"{n}.JPEG": padded for n in range(10)})
    whole = tar_of({f"n{n:08}.tar": inner for n in range(20)})
    read = Counter()

    class Counting(io.FileIO):
        def read(self, size=-1):
            read["bytes"] += len(data := super().read(size))
            return data

    monkeypatch.setattr(tree, "open", lambda path, _mode: Counting(path), raising=False)
    dataset = Prepared(source=write_files(tmp_path, {"t.tar": whole}) / "t.tar", samples=4)
    assert len(set(dataset.targets)) == 4
    assert 4 * len(padded) < read["bytes"] < 6 * len(padded) < len(whole) / 30
