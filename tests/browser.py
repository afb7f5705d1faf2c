"""Our pages in a real browser, which has no network and may log no error."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def opened(path, width=1366, scheme="light"):
    if not CHROMIUM:
        pytest.skip("needs chromium")
    troubles = []
    with sync_playwright() as driver:
        nowhere = "--host-resolver-rules=MAP * ~NOTFOUND"
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=[nowhere, "--disable-quic"])
        viewport = {"width": width, "height": 800}
        page = browser.new_page(viewport=viewport, color_scheme=scheme, offline=True)
        page.on("console", lambda said: said.type == "error" and troubles.append(said.text))
        page.on("pageerror", troubles.append)
        page.on(
            "request", lambda sent: sent.url.startswith(("file:", "data:")) or troubles.append(sent)
        )
        page.goto(path.as_uri())
        yield page
    assert troubles == []


def wait_for_charts(page):
    page.evaluate("new Promise(done => setTimeout(() => requestAnimationFrame(done)))")
    page.evaluate("typeof queue === 'undefined' || queue")


def assert_every_control_works(path):
    """Opens every fold, sorts by every column, follows every link, and unticks every filter."""
    with opened(path) as page:
        for controls in ("details:not([open]) > summary", "th button", "nav a"):
            page.locator(controls).evaluate_all("all => all.forEach(each => each.click())")
        wait_for_charts(page)
        for box in page.locator("input[name=recipe]").all():
            box.uncheck()
            wait_for_charts(page)
            box.check()
        loaders = page.locator("input[name=loader]").all()
        for box in loaders:
            box.uncheck()
            if box in loaders[-2:]:
                wait_for_charts(page)
        assert page.locator("h1").is_visible()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
