"""`convert` into the format that needs no env. workflow/test_export.py converts into the others."""

import os
import shutil

import pytest
from PIL import Image

from images import class_files, contents, encoded, photo, write_files
from loaderbench.commands import main
from loaderbench.errors import UserError
from loaderbench.harness.process import janitor
from loaderbench.sources.conversion import converter, destinations, parts, staging
from prepared import Prepared, converted
from runs import Study, wait_for

PNG = {"cat/odd one.png": encoded(photo(99), "PNG")}


def test_it_stores_the_source_s_own_bytes_in_the_order_of_the_benchmark(tmp_path):
    given = class_files(20) | PNG
    source = write_files(tmp_path / "in", given | {"dog/empty.jpg": b""})
    description, stored = converted(source, tmp_path / "out", "--max-skipped", 0.05)
    assert {name: each.image for name, each in stored.items()} == given
    assert list(stored) == Prepared(source=source).names != sorted(stored)
    assert (description["conversions"], description["version"]) == ({}, 2)
    assert description["skipped"][0]["name"] == "dog/empty.jpg"
    assert Image.open(next((tmp_path / "out").rglob("*.png"))).format == "PNG"
    assert sorted(os.listdir(tmp_path / "out")) == [
        "00000",
        "checksums.bin",
        "conversion.json",
        "index.json",
        "samples.jsonl",
    ]


def test_images_are_re_encoded_only_when_that_is_asked_for(tmp_path):
    source = write_files(tmp_path / "in", class_files(4) | PNG)
    description, stored = converted(source, tmp_path / "out", "--no-keep-bytes")
    assert description["conversions"] == {"PNG": 1}
    assert stored["cat/odd one.png"].image.startswith(b"\xff\xd8")
    with pytest.raises(UserError, match=r"'beton' stores only plain JPEG.*Add --no-keep-bytes"):
        main.run(["convert", str(source), str(tmp_path / "beton"), "--format", "beton"])
    assert not (tmp_path / "beton").exists()


def test_classes_are_in_torchvision_s_order_and_a_second_split_shares_them(tmp_path):
    write_files(tmp_path / "in/train", class_files(6, ("2", "10", "1")) | {"3/empty.jpg": b""})
    write_files(tmp_path / "in/val", class_files(2, ("2", "1")))
    description = converted(tmp_path / "in", tmp_path / "train", "--max-skipped", 0.2)[0]
    assert description["classes"] == ["1", "10", "2", "3"]
    for source, option in (
        ("in", ["--split", "val"]),
        ("in/val", ["--classes-from", tmp_path / "train"]),
    ):
        stored = converted(tmp_path / source, tmp_path / option[0], *option)[1]
        assert sorted(each.target for each in stored.values()) == [0, 2]
    with pytest.raises(UserError, match="lacks 3 of this source's classes, such as 'cat'"):
        converted(
            write_files(tmp_path / "other", class_files(3)),
            tmp_path / "x",
            "--classes-from",
            tmp_path / "train",
        )


@pytest.mark.parametrize(
    ("owner", "name", "calls"),
    [
        (staging.Packer, "add", 25),
        (parts.Writer, "run", 0),
        (destinations.Folder, "_send", 0),
        (destinations.Folder, "describe", 1),
    ],
)
def test_it_carries_on_from_wherever_it_was_stopped(tmp_path, monkeypatch, owner, name, calls):
    source, original, left = (
        write_files(tmp_path / "in", class_files(40)),
        getattr(owner, name),
        iter(range(calls)),
    )

    def stopping(*arguments):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return original(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(owner, name, stopping)
        with pytest.raises(KeyboardInterrupt):
            converted(source, tmp_path / "out")
    if name == "add":  # as after a kill, when the journal may be ahead of the images
        (store,) = (tmp_path / "out").rglob("samples.bin")
        os.truncate(store, store.stat().st_size - 1)
    read, prepare_all = [], staging.prepare_all
    monkeypatch.setattr(
        staging, "prepare_all", lambda *given: (read.extend(given[2]), prepare_all(*given))[1]
    )
    resumed = converted(source, tmp_path / "out")[1]
    assert len(read) == (16 if name == "add" else 0)
    assert resumed == converted(source, tmp_path / "at once")[1]


def test_it_overwrites_nothing(tmp_path):
    source = write_files(tmp_path / "in", class_files(6))
    converted(source, tmp_path / "out")
    write_files(tmp_path / "theirs", {"index.json": "mine"})
    before = contents(tmp_path)
    converted(source, tmp_path / "out")
    for dest, options, message in [
        ("out", ["--config", "seed=1"], "holds a conversion with other settings"),
        ("theirs", [], "is not empty"),
        ("theirs/index.json", [], "is a file"),
        ("in/converted", [], "is inside the source"),
    ]:
        with pytest.raises(UserError, match=message):
            converted(source, tmp_path / dest, *options)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda out: shutil.rmtree(out / "00000"),
        lambda out: next(out.rglob("*.jpg")).unlink(),
        lambda out: next(out.rglob("*.jpg")).write_bytes(b"other"),
        lambda out: (out / "samples.jsonl").write_text(""),
    ],
)
def test_a_finished_conversion_is_read_back_before_it_is_called_verified(tmp_path, damage, capsys):
    source = write_files(tmp_path / "in", class_files(6))
    converted(source, tmp_path / "out")
    damage(tmp_path / "out")
    capsys.readouterr()
    with pytest.raises(UserError, match="is missing, or has changed"):
        converted(source, tmp_path / "out")
    assert "verified" not in capsys.readouterr().err


