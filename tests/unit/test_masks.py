"""Images with masks: each gets its own, in each layout, and a mask holds classes."""

import io
import json
import tarfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from images import encoded, photo, write_files
from loaderbench.errors import UserError
from loaderbench_runtime.masks.pairs import pair_in
from prepared import Prepared, converted

SIZE = (48, 32)
SPLITS = ["train"] * 6 + ["val"] * 2
JPEGS = [encoded(photo(n, SIZE)) for n in range(8)]
STEPS = np.tri(32, 48, dtype=np.uint8)


def png(values):
    return encoded(Image.fromarray(values), "PNG")


MASKS = [png(STEPS * (n + 1)) for n in range(8)]
OTHER = png(STEPS * 30)


def named(image, mask, *others):
    """Each split numbers its samples from 0, unless the pattern has the number `n`."""
    files = {}
    for n, split in enumerate(SPLITS):
        fields = {"n": n, "split": split, "own": n % 6}
        files |= {image.format(**fields): JPEGS[n], mask.format(**fields): MASKS[n]}
        files |= {each.format(**fields): OTHER for each in others}
    return files


def voc():
    files = named(
        "JPEGImages/2007_{n}.jpg",
        "SegmentationClass/2007_{n}.png",
        "SegmentationObject/2007_{n}.png",
    )
    lists = {
        "Segmentation/train": range(6),
        "Segmentation/val": (6, 7),
        "Segmentation/trainval": range(8),
    }
    lists |= {"Main/train": range(4), "Main/val": range(4, 9)}
    files |= {f"ImageSets/{k}.txt": "".join(f"2007_{n}\n" for n in v) for k, v in lists.items()}
    return files | {"JPEGImages/2007_8.jpg": JPEGS[0], "Annotations/2007_0.xml": "<annotation/>"}


def shards(suffix, mode):
    files = {}
    for split in ("train", "val"):
        with tarfile.open(fileobj=(output := io.BytesIO()), mode=mode) as tar:
            for name, data in named("{split}{n}.rgb.jpg", "{split}{n}.seg.png").items():
                if name.startswith(split):
                    (member := tarfile.TarInfo(name.removeprefix(split))).size = len(data)
                    tar.addfile(member, io.BytesIO(data))
        files[f"{split}-000.{suffix}"] = output.getvalue()
    return files


def parquet():
    rows = [
        {"pixel_values": {"bytes": j}, "label": {"bytes": m}}
        for j, m in zip(JPEGS, MASKS, strict=True)
    ]
    files = {}
    for split, part in (("train", rows[:6]), ("val", rows[6:])):
        pq.write_table(pa.Table.from_pylist(part), output := io.BytesIO())
        files[f"{split}-0.parquet"] = output.getvalue()
    return files


def manifest():
    rows = [{"mask": f"b/{n}x.png", "file": f"a/{n}.jpg", "split": s} for n, s in enumerate(SPLITS)]
    return named("a/{n}.jpg", "b/{n}x.png") | {"all.jsonl": "\n".join(map(json.dumps, rows))}


