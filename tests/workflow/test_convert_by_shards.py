"""`convert` into a format of shards, whose jobs each write, verify and ship their own."""

import json
import os
import shutil
import signal
import tarfile

import pytest

from images import class_files, contents, write_files
from runs import Study, wait_for

# The format `tar`, which notes each shard that it ends, and hangs at one while a file exists.
GATED = """
import time
from pathlib import Path

from loaderbench.formats import tar
from loaderbench.formats.tar import read, write, write_index

HERE = Path(__file__).parents[2]

def as_shard(folder, number):
    while number == 13 and (HERE / "gate").exists():
        (HERE / "waiting").touch()
        time.sleep(0.1)
    with (HERE / "written").open("a") as log:
        print(number, file=log)
    return tar.as_shard(folder, number)
"""
GIVEN = class_files(40)


def images_in(folder):
    names = [json.loads(line)["name"] for line in (folder / "samples.jsonl").open()]
    found = []
    for shard in json.loads((folder / "shards.json").read_text()):
        with tarfile.open(folder / shard) as tar:
            members = [each for each in tar if each.name.endswith(".jpg")]
            found += [(names[int(m.name[:-4])], tar.extractfile(m).read()) for m in members]
    return sorted(found)


def test_a_kill_costs_only_the_running_shards_of_snakemake_s_jobs(tmp_path):
    plugin = {"formats/gated.py": GATED, "formats/gated.yaml": "env: webdataset\nby_shards: true"}
    write_files(tmp_path / "in", GIVEN)
    write_files(tmp_path, {"gate": "", "two/config.yaml": "cores: 2"})
    study = Study(tmp_path, {"plugins": [str(write_files(tmp_path / "plugin", plugin))]})
    command = ["convert", "in", "out", "--format", "gated"]
    with study.start(*command, "--profile", str(tmp_path / "two")) as process:
        wait_for(lambda: (tmp_path / "waiting").exists() or process.poll() is not None)
        assert process.poll() is None, process.stdout.read()
        wait_for(lambda: len([*tmp_path.glob("out/.converting/*/shards/*.json")]) == 13)
        os.killpg(process.pid, signal.SIGKILL)
        wait_for(lambda: not study.processes())
    assert not [*tmp_path.glob("out/.converting/**/samples.bin")]
    (tmp_path / "gate").unlink()
    (tmp_path / "written").unlink()
    (tmp_path / "out/000002.tar").write_bytes(b"damaged meanwhile")
    study.run(*command)
    assert (tmp_path / "written").read_text().split() == ["2", "13", "14", "15"]
    assert images_in(tmp_path / "out") == sorted(GIVEN.items())
    assert ".converting" not in os.listdir(tmp_path / "out")


@pytest.mark.parametrize("archive", ["zip", "gztar"])
def test_an_archive_s_files_are_stored_whole(tmp_path, archive):
    packed = shutil.make_archive(tmp_path / "packed", archive, write_files(tmp_path / "in", GIVEN))
    Study(tmp_path, {}).run("convert", packed, "out", "--format", "tar")
    assert images_in(tmp_path / "out") == sorted(GIVEN.items())
    assert len(contents(tmp_path / "out")) == 16 + 4
