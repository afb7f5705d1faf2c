import filecmp
import json
import re
import shutil
import subprocess
import sys

import pytest

from runs import RELEASED, ROOT, Study


def compare(*folders):
    command = [sys.executable, ROOT / "scripts/launch.py", "compare", *folders]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def planted(tiny, tmp_path):
    """Gives the tiny run's tables with three known rates a row, and changes to Squirrel's."""

    def results(name, version=None, **changes):
        tables = json.loads((tiny.results / "tables.json").read_text())
        for row in tables["summary"]:
            row |= {"rates": [100, 102, 104]} | (changes if row["loader"] == "squirrel" else {})
        if version:
            tables["loaders"]["squirrel"]["versions"]["torch"] = version
        (tmp_path / name).mkdir()
        (tmp_path / name / "tables.json").write_text(json.dumps(tables))
        return tmp_path / name

    return results


def test_a_run_is_no_regression_on_itself(tiny):
    code, text = compare(tiny.folder, tiny.results)
    assert code == 0
    assert text.count("1.00 times (no interval)") == 11
    assert "nothing that is recorded" in text


def test_only_a_slowdown_beyond_noise_or_a_lost_rate_is_a_regression(planted):
    old = planted("old")
    code, text = compare(old, planted("slow", "9.9", rates=[50, 51, 52]))
    assert (code, text.count("0.50 times (0.48 to 0.52)  regression")) == (1, 2)
    assert "loader squirrel, torch: 2.10.0 -> 9.9" in text
    assert compare(old, planted("noisy", rates=[50, 90, 130]))[0] == 0
    assert compare(old, planted("fast", rates=[200, 201, 202]))[0] == 0
    assert compare(old, planted("wrong", status="invalid"))[0] == 1


def test_a_folder_without_results_is_bad_input(tiny, tmp_path):
    code, text = compare(tiny.folder, tmp_path)
    assert (code, "holds no finished run" in text) == (2, True)


def test_the_documented_command_reports_released_tables_and_leaves_them(tmp_path):
    study = Study(shutil.copytree(RELEASED, tmp_path / "old"), {"seed": 0})
    study.run("results/report.html", "--allowed-rules", "report", "--forcerun", "report")
    assert re.search(r"Use <strong>\w+ pytorch with ", study.report())
    assert filecmp.cmp(study.results / "tables.json", RELEASED / "results/tables.json", False)
