"""Boards, periods, and what the page says when there is nothing to show."""

import re
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

import leaderboard
from tests.server.page.browsing import CROWD, FIVE, describe, expect, names, sign_in, visit
from tests.server.running import Board, environment, serve
from tests.support.servers import require

DENY_STORAGE = """for (const area of ["localStorage", "sessionStorage"]) {
    Object.defineProperty(window, area, { get() { throw new DOMException("", "SecurityError"); } });
}"""


@pytest.mark.slow
def test_the_url_names_the_board_and_a_player_is_followed_across_boards(page, tmp_path):
    with serve(tmp_path) as server:
        Board(server, "main", FIVE)
        page.goto(server.link)
        names(page).nth(1).click()
        expect(page).to_have_url(server.page_url("?board=main&player=bo"))
        Board(server, "earlier", {"bo": 1})
        page.reload()
        expect(page.locator("#found")).to_have_text("bo is ranked 2 of 5.")
        page.get_by_role("link", name="earlier").click()
        expect(page.locator("#found")).to_have_text("bo is ranked 1 of 1.")


@pytest.mark.slow
def test_boards_that_do_not_fit_as_tabs_are_listed_whole_and_filtered(page, tmp_path):
    with serve(tmp_path) as server:
        for n in range(1, 9):
            describe(
                Board(server, f"b{n}", {f"p{n}": 1}), title=f"Spring Cup 2026 – Heat {min(n, 7)}"
            )
        page.goto(server.link)
        page.get_by_role("button", name="Boards (8)").click()
        expect(page.get_by_role("link")).to_have_count(8)
        page.keyboard.type("heat 7")
        twins = [f"Spring Cup 2026 – Heat 7 ({name})" for name in ("b7", "b8")]
        expect(page.get_by_role("link")).to_have_text(twins)
        page.keyboard.press("Enter")
        expect(names(page)).to_have_text(["p7"])
        expect(page.get_by_role("dialog")).to_have_count(0)


def choose_among_more(page, picker, words):
    page.locator(picker).select_option(label="More…")
    expect(page.locator("#chooser-note")).to_contain_text("more. Type to find them.")
    page.keyboard.type(words)
    page.keyboard.press("Enter")


@pytest.mark.slow
def test_every_segment_period_cohort_and_board_can_be_reached(page, tmp_path):
    keys, first_day = [f"p{n}" for n in range(1200)], datetime(2020, 1, 1, tzinfo=UTC)
    with leaderboard.connect(tmp_path / "scores.db") as store:
        clans = store.board("clans", segments=("clan", "country"))
        days = store.periodic("days", cycle="daily")
        league = store.league("league", cycle="yearly", tiers=("wood", "iron"), size=1)
        for n, key in enumerate(keys):
            clans.submit(key, n, segments={"clan": f"c{n:04}", "country": "us" if n else "tr"})
            days.submit(key, n, at=first_day + timedelta(days=n))
            league.submit(key, n)
            store.board(f"more{n:04}").submit(key, n)
    with serve(tmp_path, store="scores.db") as server:
        page.goto(server.page_url("?board=clans"))
        page.get_by_label("Segment").select_option("country:tr")
        expect(names(page)).to_have_text(["p0"])
        choose_among_more(page, "#segment", "c1199")
        expect(names(page)).to_have_text(["p1199"])
        expect(page.locator("#segment")).to_have_value("clan:c1199")

        page.goto(server.page_url("?board=days"))
        choose_among_more(page, "#period", "Jan 2, 2020")
        expect(names(page)).to_have_text(["p1"])
        expect(page.locator("#status")).to_have_text("Ended")

        page.goto(server.page_url("?board=league"))
        choose_among_more(page, "#cohort", "cohort 1200")
        expect(names(page)).to_have_text(["p1199"])

        page.get_by_role("button", name="Boards (1,000+)").click()
        page.keyboard.type("more1198")
        page.get_by_role("link", name="more1198").click()
        expect(names(page)).to_have_text(["p1198"])


