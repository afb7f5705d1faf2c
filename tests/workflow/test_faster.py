"""`faster` against the loaders that it is given. The cases are in in_env/faster/.

With --thorough, every case also runs on the newest releases from PyPI.
"""

import json
import re
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from benchmarks.newest import newest_python
from images import encoded, photo, write_files
from runs import ROOT, THOROUGH

CASES = Path(__file__).with_name("in_env") / "faster"
HARM = ROOT.parent / "shared" / "cases" / "faster_harm.py"
SIZES = [(320, 240), (333, 500), (257, 199), (1300, 900), (201, 203), (500, 375)]


def cases_in(module):
    text = (CASES / f"{module}.py").read_text()
    table = text.partition("\nCALLS = {")[2].partition("\n}")[0]
    return re.findall(r'\n    "(\w+)": ', table) + re.findall(r"\n(?:def )?case_(\w+)", text)


PLAN = {
    ("pytorch", "promises"): cases_in("promises"),
    ("pytorch", "calls"): cases_in("calls"),
    ("pytorch", "stores"): cases_in("stores"),
    ("libraries", "remembered"): cases_in("remembered"),
    ("deeplake3", "calls"): ["crops_and_flips_are_exact"],  # with Pillow 10
    ("pytorch", "pipelines_at_random"): cases_in("pipelines_at_random"),
    ("frameworks", "frameworks"): [each for each in cases_in("frameworks") if each != "webdataset"],
    ("webdataset", "frameworks"): ["webdataset"],
}
if THOROUGH:
    PLAN |= {("newest", m): cases_in(m) for _env, m in PLAN}


def unusual_files():
    notes = PngImagePlugin.PngInfo()
    notes.add_text("prompt", "a cat")
    return {
        "grey.jpg": encoded(photo(1).convert("L")),
        "cmyk.jpg": encoded(photo(2).convert("CMYK")),
        "progressive.jpg": encoded(photo(3), progressive=True),
        "restarts.jpg": encoded(photo(4, (200, 160)), restart_marker_rows=1) + b"trailing bytes",
        "deep.png": encoded(
            Image.fromarray(np.asarray(photo(5).convert("L"), np.uint16) * 9), "PNG"
        ),
        "plain.png": encoded(photo(6), "PNG", pnginfo=notes),
        "see-through.png": encoded(photo(7).convert("RGBA"), "PNG"),
        "palette.png": encoded(photo(8).convert("P"), "PNG"),
        "old.bmp": encoded(photo(9), "BMP"),
        "new.webp": encoded(photo(10), "WEBP"),
    }


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory, env_programs):
    @cache
    def run(env, module):
        files = {f"unusual/{name}": content for name, content in unusual_files().items()}
        for n in range(12):
            jpeg = encoded(photo(n, SIZES[n % 6]), quality=90, subsampling=n // 4)
            files[f"photos/{'ab'[n % 2]}/{n:02}.jpg"] = jpeg
        folder = write_files(tmp_path_factory.mktemp("faster"), files)
        python = newest_python() if env == "newest" else env_programs(env) / "python"
        variables = {"PYTHONPATH": f"{ROOT}/scripts/runtime", "HOME": str(folder)}
        variables |= {
            "OMP_NUM_THREADS": "1",
            "HF_HUB_OFFLINE": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        command = [python, CASES / "run_cases.py", module, folder, *PLAN[env, module]]
        return json.loads(subprocess.check_output(command, env=variables, timeout=900))

    return run


@pytest.mark.parametrize(
    ("env", "module", "case"), [(*key, case) for key, cases in PLAN.items() for case in cases]
)
def test_faster(outcomes, env, module, case):
    outcome = outcomes(env, module)[case]
    if outcome != "passed":
        pytest.fail(outcome, pytrace=False)


@pytest.mark.skipif(not HARM.exists(), reason="needs ../shared")
def test_datasets_with_effects_of_their_own_come_to_no_harm(env_programs):
    command = [env_programs("pytorch") / "python", HARM]
    subprocess.run(command, env={"PYTHONPATH": f"{ROOT}/scripts/runtime"}, check=True, timeout=600)
