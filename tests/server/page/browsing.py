"""What the page's tests share."""

import pytest

from tests.server.running import TOKEN, ok

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

FIVE = {"ana": 500, "bo": 400, "cy": 300, "di": 200, "ed": 100}
CROWD = {f"player{n}": 10_000 - n for n in range(300)}
LONG_TITLE = "The Grand Open Championship of the Northern and Western Regions, " * 3

# The texts of scores that take more than one line, or more than their cell.
BROKEN_NUMBERS = """() => [...document.querySelectorAll("td.score")].filter((cell) => {
    const text = new Range();
    text.selectNodeContents(cell);
    return text.getClientRects().length > 1 || cell.scrollWidth > cell.clientWidth;
}).map((cell) => cell.textContent)"""

# The keys of rows that stick out of the window, or whose cells stick out of them.
ROWS_OUT_OF_SIGHT = """() => [...document.querySelectorAll("#standings tbody tr")].filter((row) => {
    const box = row.getBoundingClientRect();
    const within = (inner, outer) => inner.top >= outer.top - 1 && inner.left >= outer.left - 1
        && inner.bottom <= outer.bottom + 1 && inner.right <= outer.right + 1;
    const cells = [...row.cells].filter((cell) => cell.checkVisibility());
    return !within(box, new DOMRect(0, 0, innerWidth, innerHeight))
        || !cells.every((cell) => within(cell.getBoundingClientRect(), box));
}).map((row) => row.dataset.key)"""

# Waits until the rows are laid out, and ends their slides.
SETTLE = """async () => {
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    document.getAnimations().forEach((slide) => slide.finish());
}"""


def visit(page, board, query="", status="Live"):
    page.goto(board.server.page_url(f"?board={board.name}{query}"))
    expect(page.locator("#status")).to_have_text(status)


def names(page, table="#standings"):
    return page.locator(f"{table} .name")


def cells(page, kind):
    return page.locator(f"#standings td.{kind}")


def press(page, label):
    page.get_by_role("button", name=label, exact=True).first.click()


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")


def describe(board, **display):
    ok(board.send("PUT", "/display", display))


def call(board, key, name):
    ok(board.server.admin.put(f"/v1/players/{key}/profile", json={"name": name}), 204)


def sign_in(page, token=TOKEN):
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
