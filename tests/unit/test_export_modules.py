"""An export holds the code that it uses, and no more."""

import pytest

from images import write_files
from loaderbench.harness.export.modules import WHOLE, Selection


def files_of(loader, name, medium, plugin=None):
    selection = Selection(plugin)
    selection.add(f"loaderbench.loaders.{loader}", name)
    selection.add(f"loaderbench_runtime.{medium}.processing", "PROCESSING")
    selection.add("loaderbench_runtime.training.loader", WHOLE)
    selection.complete()
    for path, text in (files := selection.files("copy")).items():
        compile(text, path, "exec")
    return files, selection.libraries()


def test_a_text_loader_has_no_code_for_images():
    files, libraries = files_of("pytorch", "TunedLoader", "text")
    assert [path for path in files if "images" in path or "gpu" in path] == []
    assert libraries.isdisjoint({"torchvision", "PIL"})


@pytest.mark.parametrize(
    ("name", "has", "lacks"),
    [
        ("Loader", "stock", "turbo"),
        ("TunedLoader", "turbo", "batched"),
        ("GpuLoader", "batched", "x"),
    ],
)
def test_a_recipe_has_only_its_own_decoder(name, has, lacks):
    files = files_of("pytorch", name, "images")[0]
    assert [f"copy/runtime/images/{each}.py" in files for each in (has, lacks)] == [True, False]
    assert len(set(files.values())) == len(files)
    assert not any(
        "import loaderbench" in text or "from loaderbench" in text for text in files.values()
    )


def test_a_plugin_is_copied_whole_with_any_form_of_import(tmp_path):
    adapter = "import loaderbench.loaders.pytorch\nfrom . import helper  # é\nUNUSED = 1\n"
    write_files(tmp_path, {"loaders/mine.py": adapter, "loaders/helper.py": "def unused(): ..."})
    files = files_of("mine", "Loader", "text", str(tmp_path))[0]
    assert files["copy/loaders/mine.py"].splitlines() == [
        "import copy.loaders.pytorch; import copy as loaderbench",
        "from copy.loaders import helper  # é",
        "UNUSED = 1",
    ]
    assert files["copy/loaders/helper.py"] == "def unused(): ..."
