"""The user's Python, with loaderbench installed from wheels as the manual says, and no network.

That Python is a venv over our `pytorch` env, or over the one that LOADERBENCH_TEST_PYTHON names.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import tomllib

from images import class_files, write_files
from loaderbench.model.locations import cache_folder
from loaderbench.model.records import digest
from runs import ROOT, TABLES, Study

NO_NETWORK = [
    "unshare",
    "--net",
    "--map-root-user",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]
SPY = """
import importlib, json, os, pathlib, sys
sys.path.append(str(pathlib.Path(__file__).parents[1] / "lib"))
from loaderbench.loaders import pytorch
import on_python_path, in_user_site

class Loader(pytorch.Loader):
    def __init__(self, location, spec):
        importlib.import_module("hel" + "per")
        print(json.dumps({"prefix": sys.prefix, **os.environ}))
        super().__init__(location, spec)
"""
DECLARATION = "{env: pytorch, format: files, recipes: {stock: x}}"


def pip(python, *arguments, prefix=()):
    subprocess.check_call(
        [*prefix, python, "-m", "pip", "--quiet", *arguments], env=clean_variables()
    )


def clean_variables():
    return {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}


def installed_from_wheels(folder, offline):
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    kept = cache_folder() / "test-wheels" / digest([sys.version, needs])
    if not kept.exists():
        pip(sys.executable, "wheel", "--wheel-dir", draft := f"{kept}.draft", *needs)
        os.rename(draft, kept)
    pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", folder / "wheels", ROOT)
    subprocess.check_call([sys.executable, "-m", "venv", "--without-pip", folder / "venv"])
    links = [f"--find-links={each}" for each in (kept, folder / "wheels")]
    into = ["--isolated", "--python", folder / "venv/bin/python"]
    pip(
        sys.executable,
        *into,
        "install",
        "--no-compile",
        "--no-index",
        *links,
        "loaderbench",
        prefix=offline,
    )
    return folder / "venv/bin/loaderbench"


def venv_over(python, folder):
    ask = "import site; print(*site.getsitepackages(), sep='\\n')"
    subprocess.check_call([python, "-m", "venv", "--system-site-packages", "--without-pip", folder])
    (packages,) = folder.glob("lib/python3.[0-9][0-9]/site-packages")
    (packages / "outer.pth").write_bytes(subprocess.check_output([python, "-c", ask]))
    return packages


@pytest.fixture(scope="module")
def own(tmp_path_factory, env_programs):
    base = tmp_path_factory.mktemp("own")
    python = os.environ.get("LOADERBENCH_TEST_PYTHON") or env_programs("pytorch") / "python"
    packages = venv_over(python, base / "my venv")
    files = {
        "plugin/loaders/spy.py": SPY,
        "plugin/loaders/spy.yaml": DECLARATION,
        "plugin/loaders/needy.py": "import absent_on_purpose",
        "plugin/loaders/needy.yaml": DECLARATION,
        "plugin/lib/helper.py": "",
        "extra/on_python_path.py": "",
        f"home/.local/{packages.relative_to(base / 'my venv')}/in_user_site.py": "",
    }
    config = {
        "python": str(base / "my venv/bin/python"),
        "plugins": [str(write_files(base, files) / "plugin")],
        "datasets": {"photos": {"source": str(write_files(base / "photos", class_files(16)))}},
        "defaults": {"datasets": ["photos"], "batch_size": 8, "workers": 1, "repetitions": 1},
        "experiments": {
            "ours": {
                "loaders": ["pytorch", "webdataset"],
                "recipes": ["stock", "tuned"],
                "storages": ["local", "minio"],
            },
            "theirs": {"loaders": ["spy", "needy"], "references": False},
        },
    }
    offline = NO_NETWORK * (subprocess.run([*NO_NETWORK, "true"]).returncode == 0)
    study = Study(base / "work", config)
    study.command, study.packages = [installed_from_wheels(base, offline)], packages
    study.variables = {
        "HOME": str(base / "home"),
        "PATH": "/usr/bin:/bin:/usr/sbin",
        "LOADERBENCH_CACHE": str(base / "cache"),
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPATH": "../extra",
        "LD_LIBRARY_PATH": "/opt/mine",
        "CUDA_MODULE_LOADING": "LAZY",
        "NCCL_DEBUG": "WARN",
        "MY_TOKEN": "secret",
    }
    study.files_before = set((base / "my venv").rglob("*"))
    study.run(prefix=offline)
    return study


@pytest.mark.parametrize("recipe", ["stock", "tuned"])
def test_both_recipes_run_and_are_reported_with_no_conda(own, recipe):
    row = own.row(loader="pytorch", storage="local", recipe=recipe)
    assert (row["status"], row["reason"], row["isolation"]) == ("ok", "", "inherited")
    assert float(row["decode_alone_per_s"]) > 0
    assert "ran in your own Python" in own.report()
    cached = Path(own.variables["LOADERBENCH_CACHE"]).glob("*/*")
    assert {each.parent.name for each in cached} == {"timed"}
    assert set(own.packages.parents[2].rglob("*")) == own.files_before


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ({"loader": "webdataset", "storage": "local"}, "my venv/bin/python' -m pip install "),
        ({"loader": "pytorch", "storage": "minio"}, "no `minio` is on the PATH"),
        ({"loader": "needy"}, "-m pip install absent_on_purpose"),
    ],
)
def test_what_is_missing_is_unsupported(own, wanted, cause):
    row = own.row(recipe="stock", **wanted)
    assert (row["status"], cause in row["reason"]) == ("unsupported", True), row["reason"]


def test_what_that_python_needs_reaches_the_worker_and_a_token_does_not(own):
    assert own.row(loader="spy")["status"] == "ok"
    log = (own.folder / own.row("trials", loader="spy")["log"]).read_text()
    seen = json.loads(next(line for line in log.splitlines() if line.startswith('{"prefix')))
    assert seen["prefix"].endswith("my venv")
    for name in ("LD_LIBRARY_PATH", "CUDA_MODULE_LOADING", "NCCL_DEBUG"):
        assert seen[name] == own.variables[name]
    assert "MY_TOKEN" not in seen


def loaders_to_rerun(own):
    return sorted(name.split("/")[3] for name in own.pending() if name.startswith("trials/"))


def test_an_edit_to_a_helper_reruns_the_plugin_s_trials_once(own):
    assert loaders_to_rerun(own) == []
    (own.folder.parent / "plugin/lib/helper.py").write_text("raise ValueError('edited')")
    assert loaders_to_rerun(own) == ["spy"]
    own.run(TABLES)
    assert "ValueError: edited" in own.row(loader="spy")["reason"]
    assert loaders_to_rerun(own) == []


def test_a_pip_install_reruns_the_trials(own):
    pip(
        sys.executable,
        "--python",
        own.config["python"],
        "install",
        "--ignore-installed",
        "--no-deps",
        "iniconfig",
    )
    assert loaders_to_rerun(own) == ["needy", "pytorch", "pytorch", "spy"]
