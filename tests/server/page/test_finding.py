"""Searching, and following the player who was found."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.server.page.browsing import FIVE, call, expect, names, press, search, sign_in, visit
from tests.server.running import ok


@pytest.mark.slow
def test_only_a_whole_name_is_followed_and_namesakes_are_a_choice(page, make):
    people = [*(f"Alice {n}" for n in range(5)), "Ali", "Sam Carter", "Sam Carter", "Bobby"]
    board = make(segments=["club"])
    for n, person in enumerate(people):
        board.submit(f"k{n}", 100 - n, data={"name": person}, segments={"club": f"club{n}"})
    visit(page, board)
    search(page, "ali")
    expect(page.locator("#found")).to_have_text("Ali is ranked 6 of 9.")
    press(page, "Other matches")
    expect(names(page, "#matches")).to_have_text(["Ali", *people[:5]])
    search(page, "Bob")
    expect(page.locator("#matched")).to_have_text("Bob has one match.")
    search(page, "Sam Carter")
    tags = page.locator("#matches .tags:visible")
    expect(tags).to_have_text(["k6 · club6", "k7 · club7"])
    ok(board.send("PUT", "/hidden/k6"), 204)
    expect(tags).to_have_text(["k7 · club7"])
    expect(page.locator("#matches .rank")).to_have_text("7")


@pytest.mark.slow
def test_a_search_reaches_every_rank(page, make, name):
    board = make()
    for start in range(0, 52_000, 1000):
        scores = [{"key": f"p{n}", "score": -n} for n in range(start, start + 1000)]
        ok(board.send("POST", "/batch", {"scores": scores}))
    board.submit("José Álvarez", -60_000)
    board.submit(name, -70_000)
    call(board, name, "Çiçek")
    visit(page, board)
    search(page, "Cicek")
    expect(page.locator("#found")).to_have_text("Çiçek is ranked 52,002 of 52,002.")
    search(page, "jose alvarez")
    names(page, "#matches").click()
    expect(page.locator("#found")).to_have_text("José Álvarez is ranked 52,001 of 52,002.")


@pytest.mark.slow
def test_the_server_alone_says_what_is_the_same_name(page, make):
    visit(page, make({"Søren": 3, "Soren": 2, "रामा": 1}))
    for text, matches in [("soren", ["Soren", "Søren"]), ("राम", ["रामा"])]:
        search(page, text)
        expect(names(page, "#matches")).to_have_text(matches)
        assert "player=" not in page.url


@pytest.mark.slow
def test_every_namesake_can_be_reached(page, make):
    board = make()
    scores = [{"key": f"k{n}", "score": -n, "data": {"name": "Sam"}} for n in range(45)]
    ok(board.send("POST", "/batch", {"scores": scores}))
    visit(page, board)
    search(page, "sam")
    tags = page.locator("#matches .tags")
    for label, first in [
        ("More matches", 0),
        ("Back", 20),
        *[("More matches", n) for n in (0, 20)],
    ]:
        expect(tags).to_have_text([f"k{n}" for n in range(first, first + 20)])
        press(page, label)
    expect(tags).to_have_text([f"k{n}" for n in range(40, 45)])
    expect(page.locator("#finder")).to_be_focused()
    names(page, "#matches").last.click()
    expect(page.locator("#found")).to_have_text("Sam is ranked 45 of 45.")


@pytest.mark.slow
def test_the_follow_outlasts_a_search_that_fails_or_finds_nobody(page, make):
    board = make(FIVE)
    visit(page, board, "&player=ed")
    search(page, "nobody")
    expect(page.locator("#matched")).to_have_text("nobody was not found.")
    board.submit("ed", 250)
    expect(page.locator("#found")).to_have_text("ed is ranked 4 of 5.")
    page.get_by_role("searchbox").fill("")
    page.route("**/search?*", lambda route: route.abort())
    search(page, "ana")
    expect(page.locator("#matched")).to_contain_text("could not be looked up")
    board.submit("ed", 900)
    expect(page.locator("#found")).to_have_text("ed is ranked 1 of 5.")
    press(page, "Stop following")
    expect(names(page, "#neighbours")).to_have_count(0)


@pytest.mark.slow
def test_an_operator_finds_the_hidden_and_the_voided_and_a_visitor_does_not(page, make):
    board = make(FIVE | {"Mallory Knox": 1}, history=3600)
    board.submit("k9", 9000, data={"name": "Mallory"}, token="m1")
    ok(board.send("PUT", "/entries/k9/voided", token="m1"))
    ok(board.send("PUT", "/hidden/Mallory Knox"), 204)
    visit(page, board)
    sign_in(page)
    expect(page.locator("#hidden-players")).to_be_visible()
    search(page, "mallory")
    found = page.locator("#unranked li")
    expect(found).to_have_text(["Mallory (k9)No score here", "Mallory KnoxHidden"])
    press(page, "Mallory (k9)")
    press(page, "Restore")
    expect(names(page).first).to_have_text("Mallory")
    press(page, "Close")
    press(page, "Sign out")
    expect(found).to_have_count(0)
    search(page, "knox")
    expect(page.locator("#matched")).to_have_text("knox was not found.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("do", "undo", "label"), [("Hide", "Unhide", "Hidden"), ("Void", "Restore", "No score here")]
)
def test_a_match_changes_lists_with_each_correction(page, make, do, undo, label):
    visit(page, make(FIVE | {"Mallory Knox": 1}, history=3600))
    sign_in(page)
    expect(page.locator("#hidden-players")).to_be_visible()
    search(page, "knox")
    ranked, unranked = names(page, "#matches"), page.locator("#unranked .hint")
    page.locator("#matches .manage").click()
    press(page, do)
    expect(unranked).to_have_text([label])
    expect(ranked).to_have_count(0)
    press(page, "Close")
    search(page, "mallory")
    page.locator("#unranked button").click()
    press(page, undo)
    expect(ranked).to_have_text(["Mallory Knox"])
    expect(unranked).to_have_count(0)


@pytest.mark.slow
def test_a_match_who_lacked_parts_gets_their_rank(page, make):
    board = make(parts=2, order="low")
    board.submit("ana", 70, part="first")
    visit(page, board)
    search(page, "ana")
    expect(page.locator("#unranked .hint")).to_have_text("Not ranked yet")
    board.submit("ana", 71, part="second")
    expect(page.locator("#matches .score")).to_have_text("141")
    expect(page.locator("#unranked li")).to_have_count(0)


@pytest.mark.slow
def test_a_player_without_an_entry_keeps_their_name_unless_hidden(page, make, name):
    key, board = f"p{name}", make(FIVE, cycle="yearly")
    last_year = datetime(datetime.now(UTC).year, 1, 1, tzinfo=UTC) - timedelta(days=9)
    board.submit(key, 1, at=last_year.isoformat())
    call(board, key, "Greta")
    visit(page, board, f"&player={key}")
    found = page.locator("#found")
    expect(found).to_have_text("Greta is not ranked here.")
    ok(board.send("PUT", f"/hidden/{key}"), 204)
    expect(found).to_have_text(f"{key} is not ranked here.")


@pytest.mark.slow
def test_an_operator_sees_the_name_of_a_player_with_no_entry_at_all(page, make, name):
    key, board = f"p{name}", make(FIVE)
    call(board, key, "Greta")
    ok(board.send("PUT", f"/hidden/{key}"), 204)
    visit(page, board, f"&player={key}")
    sign_in(page)
    expect(page.locator("#found")).to_have_text("Greta is not ranked here.")
    press(page, f"Greta ({key})")
    expect(page.locator("#player-name")).to_have_text("Greta")
