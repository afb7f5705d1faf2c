"""Follows the example in docs/architecture.md, with loaderbench installed as a package."""

import csv
import json
import os
import re
import subprocess
import sys

from images import class_files, write_files
from prepared import converted
from runs import RELEASED, ROOT

NAMED_BLOCK = re.compile(r"^`([\w/.-]+)`\n\n```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)


def test_a_users_loader_and_a_second_version_run_beside_ours(tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, ROOT]
    subprocess.check_call(install)
    example = dict(NAMED_BLOCK.findall((ROOT / "docs/architecture.md").read_text()))
    released = [path for path in (RELEASED / "example").rglob("*.*") if path.is_file()]
    # So this also shows that the released example runs unchanged.
    assert example == {str(p.relative_to(RELEASED / "example")): p.read_text() for p in released}
    write_files(work, example)
    small = ["datasets={random: {samples: 20}}", "defaults={repetitions: 1, references: false}"]
    subprocess.check_call(
        [site / "bin/loaderbench", "--configfile", "study.yaml", "--config", *small],
        cwd=work,
        env=os.environ | {"PYTHONPATH": str(site)},
    )
    rows = list(csv.DictReader((work / "results/trials.csv").read_text().splitlines()))
    assert [(row["loader"], row["status"]) for row in rows] == [
        (loader, "ok") for loader in ("plain", "webdataset", "webdataset-old")
    ]
    records = [json.loads((work / row["record"]).read_text()) for row in rows[1:]]
    assert [each["versions"]["webdataset"] for each in records] == ["1.0.2", "0.2.111"]
    assert "webdataset&nbsp;0.2.111" in (work / "results/report.html").read_text()

    export = [site / "bin/loaderbench", "export", rows[0]["record"], "my loader.py"]
    subprocess.check_call(export, cwd=work, env=os.environ | {"PYTHONPATH": str(site)})
    top = (work / "my loader.py").read_text().split('"""')[1]
    assert ("It refuses ranks" in top, "It refuses buckets" in top) == (True, True)
    python = json.loads((work / "results/envs/pytorch.json").read_text())["python"]
    (work / "mine").rename(work / "gone")
    converted(write_files(work / "photos", class_files(12)), work / "converted")
    run = [python, "-I", work / "my loader.py", work / "converted"]
    assert subprocess.check_output(run) == b"12 samples\n"