CITY = "{split}/ulm/ulm_{n:06}_000019"
LAYOUTS = {
    "parallel folders": named("{split}/images/{own}.jpg", "{split}/masks/{own}.png"),
    "ADE20K": named("images/{split}/{own}.jpg", "annotations/{split}/{own}.png"),
    "twins": named("{split}/{own}.jpg", "{split}/{own}_mask.png"),
    "twins by suffix": named("{split}/{own}.jpg", "{split}/{own}.png"),
    "VOC": voc(),
    "Cityscapes": named(
        f"leftImg8bit/{CITY}_leftImg8bit.png",
        f"gtFine/{CITY}_gtFine_labelTrainIds.png",
        *(f"gtFine/{CITY}_gtFine_{kind}.png" for kind in ("labelIds", "instanceIds", "color")),
    ),
    "shards": shards("tar", "w"),
    "compressed shards": shards("tar.gz", "w:gz"),
    "parquet": parquet(),
    "manifest": manifest(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_image_is_stored_with_its_own_mask_and_both_keep_their_bytes(tmp_path, layout):
    source = write_files(tmp_path / "in", LAYOUTS[layout])
    for split, part in (("train", slice(6)), ("val", slice(6, 8))):
        stored = converted(source, tmp_path / split, "--medium", "masks", "--split", split)[1]
        pairs = sorted(pair_in(each.image)[:2] for each in stored.values())
        assert pairs == sorted(zip(JPEGS[part], MASKS[part], strict=True))


def test_the_doubt_about_unused_masks_names_the_option_that_uses_them(tmp_path):
    with pytest.raises(UserError, match="`--medium masks` takes them"):
        converted(write_files(tmp_path / "in", LAYOUTS["twins"]), tmp_path / "out")


def test_of_several_masks_one_must_be_chosen(tmp_path):
    source = write_files(tmp_path, named("img/{n}.jpg", "masks/{n}.png", "depth/{n}.png"))
    with pytest.raises(UserError, match="`label_column: depth` or `label_column: masks`"):
        Prepared(source=source, medium="masks")
    found = Prepared(source=source, medium="masks", label_column="masks")
    assert {pair_in(each).mask for each in found.images} == set(MASKS)


def test_a_mask_never_goes_to_a_namesake_in_another_split(tmp_path):
    files = dict(LAYOUTS["parallel folders"])
    del files["train/images/0.jpg"], files["val/masks/0.png"]
    with pytest.raises(UserError, match=r"masks without an image \(1\), such as train/masks/0"):
        converted(write_files(tmp_path / "in", files), tmp_path / "out", "--medium", "masks")


def with_masks(tmp_path, masks, image=JPEGS[0]):
    files = {f"images/{n}.jpg": image for n in range(len(masks))}
    files |= {f"masks/{n}.png": mask for n, mask in enumerate(masks)}
    return Prepared(source=write_files(tmp_path, files), medium="masks")


def palette():
    (mask := Image.fromarray(STEPS * 2)).putpalette([0, 0, 0, 9, 9, 9, 200, 0, 0])
    return encoded(mask, "PNG")


@pytest.mark.parametrize(
    ("masks", "classes"),
    [
        ([png(STEPS * 255), png(STEPS * 0)], [0, 1]),
        ([png(STEPS * 255), png(STEPS * 3)], [0, 3, 255]),
        ([png(STEPS > 0)], [0, 1]),
        ([palette()], [0, 2]),
        ([png(np.dstack([STEPS * 4] * 3))], [0, 4]),
        ([png(STEPS.astype(np.uint16) * 5)], [0, 5]),
    ],
)
def test_a_mask_s_values_are_its_classes(tmp_path, masks, classes):
    found = with_masks(tmp_path, masks)
    assert np.unique([pair_in(each).classes() for each in found.images]).tolist() == classes


@pytest.mark.parametrize(
    ("mask", "reason"),
    [
        (png(np.dstack([STEPS * 200, STEPS, STEPS])), "has colours"),
        (png(STEPS.astype(np.uint16) * 300), "no class index from 0 to 255"),
        (encoded(Image.fromarray(STEPS)), "is a JPEG"),
        (png(STEPS[:16]), "has 48 x 16 pixels, and it has 48 x 32"),
        (MASKS[0][:60], "cannot be read"),
    ],
    ids=range(5),
)
def test_a_mask_that_holds_no_classes_is_named(tmp_path, mask, reason):
    assert reason in with_masks(tmp_path, [MASKS[0], mask]).skipped["images/1.jpg"]


@pytest.mark.parametrize(("mask", "rotates"), [(STEPS, False), (STEPS.T, True)])
def test_a_photo_is_turned_only_if_its_mask_is(tmp_path, mask, rotates):
    (exif := Image.Exif())[0x0112] = 6
    found = with_masks(tmp_path, [png(mask)], encoded(photo(0, SIZE), exif=exif))
    assert found.manifest["decoding"]["rotates"] == rotates


@pytest.mark.parametrize(
    ("image", "mask", "cause"),
    [
        (
            "images/{split}/ADE_{split}_0000000{n}.jpg",
            "annotations/{split}/ADE_{split}_0000000{n}.png",
            "with 0",
        ),
        (
            "leftImg8bit/{split}/a/{n}_leftImg8bit.jpg",
            "gtFine/{split}/a/{n}_gtFine_labelIds.png",
            "raw classes",
        ),
        ("{split}/0001TP_{n}.jpg", "{split}annot/0001TP_{n}.png", "with 11"),
    ],
)
def test_a_layout_that_ignores_another_value_stops_convert(tmp_path, image, mask, cause):
    source = write_files(tmp_path / "in", named(image, mask))
    with pytest.raises(UserError, match=f"ignore only the value 255.*{cause}"):
        converted(source, tmp_path / "out", "--medium", "masks")
    stored = converted(source, tmp_path / "out", "--medium", "masks", "--accept-loss")[1]
    assert {pair_in(each.image)[:2] for each in stored.values()} == {
        *zip(JPEGS[:6], MASKS, strict=False)
    }
