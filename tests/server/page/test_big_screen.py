"""The big screen: every row within the window, in type as large as fits."""

import time

import pytest

from tests.server.page.browsing import (
    BROKEN_NUMBERS,
    CROWD,
    LONG_TITLE,
    ROWS_OUT_OF_SIGHT,
    SETTLE,
    describe,
    expect,
    names,
    visit,
)

SCREENS = [(1920, 1080), (1280, 720), (1080, 1920), (800, 600)]
LEAGUE = {"cycle": "yearly", "tiers": ["wood", "iron"], "size": 300, "promote": 5}

# How much of a row the type takes up: in height, or in width if that is more.
FILLED = """() => {
    const row = document.querySelector("#standings tbody tr");
    const style = getComputedStyle(row);
    const em = parseFloat(style.fontSize);
    const needed = style.getPropertyValue("--needed");
    return Math.max(1.6 * em / row.offsetHeight, needed * em / row.offsetWidth);
}"""
EACH_NUMBER_OF_ROWS = f"""async () => {{
    const {{ choose }} = await import("./static/choices.js");
    const faults = {{}};
    for (let rows = 1; rows <= 100; rows++) {{
        choose({{ rows }});
        while (standings.tBodies[0].rows.length !== rows) await new Promise(requestAnimationFrame);
        await ({SETTLE})();
        const outside = ({ROWS_OUT_OF_SIGHT})();
        if (outside.length) faults[rows] = outside;
    }}
    return faults;
}}"""


@pytest.fixture
def server(page_on_file):
    """The layout does not depend on the store."""
    return page_on_file


def check_fit(page):
    page.evaluate(SETTLE)
    assert page.evaluate(ROWS_OUT_OF_SIGHT) == []
    assert page.evaluate(BROKEN_NUMBERS) == []
    assert page.evaluate(FILLED) > 0.9


@pytest.mark.parametrize("heading", ["plain", "long title", "countdown", "everything"])
@pytest.mark.slow
def test_every_row_lies_within_the_window(page, make, heading):
    rules = {"closes": time.time() + 3600} if heading in ("countdown", "everything") else {}
    board = make(CROWD, **rules, **(LEAGUE if heading == "everything" else {}))
    describe(board, title=LONG_TITLE if heading in ("long title", "everything") else "Cup")
    for rows in (3, 10, 20, 50, 100):
        visit(page, board, f"&stage=1&rows={rows}&player=player7")
        expect(names(page)).to_have_count(rows)
        expect(page.locator("#found")).to_contain_text("is ranked 8")
        for width, height in SCREENS:
            page.set_viewport_size({"width": width, "height": height})
            check_fit(page)


@pytest.mark.slow
def test_each_number_of_rows_fits(page, make):
    board = make(CROWD, closes=time.time() + 3600)
    describe(board, title=LONG_TITLE)
    page.set_viewport_size({"width": 1920, "height": 1080})
    visit(page, board, "&stage=1")
    assert page.evaluate(EACH_NUMBER_OF_ROWS) == {}


@pytest.mark.slow
def test_the_rows_make_way_for_a_title_that_grows(page, make):
    board = make(CROWD)
    page.set_viewport_size({"width": 1920, "height": 1080})
    visit(page, board, "&stage=1&rows=100")
    describe(board, title=LONG_TITLE)
    expect(page.locator("#title")).to_have_text(LONG_TITLE)
    check_fit(page)