@pytest.mark.slow
def test_periods_have_names_dates_and_true_messages(page, make):
    board = make({"now": 1}, cycle="weekly")
    board.submit("then", 1, at=(datetime.now(UTC) - timedelta(days=7)).isoformat())
    board.submit("old", 1, at="2020-06-03T00:00:00Z")
    page.clock.set_system_time("2001-01-01")  # The viewer's clock must not matter.
    visit(page, board)
    countdown = re.compile(r"ends\sin\s([2-6]\sdays|\d+\s(hour|minute|second))")
    expect(page.locator("#facts")).to_contain_text(countdown)
    labels = [r"^This week, \w+ \d+", r"^Last week, \w+ \d+", r"^Jun 1\s–\s7, 2020$"]
    expect(page.locator("#period option")).to_have_text(list(map(re.compile, labels)))
    page.get_by_label("Period").select_option(index=1)
    expect(names(page)).to_have_text(["then"])
    expect(page.locator("#facts")).to_contain_text("Last week")
    visit(page, board, "&period=2099-W01", "Upcoming")
    expect(page.locator("#empty")).to_have_text("This has not started yet.")
    visit(page, board, "&period=2021-W01", "Ended")
    expect(page.locator("#empty")).to_have_text("It ended with no scores.")


@pytest.mark.slow
def test_an_empty_store_gives_commands_that_lead_to_a_first_score(page, tmp_path):
    require("curl", "curl")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    with serve(tmp_path, store=None, token=None) as server:
        page.goto(server.link)
        page.get_by_role("button", name="Copy").click()
        expect(page.locator("#copy")).to_have_text("Copied")
        commands = page.evaluate("navigator.clipboard.readText()")
        direct = environment(None) | {"no_proxy": "*"}
        subprocess.run(["sh", "-ec", commands], cwd=tmp_path, env=direct, check=True, timeout=60)
        expect(names(page)).to_have_text(["ana"])


@pytest.mark.slow
def test_switching_boards_while_offline_says_so_and_recovers(page, tmp_path):
    with serve(tmp_path) as server:
        Board(server, "duel", {"zed": 1})
        visit(page, Board(server, "arena", FIVE))
        page.context.set_offline(True)
        page.get_by_role("link", name="duel").click()
        expect(page.locator("#notice")).to_contain_text("Cannot load duel You are offline.")
        expect(page.locator("#board")).to_be_hidden()
        page.context.set_offline(False)
        expect(names(page)).to_have_text(["zed"])


@pytest.mark.slow
def test_it_works_where_storage_is_denied(page, tmp_path):
    page.add_init_script(DENY_STORAGE)
    with serve(tmp_path) as server:
        visit(page, Board(server, "arena", FIVE))
        page.keyboard.press("t")
        expect(page.locator("html")).to_have_attribute("data-theme", "dark")
        sign_in(page)
        expect(page.get_by_label("Manage ana")).to_be_visible()


@pytest.mark.slow
def test_a_picker_that_is_reached_by_tab_takes_a_shortcuts_letter(page, make):
    board = make(segments=["faction"])
    board.submit("ana", 1, segments={"faction": "elves"})
    visit(page, board)
    expect(page.locator("#segment option")).to_have_count(2)
    page.locator("#rows").focus()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("f")
    expect(page.locator("#segment")).to_have_value("faction:elves")
    assert "stage=" not in page.url


@pytest.mark.slow
def test_the_places_on_show_are_one_line_on_a_phone(page, make):
    page.set_viewport_size({"width": 320, "height": 700})
    visit(page, make(CROWD), "&from=201")
    places = page.locator("#places")
    expect(places).to_have_text("201–210 of 300")
    assert places.evaluate("it => it.clientHeight < 2 * parseFloat(getComputedStyle(it).fontSize)")
