"""What a user is shown of how a source was read."""

import json
import re
import subprocess

import shapes
from browser import assert_every_control_works
from images import encoded, photo, write_files
from runs import Study

BOXED = shapes.samples_of("boxes", 20, 4)
ONE_TRIAL = {"datasets": ["d"], "loaders": ["pytorch"], "repetitions": 1, "references": False}


def inspect(folder, *arguments):
    command = [*Study(folder, {}).command, "inspect", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_inspect_says_what_it_read_and_draws_a_dozen_samples(tmp_path):
    files = shapes.yolo(BOXED) | {"data.yaml": "names: ['<b>', bee, ant]", "sizes.xlsx": ""}
    write_files(tmp_path / "set", files)
    done = inspect(tmp_path, "set")
    assert done.returncode == 0, done.stderr
    for words in ("yolo, since", "train 20 (used), test 4", "ant (10)", "sizes.xlsx"):
        assert words in done.stdout
    page = (tmp_path / "results/inspect.html").read_text()
    assert (page.count('<img src="data:image/jpeg'), "<b>" in page) == (12, False)
    assert len(re.findall(r"left: 0.0%; top: 12.5%; width: 25.0%", page)) == 12
    assert_every_control_works(tmp_path / "results/inspect.html")


def test_inspect_takes_a_refusal_s_advice_as_an_option(tmp_path):
    tables = {f"{name}.csv": f"file,label\na.jpg,x\nb.jpg,{name}" for name in "xy"}
    write_files(tmp_path / "set", tables | {"a.jpg": shapes.JPEGS[0], "b.jpg": shapes.JPEGS[1]})
    refused = inspect(tmp_path, "set")
    assert (refused.returncode, "`labels: y.csv`" in refused.stderr) == (2, True)
    assert "2: x (1), y (1)" in inspect(tmp_path, "set", "--labels", "y.csv").stdout


def test_a_source_that_is_refused_builds_no_env(tmp_path):
    source = write_files(tmp_path / "set", {"images/a.jpg": "x", "outputs/b.jpg": "x"})
    config = {"datasets": {"d": {"source": str(source)}}, "experiments": {"e": ONE_TRIAL}}
    output = Study(tmp_path, config).run("--conda-prefix", str(tmp_path / "envs"), succeeds=False)
    assert "do not look like classes" in output
    assert not list(tmp_path.glob("envs/*"))


def test_a_run_says_it_first_and_once_and_its_env_reads_avif(tmp_path):
    files = {f"{'ab'[n % 2]}/{n}.avif": encoded(photo(n), "AVIF") for n in range(4)}
    source = write_files(tmp_path / "set", files)
    study = Study(
        tmp_path, {"datasets": {"d": {"source": str(source)}}, "experiments": {"e": ONE_TRIAL}}
    )
    manifest = "results/datasets/d/manifest.json"
    assert "Classes:  2: a (2), b (2)." in "".join(study.run(manifest).splitlines()[:6])
    assert json.loads((tmp_path / manifest).read_text())["decoding"]["unusual"] == ["AVIF"]
    assert "Classes:" not in study.run(manifest)
