import shutil

import pytest

from tests.service.toy import write_arpa

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def toy_arpa(tmp_path_factory):
    return write_arpa(tmp_path_factory.mktemp("toy") / "toy.arpa")


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=_QUIET)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A tab that lists its requests in `requested`, and fails on script or policy errors."""
    page, problems = browser.new_page(), []
    page.requested = []
    page.on("request", lambda request: page.requested.append(request.url))
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on("console", lambda line: "Security Policy" in line.text and problems.append(line.text))
    yield page
    page.close()
    assert problems == []
