import re
import subprocess
import sys

import pytest

from runs import ROOT, Study


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (
            {"experiments": {"a": {"datasets": ["random"], "worker": [1]}}},
            ["a.worker", "'workers'"],
        ),
        ({"defaults": {"loaders": ["webdatset"]}}, ["loaders", "'webdataset'"]),
        (
            {"datasets": {"imagenet-like": {"samples": 20_000_000}}},
            ["needs about", "GB more", "free"],
        ),
        ({"data": "no/such/folder"}, ["data:", "does not exist"]),
        ({"datasets": {"random": {"samples": 0}}}, ["random.samples", "least valid value is 1"]),
    ],
)
def test_it_is_refused_in_a_line_before_any_env_is_built(tmp_path, config, words):
    study = Study(tmp_path, config)
    output = study.run("--conda-prefix", str(tmp_path / "envs"), succeeds=False)
    (message,) = [line for line in output.splitlines() if "profile" not in line]
    assert all(word in message for word in words), message
    assert not list(tmp_path.glob("envs/*"))
    assert not study.results.exists()


def test_a_repeated_key_is_refused_with_its_line(tmp_path):
    (tmp_path / "mine.yaml").write_text("defaults:\n  workers: 1\n  epochs: 2\n  workers: 8\n")
    done = subprocess.run(
        [*Study(tmp_path, {}).command, "--configfile", "mine.yaml"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "line 4: the key 'workers' is there twice" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("tabs.yaml", "tabs.yaml is not valid YAML: .* line 2"),
        ("tab.yaml", "Did you mean .*tabs.yaml"),
        (".", "'.' is a folder"),
    ],
)
def test_a_config_file_that_cannot_be_read_is_named(tmp_path, name, cause):
    (tmp_path / "tabs.yaml").write_text("defaults:\n\tworkers: 1\n")
    command = [sys.executable, ROOT / "scripts/launch.py", "--configfile", name]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, bool(re.search(cause, done.stderr))) == (2, True), done.stderr


def test_a_built_in_experiment_s_name_is_pointed_out_in_the_first_lines(tmp_path):
    output = Study(tmp_path, {"experiments": {"loading": {"workers": 1}}}).run("-n")
    assert "the whole default study runs" in "".join(output.splitlines()[:3])
