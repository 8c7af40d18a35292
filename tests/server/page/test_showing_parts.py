"""A player's parts, for a visitor and for an operator."""

import pytest

from tests.server.page.browsing import cells, describe, expect, names, press, search, sign_in, visit
from tests.server.running import ok

MARKUP = "<img src=x> 1/2"


def play(board, key, scores, **options):
    for part, score in scores.items():
        board.submit(key, score, part=part, **options)


def lines(page, where="#parts-list"):
    return page.locator(f"{where} li")


@pytest.mark.slow
def test_a_followed_player_has_their_parts_live(page, make):
    board = make(parts=2, order="low")
    describe(board, columns=[{"name": "Time", "format": "time", "decimals": 1}])
    play(board, "ana", {"spa": 61.5, MARKUP: 70, "imola": 90})
    visit(page, board)
    expect(page.locator("#parts")).to_be_hidden()
    names(page).click()
    expect(lines(page)).to_have_text(["spa1:01.5", f"{MARKUP}1:10.0", "imola does not count1:30.0"])
    expect(page.locator("#parts-summary")).to_have_text("The best 2 of 3 count.")
    expect(page.locator("#manage-followed")).to_be_hidden()
    play(board, "ana", {"imola": 5})
    expect(page.locator(".uncounted bdi")).to_have_text(MARKUP)
    ok(board.send("PUT", "/hidden/ana"), 204)
    expect(lines(page)).to_have_count(0)


@pytest.mark.slow
def test_a_player_with_too_few_parts_is_found_followed_and_corrected(page, make):
    board = make(parts=2, order="low", keys="int")
    play(board, 7, {"spa": 61})
    visit(page, board)
    search(page, "nobody")
    expect(page.locator("#matched")).to_have_text("nobody was not found.")
    search(page, "7")
    expect(page.locator("#unranked .hint")).to_have_text("Not ranked yet")
    press(page, "7")
    expect(page.locator("#parts-summary")).to_have_text("Needs 1 more part to be ranked.")
    sign_in(page)
    press(page, "Correct")
    page.on("dialog", lambda question: question.accept())
    page.get_by_label("Part", exact=True).fill("monza")
    page.get_by_label("Score", exact=True).fill("9")
    press(page, "Set score")
    expect(cells(page, "points")).to_have_text(["70"])
    expect(page.locator("#player-parts-summary")).to_have_text("All 2 count.")


@pytest.mark.slow
def test_the_parts_are_those_of_the_period_and_a_team_has_none(page, make):
    board = make(parts="all", cycle="yearly", segments=["clan"], teams="clan")
    play(board, "ana", {"old": 1}, at="2020-06-01T00:00:00Z")
    play(board, "ana", {"new": 2}, segments={"clan": "ana"})
    visit(page, board, "&player=ana&period=2020", status="Ended")
    expect(lines(page)).to_have_text(["old1"])
    visit(page, board, "&player=ana&segment=clan:ana")
    expect(lines(page)).to_have_text(["new2"])
    press(page, "Stop following")
    expect(page.locator("#parts")).to_be_hidden()
    visit(page, board, "&team=ana&teams=1")
    expect(page.locator("#found")).to_have_text("ana is ranked 1 of 1.")
    expect(page.locator("#parts")).to_be_hidden()


@pytest.mark.slow
def test_an_operator_removes_a_part_from_one_player_and_then_from_all(page, make):
    board = make(parts="all", history=3600)
    play(board, "ana", {"spa": 1, MARKUP: 20})
    play(board, "bo", {"spa": 2, MARKUP: 10})
    visit(page, board)
    sign_in(page)
    press(page, "Manage ana")
    expect(lines(page, "#history").first).to_contain_text(MARKUP)
    page.once("dialog", lambda question: question.dismiss())
    press(page, "Remove spa")
    page.on("dialog", lambda question: question.accept())
    press(page, f"Remove {MARKUP}")
    expect(page.locator("#player-parts-list bdi")).to_have_text(["spa"])
    expect(cells(page, "points")).to_have_text(["12", "1"])
    press(page, "Remove from all players")
    expect(cells(page, "points")).to_have_text(["2", "1"])


@pytest.mark.slow
def test_many_long_parts_fit_a_phone(page, make):
    board = make(parts=20, order=["high", "low"])
    scores = [{"key": "ana", "score": [10**9 + n, n], "part": f"{n:w>256}"} for n in range(200)]
    ok(board.send("POST", "/batch", {"scores": scores}))
    page.set_viewport_size({"width": 320, "height": 640})
    visit(page, board)
    names(page).click()
    expect(lines(page)).to_have_count(200)
    expect(page.locator("#parts-list")).to_be_in_viewport(ratio=0.9)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.locator("#parts-list").evaluate("list => list.scrollWidth === list.clientWidth")
    assert page.locator("#parts").bounding_box()["height"] < 320
