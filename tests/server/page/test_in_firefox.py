"""The main flow and the big screen, in a second browser engine."""

import time

import pytest

from tests.server.page.browsing import (
    BROKEN_NUMBERS,
    CROWD,
    FIVE,
    LONG_TITLE,
    ROWS_OUT_OF_SIGHT,
    SETTLE,
    describe,
)
from tests.server.page.firefox import DOWN, ENTER, started_firefox

pytestmark = pytest.mark.slow

NAMES = "#standings .name"


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with started_firefox(tmp_path_factory.mktemp("firefox")) as browser:
        yield browser


@pytest.fixture
def server(page_on_file):
    return page_on_file


def test_a_board_is_watched_and_a_player_is_found_and_followed(firefox, server, make):
    board = make(FIVE)
    firefox.open(server.page_url(f"?board={board.name}"))
    firefox.expect(NAMES, list(FIVE))
    firefox.type(f"/di{ENTER}")
    firefox.expect("#found", ["di is ranked 4 of 5."])
    board.submit("di", 1234.5)
    firefox.expect(NAMES, ["di", "ana", "bo", "cy", "ed"])
    firefox.expect("#standings tr[aria-current] .points", ["1,234.5"])
    firefox.focus(NAMES)
    firefox.type(DOWN + ENTER)
    firefox.expect("#found", ["ana is ranked 2 of 5."])
    firefox.expect("#reading", ["500 to under 1,000: 1 player"])
    firefox.focus("#rows")
    firefox.type(DOWN + "t")
    firefox.expect("#rows :checked", ["20 rows"])
    assert firefox.evaluate("() => document.documentElement.dataset.theme") == "dark"


def test_every_big_screen_row_lies_within_the_window(firefox, server, make):
    board = make(CROWD, closes=time.time() + 3600)
    describe(board, title=LONG_TITLE)
    for rows in (10, 20, 50, 100):
        firefox.open(server.page_url(f"?board={board.name}&stage=1&rows={rows}"))
        firefox.expect(NAMES, list(CROWD)[:rows])
        for width, height in [(1920, 1080), (800, 600)]:
            firefox.resize(width, height)
            firefox.evaluate(SETTLE)
            assert firefox.evaluate(ROWS_OUT_OF_SIGHT) == []
            assert firefox.evaluate(BROKEN_NUMBERS) == []
