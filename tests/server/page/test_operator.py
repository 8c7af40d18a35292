"""An operator's tools."""

import pytest

from leaderboard.server import player_token
from tests.server.page.browsing import (
    FIVE,
    call,
    cells,
    describe,
    expect,
    names,
    press,
    sign_in,
    visit,
)
from tests.server.running import SECRET, TOKEN, Board, ok, serve


def test_a_submit_is_voided_and_restored(page, make):
    board = make(FIVE, history=3600)
    board.submit("ed", 9000, token="<b>m81</b>")
    visit(page, board)
    sign_in(page)
    press(page, "Manage ed")
    expect(page.locator("#history b")).to_have_text(["9,000", "100"])
    expect(page.locator("#history li").first).to_contain_text("<b>m81</b>")
    press(page, "Void")
    expect(page.locator("#player-entry")).to_have_text("Key ed · Rank 5 · 100")
    expect(names(page)).to_have_text(list(FIVE))
    expect(page.get_by_role("button", name="Restore")).to_be_enabled()
    page.keyboard.press("Tab")  # The focus is on the submit.
    page.keyboard.press("Enter")
    expect(names(page).first).to_have_text("ed")
    assert ok(board.get("/entries/ed"))["score"] == 9000


@pytest.mark.slow
def test_setting_a_score_asks_first(page, make):
    board = make({"ana": [61.5, 2]}, order=["low", "high"])
    describe(board, columns=[{"name": "Lap", "format": "time"}, {"name": "Stars"}])
    visit(page, board)
    sign_in(page)
    press(page, "Manage ana")
    expect(page.get_by_text("This board keeps no history.")).to_be_visible()
    page.get_by_label("Stars").fill("3")
    page.get_by_label("Lap").fill("soon")
    press(page, "Set score")
    expect(page.locator("#player-error")).to_contain_text("Write a number")
    page.get_by_label("Lap").fill("1:32.09")
    asked = []
    page.once("dialog", lambda question: (asked.append(question.message), question.dismiss()))
    press(page, "Set score")
    assert asked == [f"Set the score of ana on {board.name} to 1:32.09 · 3? This cannot be undone."]
    assert ok(board.get("/entries/ana"))["score"] == [61.5, 2]
    page.once("dialog", lambda question: question.accept())
    press(page, "Set score")
    expect(cells(page, "score")).to_have_text(["1:32.09", "3"])
    assert ok(board.get("/entries/ana"))["score"] == [92.09, 3]


@pytest.mark.slow
def test_a_player_is_hidden_listed_and_unhidden(page, make):
    key = 2**63 - 2  # Its profile stays on the shared server, so no other test may use it.
    board = make({key: 2, 7: 1}, keys="int")
    call(board, key, "Mallory")
    visit(page, board)
    sign_in(page)
    press(page, "Manage Mallory")
    press(page, "Hide")
    expect(names(page)).to_have_text(["7"])
    page.reload()
    press(page, f"Mallory ({key})")
    expect(page.locator("#player-entry")).to_have_text(f"Key {key} · Hidden · 2")
    press(page, "Unhide")
    expect(names(page)).to_have_text(["Mallory", "7"])
    expect(page.locator("#hidden-count")).to_have_text("Nobody.")


@pytest.mark.slow
def test_visitors_see_no_tools_and_signing_out_forgets_the_token(page, make):
    board = make(FIVE | {"cheater": 1})
    ok(board.send("PUT", "/hidden/cheater"), 204)
    tools = page.locator(".manage:visible, #hidden-players:visible")
    visit(page, board)
    expect(tools).to_have_count(0)
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("That token is wrong.")
    press(page, "Cancel")
    sign_in(page)
    expect(tools).to_have_count(6)
    press(page, "cheater")
    expect(page.locator("#player-entry")).to_contain_text("Hidden")
    press(page, "Close")
    press(page, "Sign out")
    expect(tools).to_have_count(0)
    assert "cheater" not in page.content()
    assert TOKEN not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    with page.expect_request("**/histogram?*") as asked:
        expect(names(page)).to_have_text(list(FIVE))
    assert TOKEN not in asked.value.headers["authorization"]


@pytest.mark.slow
def test_a_players_token_does_not_sign_in(page, tmp_path):
    with serve(tmp_path, token=SECRET) as server:
        visit(page, Board(server, "arena", FIVE))
        sign_in(page, player_token(SECRET, "ana", read=["*"]))
        expect(page.get_by_role("alert")).to_have_text("That token is wrong.")
        press(page, "Cancel")
        expect(names(page)).to_have_text(list(FIVE))


@pytest.mark.slow
def test_the_dialog_leads_to_the_players_other_boards(page, make, server, name):
    key = f"p{name[:8]}"
    board, laps = make(FIVE | {key: 250}), Board(server, f"{name}:laps", {key: 61.5}, order="low")
    describe(laps, title=f"<i>Laps {key}</i>", columns=[{"name": "Lap", "format": "time"}])
    ok(Board(server, f"{name}:cup", {key: 7}).send("PUT", f"/hidden/{key}"), 204)
    visit(page, board)
    sign_in(page)
    press(page, f"Manage {key}")
    rows = page.locator("#other-boards li")
    expect(rows).to_have_text([f"{name}:cupHidden7", f"<i>Laps {key}</i>Rank 11:01.5"])
    rows.last.get_by_role("link").click()
    expect(page.locator("#player-dialog")).to_be_hidden()
    expect(names(page)).to_have_text([key])


@pytest.mark.slow
def test_many_other_boards_come_a_part_at_a_time(page, tmp_path):
    with serve(tmp_path) as server:
        boards = [Board(server, f"level:{number:02}", {"ana": number}) for number in range(12)]
        visit(page, boards[0])
        sign_in(page)
        press(page, "Manage ana")
        expect(page.locator("#other-boards li")).to_have_count(7)
        press(page, "More boards")
        expect(page.locator("#other-boards a")).to_have_text([each.name for each in boards[1:]])
        expect(page.locator("#more-boards")).to_be_hidden()
