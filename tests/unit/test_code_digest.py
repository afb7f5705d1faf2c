import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from loaderbench import PACKAGE, RUNTIME
from loaderbench.model.code import module_file, source_files
from loaderbench.model.locations import SCRIPTS
from loaderbench.workflow.plan import jobs
from runs import PLUGIN

STAGES = set(re.findall(r'"((?:[a-z]+\.)+\w+)\.\w+"', Path(jobs.__file__).read_text()))
LIST_IMPORTS = """
import importlib, json, sys
found = {}
for name in sys.argv[1:]:
    for ours in [each for each in sys.modules if each.startswith("loaderbench")]:
        del sys.modules[ours]
    importlib.import_module(f"loaderbench.{name}")
    found[name] = [m.__file__ for n, m in sys.modules.items() if n.startswith("loaderbench")]
print(json.dumps(found))
"""


def test_the_files_behind_a_digest_cover_what_a_stage_really_imports():
    command = [sys.executable, "-c", LIST_IMPORTS, *STAGES, "harness.process.job", "worker.entry"]
    imported = json.loads(subprocess.check_output(command, cwd=SCRIPTS))
    assert len(imported) > 12
    for name, files in imported.items():
        assert {Path(each) for each in files if Path(each).read_text()} <= source_files(
            module_file(name)
        )


@pytest.mark.parametrize(
    ("stage", "covered", "spared"),
    [
        (
            "harness.trial.run",
            ["worker.epochs", "worker.stopwatch", "workloads.images.checks"],
            "model.columns",
        ),
        ("harness.reference.decode", ["worker.decode", "workloads.images.medium"], "worker.epochs"),
        ("sources.prepare", ["workloads.images.generators"], "workloads.images.checks"),
        ("harness.ingest", ["worker.write"], "worker.stopwatch"),
    ],
)
def test_a_digest_follows_scenarios_and_workloads_and_no_further(stage, covered, spared):
    files = source_files(module_file(stage), medium="images")
    assert set(map(module_file, covered)) <= files
    assert module_file(spared).exists()
    assert module_file(spared) not in files


def test_imports_are_followed_from_a_plugin_into_the_package():
    files = source_files(PLUGIN / "loaders" / "drops.py", plugin=str(PLUGIN))
    assert {PLUGIN / "loaders/tampering.py", PACKAGE / "loaders/transforms.py"} <= files


def test_a_loader_s_digest_covers_its_own_medium_in_the_runtime_and_no_other():
    files = source_files(PACKAGE / "loaders/pytorch.py", medium="audio")
    assert {RUNTIME / "audio/decoders.py", RUNTIME / "audio/tuned.py"} <= files
    assert RUNTIME / "video/pyav.py" not in files