def test_files_that_changed_while_it_was_stopped_are_written_again(tmp_path, monkeypatch):
    source = write_files(tmp_path / "in", given := class_files(6))
    with monkeypatch.context() as patch:
        patch.setattr(destinations.Folder, "_send", lambda *_: {}["stopped"])
        with pytest.raises(KeyError):
            converted(source, tmp_path / "out")
    next((tmp_path / "out").rglob("*.jpg")).write_bytes(b"other")
    with pytest.raises(UserError, match="The same command writes it again"):
        converted(source, tmp_path / "out")
    assert {
        name: each.image for name, each in converted(source, tmp_path / "out")[1].items()
    } == given


def test_a_second_command_harms_no_conversion_that_is_at_work(tmp_path, monkeypatch):
    source = write_files(tmp_path / "in", given := class_files(6))
    other, write = write_files(tmp_path / "other", class_files(3)), parts.Writer.run
    monkeypatch.setattr(janitor, "GRACE_S", -3.9)

    def interrupted(*arguments):
        with pytest.raises(UserError, match="another conversion is working"):
            converted(other, tmp_path / "out")
        write(*arguments)

    monkeypatch.setattr(parts.Writer, "run", interrupted)
    assert {
        name: each.image for name, each in converted(source, tmp_path / "out")[1].items()
    } == given


def test_a_conversion_that_ended_while_another_listed_its_source_stays(tmp_path, monkeypatch):
    source = write_files(tmp_path / "in", class_files(6))
    other, listed = write_files(tmp_path / "other", class_files(3)), converter.Converter._listed

    def overtaken(self):
        monkeypatch.setattr(converter.Converter, "_listed", listed)
        converted(other, tmp_path / "out")
        return listed(self)

    monkeypatch.setattr(converter.Converter, "_listed", overtaken)
    with pytest.raises(UserError, match="holds a conversion with other settings"):
        converted(source, tmp_path / "out")
    assert len(converted(other, tmp_path / "out")[1]) == 3


def test_what_else_lies_in_the_folder_of_its_work_stays(tmp_path):
    write_files(tmp_path / "out", theirs := {".converting/notes/a.txt": b"mine"})
    converted(write_files(tmp_path / "in", class_files(3)), tmp_path / "out")
    assert theirs.items() <= contents(tmp_path / "out").items()


SPAWNING_WRITER = """
import subprocess, time

def write(samples, folder):
    subprocess.Popen(["sleep", "999"], start_new_session=True)
    time.sleep(999)
"""


def test_a_killed_conversion_leaves_no_process(tmp_path):
    write_files(tmp_path / "in", class_files(3))
    plugin = {"formats/slow.py": SPAWNING_WRITER, "formats/slow.yaml": "env: harness"}
    study = Study(tmp_path, {"plugins": [str(write_files(tmp_path / "plugin", plugin))]})
    with study.start("convert", "in", "out", "--format", "slow") as process:
        study.wait_for("999")
        process.kill()
        wait_for(lambda: not study.processes())
    assert list(study.scratch.iterdir()) == []
    study.scratch.rmdir()
