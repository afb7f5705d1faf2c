"""The report in a real browser."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
BARS = ".comparison .chart .mark-rect path"


@pytest.fixture(params=[(1366, "light"), (390, "dark")], ids=["desktop", "dark phone"])
def page(tiny, request):
    if not CHROMIUM:
        pytest.skip("needs chromium")
    troubles = []
    with sync_playwright() as driver:
        nowhere = "--host-resolver-rules=MAP * ~NOTFOUND"
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=[nowhere, "--disable-quic"])
        width, scheme = request.param
        viewport = {"width": width, "height": 800}
        page = browser.new_page(viewport=viewport, color_scheme=scheme, offline=True)
        page.on("console", lambda said: said.type == "error" and troubles.append(said.text))
        page.on("pageerror", troubles.append)
        page.on(
            "request", lambda sent: sent.url.startswith(("file:", "data:")) or troubles.append(sent)
        )
        page.goto((tiny.results / "report.html").as_uri())
        yield page
    assert troubles == []


def test_it_answers_draws_filters_and_downloads(page, tiny):
    ranked = [row for row in tiny.table("summary") if row["status"] == "ok"]
    (chosen,) = re.findall(r"^(Use .*), for ", tiny.first_output, re.MULTILINE)
    expect(page.locator(".choice")).to_have_text(chosen)
    assert 1 <= page.locator("main aside li").count() <= 3
    expect(page.locator(".answer").first).to_be_in_viewport(ratio=1)
    expect(page.locator(".opening .mark-rect path")).to_have_count(6, timeout=60_000)
    expect(page.locator(BARS)).to_have_count(6, timeout=60_000)
    assert "Without an epoch's start" not in page.locator("body").inner_text()

    page.locator(".comparison > summary", has_text="from MinIO").first.press("Enter")
    expect(page.locator(BARS)).to_have_count(len(ranked), timeout=60_000)
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    page.evaluate("new Promise(done => setTimeout(() => requestAnimationFrame(done)))")
    assert "`" not in page.locator("body").inner_text()
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    is_dark = page.evaluate("matchMedia('(prefers-color-scheme: dark)').matches")
    assert (background == "rgb(255, 255, 255)") != is_dark
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    cut_off = "tables => tables.filter(each => each.scrollWidth > each.clientWidth).length"
    assert page.locator(".scroll").evaluate_all(cut_off) == 0
    assert not {"Scaling", "Is the accelerator fed?"} & set(page.locator("h2").all_inner_texts())

    page.get_by_role("checkbox", name="squirrel").uncheck()
    expect(page.locator(BARS)).to_have_count(len(ranked) - 2, timeout=60_000)
    expect(page.locator("tr[data-loader=squirrel]:visible")).to_have_count(0)
    expect(page.locator("tr[data-loader=ffcv]").first).to_be_visible()

    with page.expect_download() as download:
        page.get_by_role("link", name="summary.csv").click()
    assert download.value.path().read_bytes() == (tiny.results / "summary.csv").read_bytes()


def test_snakemakes_own_report_works(tiny, tmp_path):
    tiny.run("--report", tmp_path / "workflow.html")
    assert "report.html" in (tmp_path / "workflow.html").read_text()
