"""Real browsers, for the tests of the report."""

import shutil

import pytest

PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
# Playwright's own Firefox is a patched one. This channel drives any, over WebDriver BiDi.
STOCK_FIREFOX = {
    "channel": "moz-firefox",
    # Playwright turns most background requests off. With no proxy or DNS, the rest go nowhere.
    "firefox_user_prefs": {"network.proxy.type": 0, "network.dns.disabled": True},
}


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    """One window of each browser, since Firefox is slow to open another."""
    from playwright.sync_api import sync_playwright

    name = request.param
    path = next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    assert path, f"Install {name.title()}, and put it on PATH."
    options = STOCK_FIREFOX if name == "firefox" else {}
    with sync_playwright() as playwright:
        launched = getattr(playwright, name).launch(executable_path=path, **options)
        yield launched.new_context()
        launched.close()


@pytest.fixture
def visit(browser):
    """Opens a report, which must then log no error and fetch nothing."""
    problems = []
    pages = []

    def open_page(path, width=1200):
        page = browser.new_page()
        pages.append(page)
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on(
            "request", lambda r: r.url.partition("#")[0] != path.as_uri() and problems.append(r.url)
        )
        page.set_default_timeout(10_000)
        page.goto(path.as_uri())
        page.wait_for_selector("#counts tr")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not problems
