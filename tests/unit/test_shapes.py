"""Datasets as people have them: read rightly, or refused with advice that works."""

import json
import re

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import shapes
from images import write_files
from layouts import csv_of, parquet_of, tar_of, under
from loaderbench.errors import UserError
from loaderbench.sources.detection import list_source
from loaderbench.sources.layouts import image_finder
from prepared import Prepared, spec_of
from shapes import JPEGS, MASK, SHAPES, Sample, images, lines, samples_of

EVERY_SHAPE = [(task, name) for task, named in SHAPES.items() for name in named]
LABELLED, CAPTIONED, BOXED = (samples_of(task, 12, 0) for task in ("labels", "captions", "boxes"))
FLAT, IN_FOLDERS = images(LABELLED, "{s.file}"), images(LABELLED, "{s.target}/{s.file}")
LITTER = {
    "README.md": "# ant/s0.jpg",
    "LICENSE.txt": "1 2 3",
    "__MACOSX/train/._s0.jpg": "x",
    ".ipynb_checkpoints/s0-checkpoint.jpg": JPEGS[-1],
    "Thumbs.db": "x",
    "preview.png": MASK,
    "notes.txt": b"caf\xe9 \x81\xff",
    "costs.csv": "month,eur\nMay,3.5\n",
    "scripts/train.py": "",
    "package.json": "{",
}


def read(folder, files, **keys):
    dataset = Prepared(source=write_files(folder, files), **keys)
    if dataset.manifest["task"] == "boxes":
        names = dataset.manifest["classes"]
        dataset.targets = [[[*b[:4], names[b[4]]] for b in json.loads(t)] for t in dataset.targets]
    dataset.images = [JPEGS.index(each) if each in JPEGS else -1 for each in dataset.images]
    dataset.notes = " ".join(dataset.manifest["notes"])
    return dataset


def right(samples, split="train"):
    return sorted((JPEGS.index(each.jpeg), each.target) for each in samples if each.split == split)


def table(heading, values, samples=LABELLED):
    return csv_of([("file", heading), *zip((s.file for s in samples), values, strict=True)])


def beside(samples, suffix, content, pattern="{s.stem}"):
    return {f"{pattern.format(s=each)}.{suffix}": content(each) for each in samples}


@pytest.mark.parametrize(("task", "name"), EVERY_SHAPE)
def test_each_shape_gives_each_of_its_splits(tmp_path, task, name):
    samples = samples_of(task)
    files = SHAPES[task][name](samples)
    training = read(tmp_path, files)
    assert (training.samples, training.skipped) == (right(samples), {})
    assert (training.manifest["split"], training.manifest["split_counts"]["train"]) == ("train", 9)
    assert read(tmp_path, files, split="test").samples == right(samples, "test")


@settings(max_examples=60, phases=[Phase.generate])
@given(st.data())
def test_any_dataset_in_any_shape_with_any_litter_is_the_same(tmp_path_factory, data):
    task, name = data.draw(st.sampled_from(EVERY_SHAPE))
    stem = data.draw(st.sampled_from(["s{}", "{:06}", "IMG-{}a", "фото_{}", "{}"])).format
    kinds = data.draw(st.permutations(["Ant", "bée", "猫", "x-ray", "7up", "ski_mask"]))[:3]
    samples = samples_of(task, data.draw(st.integers(9, 20)), data.draw(st.integers(3, 6)), stem)
    if task == "labels":
        samples = [s._replace(target=kinds[shapes.KINDS.index(s.target)]) for s in samples]
    litter = {n: LITTER[n] for n in data.draw(st.sets(st.sampled_from(sorted(LITTER))))}
    files = under(data.draw(st.sampled_from([".", "my data/v2"])), SHAPES[task][name](samples))
    assert read(tmp_path_factory.mktemp("shape"), files | litter).samples == right(samples)


def test_every_file_is_a_sample_a_target_or_named(tmp_path):
    files = shapes.masks_in_a_folder(samples_of("none")) | {"README": "", "a.mat": "", "b.bin": ""}
    manifest = read(tmp_path, files).manifest
    left_out = {each["what"]: each["count"] for each in manifest["left_out"]}
    assert left_out == {"masks": 12, "documents and litter": 1, ".mat files": 1, ".bin files": 1}
    assert sum(manifest["split_counts"].values()) + sum(left_out.values()) == len(files)


RUN_LENGTHS = [" ".join(str(n + 96 * row) for row in range(40)) for n in range(12)]
TAGS = ["ant", "bee", "ant bee", "bee ant"] * 3


