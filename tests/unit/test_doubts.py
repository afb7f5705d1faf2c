"""`convert` gives the user's data, or refuses and names a way that works."""

import json
import re
import shlex

import numpy as np
import pytest
from PIL import Image

from images import class_files, encoded, photo, write_files
from layouts import coco_files
from loaderbench.errors import UserError
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.images.decoding import open_rgb
from media import wav
from prepared import Prepared, converted

FLAT = {f"{n}.jpg": encoded(photo(n)) for n in range(8)}
IN_CLASSES = class_files(8, ("cat", "dog"))
MASK = encoded(Image.fromarray(np.tri(72, 96, dtype=np.uint8) * 7), "PNG")


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def table(header, *columns):
    return "\n".join([header, *(",".join(map(str, row)) for row in zip(*columns, strict=True))])


def refusal(source, dest, *options):
    with pytest.raises(UserError) as refused:
        converted(source, dest, *options)
    return str(refused.value)


DOUBTFUL = {
    "masks": (
        {f"images/{name}": data for name, data in FLAT.items()}
        | {f"masks/{n}.png": MASK for n in range(8)},
        "masks",
    ),
    "a second column of labels": (
        FLAT | {"a.csv": table("file,label,labels", FLAT, "ab" * 4, "xxyy" * 2)},
        "labels",
    ),
    "XML of an unknown form": (
        IN_CLASSES | {name.replace("jpg", "xml"): "<shape kind='x'/>" for name in IN_CLASSES},
        "xml",
    ),
    "JSON of an unknown form": (
        IN_CLASSES | {"points.json": json.dumps({"shapes": [[1, 2], [3, 4]]})},
        "points.json",
    ),
    "further rows for one file": (
        {f"{n}.wav": wav(n) for n in range(4)}
        | {
            "a.csv": table(
                "file,transcript",
                ["0.wav", "0.wav", "1.wav", "2.wav", "3.wav"],
                [f"say {n} words" for n in range(5)],
            )
        },
        "a.csv",
    ),
    "classes that look alike": (class_files(9, ("cat", "Cat", "dog")), "'Cat' and 'cat'"),
    "a label beside tokens": (
        {"train.jsonl": lines({"input_ids": [5, 6, n], "label": n % 2} for n in range(9))},
        "'label'",
    ),
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_doubt_stops_it_before_it_writes_and_the_loss_can_be_accepted(tmp_path, name):
    files, named = DOUBTFUL[name]
    source = write_files(tmp_path / "in", files)
    said = refusal(source, tmp_path / "out")
    assert (named in said, "--accept-loss" in said) == (True, True), said
    assert not (tmp_path / "out").exists()
    for number, advice in enumerate(re.findall(r"`(--[\w-]+[ =][^`]+)`", said)):
        assert converted(source, tmp_path / str(number), *shlex.split(advice))[0]["accepted"] == []
    assert named in " ".join(converted(source, tmp_path / "out", "--accept-loss")[0]["accepted"])


def test_a_study_goes_on_with_a_note(tmp_path):
    notes = Prepared(source=write_files(tmp_path, DOUBTFUL["masks"][0])).manifest["notes"]
    assert any("masks" in note for note in notes)


def split_folders(**splits):
    return {
        f"{split}/{name}": data
        for split, classes in splits.items()
        for name, data in class_files(2 * len(classes.split()), classes.split()).items()
    }


def indices(description, stored):
    return {description["classes"][each.target]: each.target for each in stored.values()}


@pytest.mark.parametrize("held_out", ["val", "dev", "eval", "test"])
@pytest.mark.parametrize("is_named_by_its_folder", [False, True])
def test_a_class_has_one_index_in_every_split(tmp_path, held_out, is_named_by_its_folder):
    source = write_files(
        tmp_path / "in", split_folders(train="bird cat dog", **{held_out: "cat dog"})
    )
    training = converted(source, tmp_path / "train")
    assert {name.split("/")[0] for name in training[1]} == {"train"}
    options = [] if is_named_by_its_folder else ["--split", held_out]
    other = converted(
        source / held_out if is_named_by_its_folder else source, tmp_path / "other", *options
    )
    assert indices(*other) == {"cat": 1, "dog": 2}


def test_tables_of_two_splits_share_their_indices(tmp_path):
    names = list(FLAT)
    tables = {
        "train.csv": table("file,label", names[:6], "abcabc"),
        "val.csv": table("file,label", names[6:], "bc"),
    }
    write_files(tmp_path, tables | {f"images/{name}": data for name, data in FLAT.items()})
    found = converted(tmp_path / "images", tmp_path / "val", "--labels", tmp_path / "val.csv")
    assert indices(*found) == {"b": 1, "c": 2}


def test_classes_that_training_lacks_are_named_and_come_last_in_every_split(tmp_path):
    splits = split_folders(train="cat dog", val="ant cat elk", test="dog elk")
    source = write_files(tmp_path / "in", splits)
    assert "'ant', 'elk'" in refusal(source, tmp_path / "val", "--split", "val")
    found = [
        indices(*converted(source, tmp_path / split, "--split", split, "--accept-loss"))
        for split in ("val", "test")
    ]
    assert found == [{"cat": 0, "ant": 2, "elk": 3}, {"dog": 1, "elk": 3}]


def test_folds_are_not_merged(tmp_path):
    files = split_folders(**{f"fold{n}/{s}": "cat dog" for n in (1, 2) for s in ("train", "val")})
    source = write_files(tmp_path / "in", files)
    assert "fold" in refusal(source, tmp_path / "out")
    stored = converted(source, tmp_path / "out", "--accept-loss")[1]
    assert {name.rsplit("/", 2)[0] for name in stored} == {"fold1/train"}


def test_crowd_regions_are_no_boxes(tmp_path):
    files = coco_files(list(FLAT.values()))
    (name,) = (each for each in files if "instances" in each)
    document = json.loads(files[name])
    document["annotations"][0]["iscrowd"] = 1
    source = write_files(tmp_path / "in", files | {name: json.dumps(document)})
    stored = converted(source, tmp_path / "out", "--layout", "coco-boxes")[1]
    assert (
        sum(len(json.loads(each.target)) for each in stored.values())
        == len(document["annotations"]) - 1
    )


def deep_files(**brightest):
    files = {}
    for split, most in brightest.items():
        for n in range(4):
            pixels = np.random.default_rng(n).integers(0, 4000, (32, 32)).astype(np.uint16)
            pixels[0, 0], pixels[-1, -1] = 2000, most
            files[f"{split}/c{n % 2}/{n}.png"] = encoded(Image.fromarray(pixels), "PNG")
    return files


def levels_of_2000(description, stored):
    decoding = Decoding(**description["decoding"])
    return {open_rgb(each.image, decoding).getpixel((0, 0))[0] for each in stored.values()}


@pytest.mark.parametrize("options", [[], ["--no-keep-bytes"]])
def test_a_deep_value_has_one_level_in_every_split(tmp_path, options):
    source = write_files(tmp_path / "in", deep_files(train=4095, val=65535))
    found = [converted(source, tmp_path / s, "--split", s, *options) for s in ("train", "val")]
    assert [each[0]["decoding"]["value_range"] for each in found] == [[0, 65535]] * 2
    assert options or levels_of_2000(*found[0]) == levels_of_2000(*found[1]) == {8}


def test_a_split_in_a_folder_of_its_own_takes_the_range_of_training(tmp_path):
    source = write_files(tmp_path / "in", deep_files(train=65535, val=4095, test=4095))
    assert levels_of_2000(*converted(source / "val", tmp_path / "val")) == {8}
    source = write_files(tmp_path / "clipped", deep_files(train=4095, val=65535))
    assert "`--value-range 0,65535`" in refusal(source / "val", tmp_path / "out")
    assert levels_of_2000(
        *converted(source / "val", tmp_path / "out", "--value-range", "0,65535")
    ) == {8}


def test_white_shapes_on_transparency_and_further_pages_stay(tmp_path, capsys):
    shapes = np.full((32, 32, 4), 255, np.uint8)
    shapes[16:, :, 3] = 0
    given = {
        "a/shapes.png": encoded(Image.fromarray(shapes), "PNG"),
        "b/stack.tif": encoded(photo(0), "TIFF", save_all=True, append_images=[photo(1)]),
    }
    stored = converted(write_files(tmp_path / "in", given), tmp_path / "out", "--accept-loss")[1]
    assert {name: each.image for name, each in stored.items()} == given
    assert open_rgb(given["a/shapes.png"], Decoding()).getextrema()[0] == (0, 255)
    assert "loaders decode only the first" in capsys.readouterr().err


PAGES = encoded(photo(0), "TIFF", save_all=True, append_images=[photo(1)])
NEEDS_AN_OPTION = {
    "an unreadable file": (IN_CLASSES | {"cat/cut.jpg": b"\xff\xd8"}, "--max-skipped 0.112"),
    "a file without a row": (
        FLAT | {"a.csv": table("file,label", list(FLAT)[1:], "abababa")},
        "--max-skipped 0.125",
    ),
    "further pages": (IN_CLASSES | {"cat/scan.tif": PAGES}, "--accept-loss"),
    "boxes with a bare x and y": (
        FLAT | {"a.csv": table("file,x,y,width,height", FLAT, *[[9] * 8] * 4)},
        "--box-format xywh",
    ),
    "a list that disagrees with the folders": (
        IN_CLASSES | {"list.txt": "".join(f"{e} {n % 3}\n" for n, e in enumerate(IN_CLASSES))},
        "--layout class-folders",
    ),
}


@pytest.mark.parametrize("case", NEEDS_AN_OPTION)
def test_nothing_is_dropped_or_guessed_until_the_named_option_is_given(tmp_path, case):
    files, option = NEEDS_AN_OPTION[case]
    source = write_files(tmp_path / "in", files)
    assert option in refusal(source, tmp_path / "out")
    assert converted(source, tmp_path / "out", *option.split())[0]["complete"]
