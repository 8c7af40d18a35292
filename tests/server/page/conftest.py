from uuid import uuid4

import pytest

from tests.server.running import serve
from tests.support.servers import require


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = require("chromium", "chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A page that must throw nothing, break no policy, and ask nothing of other hosts."""
    faults = []
    with browser.new_context(locale="en-US") as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        yield page
    assert faults == []


@pytest.fixture(scope="module", params=["file", "redis"])
def server(request, tmp_path_factory):
    store, options = "scores.db", ()
    if request.param == "redis":
        store = request.getfixturevalue("redis_server").url
        options = ("--workers", 2, "--prefix", f"{uuid4().hex}:")
    with serve(tmp_path_factory.mktemp("served"), *options, store=store) as server:
        yield server
        assert server.errors() == ""
