"""Every verb has its own help, and bad input gets a quick refusal with the exit code 2."""

import os
import subprocess
import sys
import zipfile

import pytest

from images import class_files, write_files
from loaderbench.commands import main
from loaderbench.errors import UserError
from loaderbench.workflow.plan.config import load_config
from runs import ROOT

COMMAND = [sys.executable, "-E", ROOT / "scripts/launch.py"]


@pytest.mark.parametrize("verb", main.VERBS)
def test_a_verb_has_its_own_help(verb, capsys):
    try:
        code = main.run([verb, "--help"])
    except SystemExit as exit_:
        code = exit_.code
    said = " ".join(capsys.readouterr().out.split())
    assert (code, said.startswith(f"usage: loaderbench {verb} ")) == (0, True)
    assert main.VERBS[verb].summary in said


def test_the_general_help_lists_every_verb(capsys):
    assert main.run(["--help"]) == 0
    said = capsys.readouterr().out
    assert [verb for verb in main.VERBS if verb not in said] == []


@pytest.mark.parametrize(
    "arguments", [["export", "absent.json"], ["retry", "-n"], ["compare", "a", "b"], ["convert"]]
)
def test_bad_input_exits_with_2(tmp_path, arguments):
    done = subprocess.run([*COMMAND, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)


def test_two_replacements_for_one_dataset_are_refused(tmp_path):
    source = str(write_files(tmp_path, class_files(2)))
    with pytest.raises(UserError, match="leave out `imagenet`"):
        load_config({"data": source, "imagenet": source}, [tmp_path])


def huge_table(folder):
    with zipfile.ZipFile(path := folder / "set.zip", "w") as archive:
        for name, content in class_files(4).items():
            archive.writestr(name, content)
        archive.writestr("labels.csv", "file,label\n")
        archive.getinfo("labels.csv").file_size = 1_500_000_000  # as its directory then says
    return path


def nested_folders(folder):
    write_files(folder / "set", class_files(2))
    (folder / "set").joinpath(*"d" * 150).mkdir(parents=True)
    return folder / "set"


def nested_in_a_zip(folder):
    with zipfile.ZipFile(path := folder / "set.zip", "w") as archive:
        archive.writestr("d/" * 1100 + "a.jpg", next(iter(class_files(1).values())))
    return path


def nested_aliases(folder):
    lines = ["a0: &a0 [x, x]", *(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(40))]
    files = {f"images/{n}.jpg": data for n, data in enumerate(class_files(4).values())}
    files |= {f"labels/{n}.txt": "0 0.5 0.5 0.2 0.2" for n in range(4)}
    return write_files(folder / "set", files | {"data.yaml": "\n".join([*lines, "names: *a40"])})


@pytest.mark.parametrize("source", [huge_table, nested_folders, nested_in_a_zip, nested_aliases])
def test_inspect_refuses_what_is_past_a_limit(tmp_path, source):
    with pytest.raises(UserError, match=r"the limit (of|for YAML of) \d"):
        main.run(["inspect", str(source(tmp_path)), "--directory", str(tmp_path)])


def test_a_config_with_nested_aliases_is_refused(tmp_path):
    config = nested_aliases(tmp_path) / "data.yaml"
    with pytest.raises(UserError, match="the limit for YAML"):
        main.run(["inspect", "set", "--configfile", str(config), "--directory", str(tmp_path)])


def test_a_closed_pipe_gives_no_traceback(tmp_path):
    write_files(tmp_path / "set", class_files(3))
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [*COMMAND, "inspect", "set"], cwd=tmp_path, stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")
