"""The report in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from browser import opened, wait_for_charts

BARS = ".comparison .chart .mark-rect path"


@pytest.fixture(params=[(1366, "light"), (390, "dark")], ids=["desktop", "dark phone"])
def page(tiny, request):
    with opened(tiny.results / "report.html", *request.param) as page:
        yield page


def test_it_answers_draws_filters_and_downloads(page, tiny):
    ranked = [row for row in tiny.table("summary") if row["status"] == "ok"]
    (chosen,) = re.findall(r"^(Use .*), for ", tiny.first_output, re.MULTILINE)
    expect(page.locator(".choice").first).to_have_text(chosen)
    cautions = tiny.first_output.partition("\nCautions\n")[2].partition("\n\n")[0]
    assert page.locator("main aside li").count() == len(cautions.splitlines()) <= 3
    expect(page.locator(".answer .command").first).to_be_in_viewport(ratio=1)
    expect(page.locator(".answer h3")).to_have_text(["From the disk", "From S3 (MinIO)"])
    expect(page.locator(".overview .bar")).to_have_count(len(ranked))
    expect(page.locator(".overview tr[data-loader=ffcv]")).to_contain_text("no S3 reader")
    expect(page.locator("header")).to_contain_text(re.compile(r"\d{4}-\d\d-\d\d.* loaderbench \d"))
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


def test_tables_sort_by_mouse_and_keyboard_under_controls_that_stay_in_view(page):
    table = page.locator("table", has=page.get_by_role("button", name="On disk"))

    def sizes():
        cells = table.locator("td[data-label='On disk']").all_inner_texts()
        return [float(n) * {"kB": 1e3, "MB": 1e6}[unit] for n, unit in map(str.split, cells)]

    wait_for_charts(page)
    table.get_by_role("button", name="On disk").click()
    assert (len(sizes()), sizes()) == (6, sorted(sizes()))
    page.keyboard.press("Enter")
    assert sizes() == sorted(sizes(), reverse=True)
    expect(page.locator("#controls")).to_be_in_viewport(ratio=1)
    page.get_by_role("checkbox", name="ffcv").uncheck()
    expect(table.locator("tr", has_text="beton")).to_be_hidden()


def test_a_reload_lands_on_its_section(page):
    page.get_by_role("link", name="Ingestion", exact=True).click()
    page.reload()
    wait_for_charts(page)
    heading, controls = (page.locator(each).bounding_box() for each in ("#ingestion", "#controls"))
    assert 0 <= heading["y"] - controls["height"] < 30


def test_snakemakes_own_report_works(tiny, tmp_path):
    tiny.run("--report", tmp_path / "workflow.html")
    assert "report.html" in (tmp_path / "workflow.html").read_text()
