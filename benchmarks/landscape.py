"""The preset `landscape` on real photos. It writes docs/landscape.csv and docs/landscape.png.

The folder's photos are repeated, and each further argument is an odd JPEG to put among them.
"""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.common import repeated, run_workflow
from loaderbench import ROOT

SAMPLES = 1000


def main(folder: Path, images: str, *odd_files: str) -> None:
    repeated(images, SAMPLES - len(odd_files), folder)
    for file, photos in zip(odd_files, sorted((folder / "source").iterdir()), strict=False):
        shutil.copy(file, photos)
    settings = {"preset": "landscape", "imagenet": str(folder / "source"), "references": False}
    run_workflow(folder, settings | {"repetitions": 1, "budget_s": 60})
    print((folder / "results/answer.txt").read_text())
    shutil.copy(folder / "results/summary.csv", ROOT / "docs/landscape.csv")
    photograph(folder / "results/report.html")


def photograph(report: Path) -> None:
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 860, "height": 2400}, offline=True)
        page.goto(report.as_uri())
        page.add_style_tag(content="th button::after { display: none }")
        page.locator(".overview").screenshot(path=ROOT / "docs/landscape.png")