@pytest.mark.parametrize(
    ("files", "classes", "note"),
    [
        (FLAT | {"m.csv": table("rle_mask", RUN_LENGTHS)}, ["unlabelled"], "Not used: .csv"),
        (FLAT | {"m.csv": table("age", [n / 7 for n in range(12)])}, ["unlabelled"], "m.csv"),
        (FLAT | {"t.csv": table("labels", TAGS)}, ["ant", "ant bee", "bee"], "each combination"),
        (FLAT | {"t.csv": table("label", range(12))}, list(map(str, range(12))), "12 classes for"),
        (FLAT | beside(LABELLED, "mat", lambda _s: ""), ["unlabelled"], "Not used: .mat"),
        (FLAT | beside(LABELLED, "json", lambda _s: "{}"), ["unlabelled"], "Not used: .json"),
        (FLAT | beside(LABELLED, "txt", lambda _s: "1,2,30,40,x"), ["unlabelled"], ".txt files"),
        (FLAT | beside(LABELLED[:2], "txt", lambda _s: "an ant"), ["unlabelled"], ".txt files"),
        (IN_FOLDERS | {"bad.csv": "file,label\ns0.jpg,x"}, shapes.KINDS, "`labels: bad.csv`"),
        (
            IN_FOLDERS | beside(BOXED, "xml", shapes.voc_xml, "boxes/{s.stem}"),
            shapes.KINDS,
            "`layout: voc` takes boxes",
        ),
        (under("hr", FLAT) | under("lr", FLAT), ["hr", "lr"], "hold the same names"),
        ({f"batch_{n % 2}/{n}.jpg": JPEGS[n] for n in range(6)}, ["unlabelled"], "portions"),
        (
            {f"{d}/{name}": jpeg for d in ("day", "night") for name, jpeg in IN_FOLDERS.items()},
            ["day", "night"],
            "each holds 'ant'",
        ),
    ],
)
def test_what_may_be_a_misreading_gets_a_note(tmp_path, files, classes, note):
    dataset = read(tmp_path, files)
    assert dataset.manifest["classes"] == classes
    assert note in dataset.notes


@pytest.mark.parametrize(
    "classes",
    [
        ["mask", "no_mask"],
        ["face", "with_mask"],
        ["bullet_train", "cat", "test_tube"],
        ["freight_train", "passenger_train"],
        ["invalid", "valid"],
        ["bus", "extra", "tram", "train", "van"],
        ["class0", "class1"],
        ["photo", "sketch"],
    ],
)
def test_classes_that_sound_like_something_else_stay_classes(tmp_path, classes):
    files = {f"{c}/{n}.jpg": JPEGS[4 * k + n] for k, c in enumerate(classes) for n in range(4)}
    manifest = read(tmp_path, files).manifest
    assert (manifest["classes"], manifest["samples"]) == (sorted(classes), len(files))


def test_tiny_imagenet_s_validation_images_get_their_synsets(tmp_path):
    synsets = [s._replace(target=f"n0100000{n % 3}") for n, s in enumerate(samples_of("labels"))]
    train, held_out = synsets[:9], synsets[9:]
    files = images(train, "train/{s.target}/images/{s.file}") | images(
        held_out, "val/images/{s.file}"
    )
    files["val/val_annotations.txt"] = lines(f"{s.file}\t{s.target}\t0\t1\t9\t9" for s in held_out)
    assert read(tmp_path, files).samples == right(synsets)
    assert read(tmp_path, files, split="val").samples == right(synsets, "test")


OTHER_LABELS = table("label", "xy" * 6)
TWO_PHOTOS = {"before": shapes.cells(JPEGS[:6]), "after": shapes.cells(JPEGS[6:12])}
AMBIGUOUS = {
    "captions in class folders": IN_FOLDERS
    | beside(LABELLED, "txt", lambda s: f"a photo, {s.stem}", "{s.target}/{s.stem}"),
    "two tables": FLAT | {"a.csv": table("label", "abc" * 4), "b.csv": OTHER_LABELS},
    "two tables in an archive": {
        "all.tar": tar_of(FLAT | {"a.csv": table("label", "abc" * 4), "b.csv": OTHER_LABELS})
    },
    "an author for each file": IN_FOLDERS | {"a.csv": table("author", "xy" * 6)},
    "boxes and labels": FLAT | {"a.json": shapes.coco_json(BOXED), "b.csv": OTHER_LABELS},
    "two columns": FLAT | {"a.csv": "file,x,y\n" + lines(f"{n},a,b" for n in FLAT)},
    "two columns of images": {"a.parquet": parquet_of(TWO_PHOTOS)},
    "two images for each key": {
        "0.tar": tar_of({f"{n // 2}.{'ab'[n % 2]}.jpg": JPEGS[n] for n in range(12)})
    },
    "roles for classes": images(LABELLED[:6], "images/{s.file}")
    | images(LABELLED[6:], "outputs/{s.file}"),
    "many loose images": FLAT | {"more/a.jpg": JPEGS[-1]},
}


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_an_ambiguous_source_is_refused_and_each_advice_gives_another_reading(tmp_path, name):
    with pytest.raises(UserError) as refusal:
        read(tmp_path, AMBIGUOUS[name])
    advice = re.findall(r"`(\w+): ([^`]+)`", str(refusal.value))
    results = [read(tmp_path, AMBIGUOUS[name], **{key: value}).samples for key, value in advice]
    assert len(set(map(repr, results))) == len(advice) > 1


