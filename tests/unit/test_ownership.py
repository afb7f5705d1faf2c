"""No command replaces a file of the user's, and a report gives none of theirs away."""

import subprocess
import sys

import pytest

from images import class_files, write_files
from loaderbench.analysis.report.redaction import redacted
from loaderbench.commands.study import _gathered
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.locations import GATHERED_OPTIONS
from loaderbench.model.paths import TABLES
from loaderbench.model.records import read_record
from loaderbench.model.tables import Tables
from runs import RELEASED, ROOT


@pytest.mark.parametrize(
    ("arguments", "theirs"),
    [
        (["look"], "summary.csv"),
        (["look"], "report.html"),
        (["retry"], "trials/1.json"),
        (["inspect", "photos"], "inspect.html"),
        (["check", "train.py:loader"], "check/summary.csv"),
        (["check", "train.py:loader"], "check/check.log"),
    ],
)
def test_a_command_refuses_to_write_over_a_file_of_the_user_s(tmp_path, arguments, theirs):
    write_files(tmp_path / "photos", class_files(3))
    write_files(tmp_path, {f"results/{theirs}": "mine", "train.py": "def loader(): ..."})
    command = [sys.executable, "-E", ROOT / "scripts/launch.py", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode
    assert "was not written by loaderbench" in done.stderr
    assert (tmp_path / "results" / theirs).read_text() == "mine"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("cannot open '/srv/my data/Ann Lee.png' now", "cannot open '[path]' now"),
        ("no file /srv/their data/photos/cat/ann.jpg (twice)", "no file [path] (twice)"),
        ("cat/ann.jpg is cut off", "[file] is cut off"),
        ('File "/opt/my env/lib/loader.py", line 3', 'File "[path]/loader.py", line 3'),
        ("PATH=/opt/a/bin:/opt/b/bin and file:///srv/x", "PATH=[path] and [path]"),
        ("/dev/shm is full at 3 samples/s, see http://127.0.0.1:9/a/b", None),
    ],
)
def test_a_report_names_no_path_and_no_sample(text, shown):
    tables = read_record(Tables, RELEASED / TABLES)
    tables.datasets[0].spec = DatasetSpec(name="random", seed=0, source="/srv/their data/photos")
    tables.summary[0].reason = text
    assert redacted(tables, ["jpg", "png"]).summary[0].reason == (shown or text)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--config", "a=1", "-n", "--config", "b=2"],
        ["--config=a=1", "-n", "-C", "b=2"],
    ],
)
def test_a_repeated_option_keeps_all_its_values(arguments):
    for spellings in GATHERED_OPTIONS:
        arguments = _gathered(arguments, spellings)
    assert arguments == ["--config", "a=1", "b=2", "-n"]
