import subprocess
import sys
from pathlib import Path

import pytest

from loaderbench.plan.code import source_files
from loaderbench.plan.locations import PACKAGE, SCRIPTS
from runs import PLUGIN

LIST_IMPORTS = """
import runpy, sys
runpy.run_path(sys.argv[1])
for name, module in sys.modules.items():
    if name.split(".")[0] == "loaderbench":
        print(module.__file__)
"""


@pytest.mark.parametrize("script", sorted(SCRIPTS.glob("*.py")), ids=lambda path: path.name)
def test_the_files_behind_a_digest_cover_what_the_script_really_imports(script):
    command = [sys.executable, "-c", LIST_IMPORTS, script]
    imported = subprocess.check_output(command, cwd=SCRIPTS, text=True).splitlines()
    assert imported
    assert set(map(Path, imported)) <= source_files(script)


def test_imports_are_followed_from_a_plugin_into_the_package():
    files = source_files(PLUGIN / "loaders" / "drops.py", plugin=str(PLUGIN))
    assert {PLUGIN / "loaders/tampering.py", PACKAGE / "loaders/transforms.py"} <= files


@pytest.mark.parametrize(
    "declaration", sorted(PACKAGE.glob("loaders/*.yaml")), ids=lambda p: p.stem
)
def test_an_adapter_imports_nothing_of_the_harness(declaration):
    assert {path.parent.name for path in source_files(declaration.with_suffix(".py"))} == {
        "loaders",
        "loaderbench",
    }