def test_a_split_of_an_unknown_name_joins_no_other(tmp_path):
    splits = table("split", ["train"] * 8 + ["test", "test", "calibration", "calibration"])
    counts = read(tmp_path, IN_FOLDERS | {"a.csv": splits}).manifest["split_counts"]
    assert counts == {"train": 8, "test": 2, "other": 2}


def test_two_readings_that_agree_need_no_choice(tmp_path):
    files = FLAT | beside(BOXED, "xml", shapes.voc_xml) | {"a.json": shapes.coco_json(BOXED)}
    dataset = read(tmp_path, files)
    assert (dataset.manifest["layout"], dataset.samples) == ("coco-boxes", right(BOXED))


def test_boxes_in_the_wrong_form_are_noticed_and_the_key_mends_them(tmp_path):
    rows = [(s.file, shapes.corners([40, 16, 20, 12, ""]), "ant") for s in LABELLED]
    files = FLAT | {"a.csv": csv_of([("image", "bbox", "label"), *rows])}
    assert "12 of 12 boxes reach well past" in read(tmp_path, files).notes
    mended = read(tmp_path, files, box_format="xyxy")
    assert (mended.targets[0], mended.notes) == ([[40, 16, 20, 12, "ant"]], "")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (beside(BOXED, "txt", lambda _s: "3 .5 .5 .1 .1") | {"a.yaml": "names: [a]"}, "no class 3"),
        (beside(BOXED, "txt", lambda _s: "0 .5 .5 .1 .1\n0 .5"), "s0.txt, line 2: YOLO needs"),
        (beside(BOXED, "xml", lambda _s: "<a><bndbox>"), "no valid annotation"),
        ({"a.jsonl": '{"file": "s0.jpg", "label": "a"}\n{"fi\n'}, "a.jsonl, line 2: this is not"),
        ({"a.csv": "file,x1,y1,x2,y2\ns0.jpg,1,1,5,5\ns1.jpg,5,5,1,1"}, "a.csv, line 3: .* no box"),
        ({"a.csv": 'file,text\ns0.jpg,a\ns1.jpg,"b\ns2.jpg,c\ns3.jpg,d"'}, "line 3: .* quote open"),
        ({"a.csv": "file,label\nant/s0.jpg,a\nbee/s0.jpg,a"}, "both 'ant/s0.jpg' and 'bee/s0.jpg'"),
    ],
)
def test_damaged_annotation_is_refused_with_its_place(tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, FLAT | files)


@pytest.mark.parametrize("missing", ["ant/1.jpg", "1.png", "train/1.jpg"])
def test_a_row_never_labels_another_file_than_it_names(tmp_path, missing):
    rows = [("file", "label"), (missing, "ant"), *((n, n[:3]) for n in IN_FOLDERS)]
    dataset = read(tmp_path, IN_FOLDERS | {"bee/1.jpg": JPEGS[-1], "a.csv": csv_of(rows)})
    assert dataset.samples == right(LABELLED)


def test_a_table_that_was_written_elsewhere_is_joined_with_a_note(tmp_path):
    rows = [("file", "label"), *((f"/old/{s.target}/{s.stem}.png", s.target) for s in LABELLED)]
    dataset = read(tmp_path, under("new", IN_FOLDERS) | {"a.csv": csv_of(rows)})
    assert dataset.samples == right(LABELLED)
    assert "'/old/ant/s0.png' is taken for new/ant/s0.jpg" in dataset.notes


def test_the_work_of_a_join_grows_with_the_rows_and_not_with_their_square(tmp_path, monkeypatch):
    def work_for(count):
        calls = []
        monkeypatch.setattr(image_finder, "_parts", lambda path: calls.append(0) or parts(path))
        clips = [Sample(f"clip{n}/0001", b"", "ab"[n % 2], "train") for n in range(count)]
        files = images(clips, "frames/{s.file}") | {
            "a.csv": table("label", "ab" * (count // 2), clips)
        }
        assert (
            list_source(spec_of(source=write_files(tmp_path / str(count), files))).available
            == count
        )
        return len(calls)

    parts = image_finder._parts
    assert work_for(1000) <= 11 * work_for(100)
