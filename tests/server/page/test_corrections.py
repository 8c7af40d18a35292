"""A correction happens once, where it was meant to, and says how it went."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.server.page.browsing import FIVE, expect, names, press, sign_in, visit
from tests.server.running import Board, ok

pytestmark = pytest.mark.slow


def manage(page, board, key):
    visit(page, board)
    sign_in(page)
    press(page, f"Manage {key}")
    expect(page.locator("#hide")).to_be_enabled()
    expect(page.locator("#hide")).to_be_visible()


def says(page, text):
    expect(page.locator("#player-outcome")).to_have_text(text)
    expect(page.locator("#hide")).to_be_enabled()


def voided(board, key):
    submits = ok(board.send("GET", f"/entries/{key}/history"))["submits"]
    return [submit["score"] for submit in submits if submit["voided"]]


def set_score(page, text):
    page.get_by_label("Score", exact=True).fill(text)
    press(page, "Set score")


def test_a_void_offers_the_other_boards_of_its_match(page, make, server, name):
    key, board = f"p{name}", make(history=3600)
    week, other = (Board(server, each, history=3600) for each in (f"w{name}", f"{name}:other"))
    for each, token in [(board, "m1"), (week, "m1"), (other, "m2")]:
        each.submit(key, 9000, token=token)
    manage(page, board, key)
    for label, done, left in [("Void", "Voided", [9000]), ("Restore", "Restored", [])]:
        press(page, label)
        says(page, f"{done} on {name}.")
        expect(page.locator("#offer span")).to_contain_text(f"on {week.name}.")
        press(page, f"{label} on all boards")
        says(page, f"{done} on {name} and {week.name}.")
        assert [voided(each, key) for each in (board, week, other)] == [left, left, []]


def test_hiding_offers_all_boards(page, make, server, name):
    key = f"p{name}"
    board, week = make({key: 1}), Board(server, f"w{name}", {key: 1})
    manage(page, board, key)
    for label, done, left in [("Hide", "Hidden", []), ("Unhide", "Shown", [key])]:
        press(page, label)
        says(page, f"{done} on {name}.")
        assert week.keys() != left
        press(page, f"{label} on all boards")
        says(page, f"{done} on all boards: {name} and {week.name}. This also holds for new ones.")
        assert board.keys() == week.keys() == left
        expect(page.locator("#other-boards .hint")).to_have_text("Rank 1" if left else "Hidden")


@pytest.mark.parametrize("label", ["Hide", "Void"])
def test_the_second_click_of_a_double_click_does_nothing(page, make, label):
    manage(page, make(FIVE, history=3600), "ed")
    writes = []
    page.on("request", lambda sent: sent.method == "GET" or writes.append(sent.method))
    press(page, label)
    undo = page.get_by_role("button", name={"Hide": "Unhide", "Void": "Restore"}[label], exact=True)
    expect(undo).to_be_enabled()
    undo.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(names(page)).to_have_count(4)
    expect(undo).to_be_enabled()
    assert writes == ["PUT"]


def test_a_second_enter_voids_no_other_match(page, make, name):
    board = make(FIVE, history=3600)
    board.submit("ed", 9000, token="m1")
    manage(page, board, "ed")
    board.submit("ed", 150)
    page.get_by_role("button", name="Void").first.press("Enter")
    says(page, f"Voided on {name}.")
    page.keyboard.press("Enter")
    says(page, f"Voided on {name}.")
    assert voided(board, "ed") == [9000]
    expect(page.locator("#history .voided")).to_be_focused()


def test_a_score_is_set_in_the_period_that_was_shown(page, make):
    board = make(FIVE, cycle="yearly")
    year = datetime.now(UTC).year
    board.submit("ed", 1, at=(datetime(year, 1, 1, tzinfo=UTC) - timedelta(days=9)).isoformat())

    def as_last_year(route):
        summary = route.fetch().json()
        start, end = (f"{each}-01-01T00:00:00Z" for each in (year - 1, year))
        period = {"key": str(year - 1), "start": start, "end": end}
        route.fulfill(json=summary | {"current_period": period})

    page.route(lambda url: url.partition("?")[0].endswith(board.path), as_last_year)
    manage(page, board, "ed")
    page.unroute_all(behavior="wait")  # The year turns.
    with page.expect_response(lambda got: got.url.partition("?")[0].endswith(board.path)):
        page.once("dialog", lambda question: question.accept())
    set_score(page, "7")
    expect(page.locator("#player-outcome")).to_contain_text(f"({year - 1})")
    scores = [
        ok(board.get("/entries/ed", period=each))["score"] for each in ("previous", "current")
    ]
    assert scores == [7, 100]


@pytest.mark.parametrize(
    ("locale", "read", "refused"),
    [
        ("en-US", {"1,234": 1234, "8.500": 8.5, "−1,234,567.25": -1234567.25}, ["1,23", "1.2.3"]),
        ("de-DE", {"8.500": 8500, "8,5": 8.5, "1:02,5": 62.5}, ["8.5", "1,234.5", "0.500"]),
        ("fr-FR", {"1 234,5": 1234.5, "1\u202f234": 1234, "8.5": 8.5}, ["12 34"]),
        ("de-CH", {"1'234.5": 1234.5, "1’234": 1234}, ["1,5"]),
        ("en-IN", {"12,34,567": 1234567}, ["-"]),
        ("ar-EG", {"١٬٢٣٤٫٥": 1234.5, "12.5": 12.5}, ["x"]),
    ],
)
def test_a_score_is_read_as_the_page_writes_numbers(browser, make, locale, read, refused):
    board = make(FIVE)
    with browser.new_context(locale=locale) as context:
        page = context.new_page()
        page.on("dialog", lambda question: question.accept())
        manage(page, board, "ed")
        for text, score in read.items():
            with page.expect_response("**/score?*"):
                set_score(page, text)
            expect(page.get_by_label("Score", exact=True)).to_have_value("")
            assert ok(board.get("/entries/ed"))["score"] == score
        for text in refused:
            page.locator("#player-error").evaluate("line => line.replaceChildren()")
            set_score(page, text)
            expect(page.locator("#player-error")).to_contain_text("Write a number such as")


def test_work_and_its_failure_are_in_view_far_down_a_history(page, make, name):
    board = make(history=3600)
    ok(board.send("POST", "/batch", {"scores": [{"key": "ed", "score": n} for n in range(60)]}))
    manage(page, board, "ed")
    held = []
    page.route("**/voided?*", lambda route: held.append(route), times=1)
    last = page.locator("#history button").last
    last.click()
    expect(page.get_by_text("Voiding…")).to_be_in_viewport()
    expect(last).to_be_disabled()
    while not held:
        page.wait_for_timeout(10)
    held[0].abort()
    expect(page.get_by_text("The server did not answer")).to_be_in_viewport()
    expect(last).to_be_in_viewport()
    last.click()
    says(page, f"Voided on {name} only, as the submit has no token.")
    assert voided(board, "ed") == [0]


def test_the_keyboard_works_after_the_dialog_of_a_player_who_has_left(page, make):
    manage(page, make(FIVE), "cy")
    press(page, "Hide")
    expect(names(page)).to_have_count(4)
    page.keyboard.press("Escape")
    expect(names(page).first).to_be_focused()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#found")).to_have_text("bo is ranked 2 of 4.")
    page.locator("#hidden-list button").press("Enter")
    press(page, "Unhide")
    expect(page.locator("#hidden-count")).to_have_text("Nobody.")
    expect(names(page)).to_have_count(5)
    press(page, "Close")
    expect(names(page).nth(2)).to_be_focused()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_the_dialog_stays_while_the_page_moves_to_another_cohort(page, make, name):
    board = make(FIVE, cycle="yearly", tiers=["wood", "iron"], size=9, history=3600)
    visit(page, board, "&player=late")
    sign_in(page)
    press(page, "Manage ed")
    expect(page.locator("#hide")).to_be_visible()
    board.submit("late", 1)
    expect(page.locator("#facts")).to_contain_text("wood, cohort 1")
    press(page, "Hide")
    says(page, f"Hidden on {name}.")
