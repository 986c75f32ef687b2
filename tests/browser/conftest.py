import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.needs import need_program
from tests.services import Visitor, new_user, serving

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PATIENCE_MS = 90_000

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser():
    # The first has no window of its own to draw, which saves a third of the work.
    chromium = need_program(
        "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), gated=True) as server:
        yield server


@pytest.fixture
def new_page(browser, server):
    """Opens signed-out pages. Any console error or request to another site fails the test."""
    contexts, faults = [], []

    def console(message):
        if message.type == "error" and not re.search("status of (40[04]|507)", message.text):
            faults.append(message.text)

    def request(request):
        if not request.url.startswith((server.url, "data:", "blob:", "file:")):
            faults.append(request.url)

    def open_page(**options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1400, "height": 900}} | options)
        )
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", console)
        page.on("request", request)
        page.on("pageerror", faults.append)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="module")
def visitor(server, request):
    """Each module has an administrator of its own, who sees no reports of the others."""
    return Visitor(new_user(server, request.path.stem, is_superuser=True))


@pytest.fixture(scope="module")
def cookies(server, visitor):
    signed_in = visitor.cookies
    return [{"name": name, "value": value, "url": server.url} for name, value in signed_in.items()]


@pytest.fixture
def page(new_page, server, cookies):
    page = new_page()
    page.context.add_cookies(cookies)
    page.goto(server.url)
    return page
