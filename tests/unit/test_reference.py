"""The manual's reference is what the code gives, and the manual stays short."""

import re
import shutil
import subprocess
import sys

from runs import OUR_PACKAGES, ROOT

GUIDES = ("tutorial", "compare", "watch", "faster", "switch", "data")


def test_the_check_passes_and_finds_a_stale_reference_and_broken_links(tmp_path):
    def check():
        command = [sys.executable, "docs/build.py", "--check"]
        variables = {"PYTHONPATH": OUR_PACKAGES}
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)

    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    (tmp_path / "scripts").symlink_to(ROOT / "scripts")
    for name in ("README.md", "CHANGELOG.md", "config/README.md", "results/README.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    shutil.copytree(ROOT / "config", tmp_path / "config", dirs_exist_ok=True)
    assert (done := check()).returncode == 0, f"Run ./run docs\n{done.stdout}{done.stderr}"

    page = tmp_path / "docs/reference/faults.md"
    page.write_text(page.read_text().replace("`nan`", "`stale`") + "[a](gone.md) [b](data.md#gone)")
    said = (done := check()).stdout + done.stderr
    assert (done.returncode, "`stale`" in said, said.count("WARNING")) == (1, True, 2), said


def words_in(*pages):
    text = re.sub(r"<!--.*?-->|\|[-|]*", " ", " ".join(page.read_text() for page in pages))
    return len(text.split())


def test_the_manual_stays_short():
    docs, readme = ROOT / "docs", ROOT / "README.md"
    assert words_in(readme, *(docs / f"{name}.md" for name in GUIDES)) <= 6000
    assert words_in(docs / "benchmarks.md") <= 1500
    assert words_in(readme, *docs.rglob("*.md")) <= 18000
