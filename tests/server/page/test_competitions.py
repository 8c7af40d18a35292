"""Leagues, teams and tournaments."""

import re
import time

import pytest

import leaderboard
from tests.server.page.browsing import FIVE, cells, expect, names, search, visit
from tests.server.running import Board, ok, problem, serve

LEAGUE = {"cycle": "yearly", "tiers": ["bronze", "silver", "gold"], "promote": 3, "demote": 3}
ZONES = "rows => rows.map((row) => row.dataset.zone)"


@pytest.mark.slow
def test_a_league_shows_a_players_cohort_with_the_zones_that_the_server_applies(page, make):
    board = make(**LEAGUE, size=[9, 8, 7])
    for key in FIVE:
        ok(board.send("PUT", f"/entries/{key}/tier", {"tier": "silver"}), 204)
    for key, score in (FIVE | {"new": 900, "newer": 1}).items():
        board.submit(key, score)
    visit(page, board)
    expect(names(page)).to_have_count(7)
    names(page).get_by_text("ed", exact=True).click()
    expect(names(page)).to_have_text(list(FIVE))
    expect(page.locator("#found")).to_contain_text("Goes down to bronze")
    expect(page.locator("#zones span")).to_have_text(
        ["Top 2: up to gold", "Bottom 1: down to bronze"]
    )
    moves = [ok(board.get(f"/entries/{key}/seat"))["move"] for key in FIVE]
    zones = page.locator("#standings tbody tr").evaluate_all(ZONES)
    assert zones == [["", "up", "down"][move] for move in moves] == ["up", "up", "", "", "down"]
    board.submit("ed", 1000)
    expect(page.locator("#found")).to_contain_text("Goes up to gold")

    search(page, "newer")
    expect(names(page)).to_have_text(["new", "newer"])
    expect(page.locator("#zones span")).to_have_text(["Top 1: up to silver"])
    page.get_by_label("Cohort").select_option(label="Whole league")
    expect(names(page)).to_have_count(7)
    expect(page.locator("#zones")).to_be_hidden()


@pytest.mark.slow
def test_teams_are_ranked_live_and_can_be_followed(page, make):
    board = make(update="add", segments=["clan"], teams="clan")
    for (key, score), clan in zip(FIVE.items(), ["owls", *["foxes"] * 4], strict=True):
        board.submit(key, score, segments={"clan": clan})
    visit(page, board, "&player=bo")
    page.get_by_label("Ranking").select_option(label="Teams")
    expect(names(page)).to_have_text(["foxes", "owls"])
    expect(page.locator("#facts")).to_have_text("2 teams")
    search(page, "owls")
    board.submit("ana", 600)
    expect(cells(page, "points")).to_have_text(["1,100", "1,000"])
    expect(page.locator("#found")).to_have_text("owls is ranked 1 of 2.")
    page.get_by_label("Segment").select_option("clan:foxes")
    expect(page.locator("#found")).to_have_text("bo is ranked 1 of 4.")


@pytest.mark.slow
def test_a_tournament_opens_counts_down_and_ends_by_the_servers_clock(page, make):
    page.clock.set_system_time("2001-01-01")
    board = make(opens=time.time() + 7200, closes=time.time() + 10_800, attempts=3)
    visit(page, board, status="Upcoming")
    banner = page.locator("#tournament")
    expect(banner).to_contain_text(re.compile(r"Opens in 1:5\d:\d\d"))
    ok(board.send("PATCH", body={"opens": time.time() + 2}))
    expect(banner).to_contain_text(re.compile(r"Closes in 2:5\d:\d\d"))
    board.submit("ana", 1200)
    board.submit("bo", 900)
    ok(board.send("PATCH", body={"closes": time.time() + 2}))
    expect(banner).to_have_text("Final result \u2068ana\u2069 wins with 1,200")
    expect(page.locator("#status")).to_have_text("Final")


@pytest.mark.slow
def test_a_tournament_that_settles_is_final_only_then(page, tmp_path):
    with serve(tmp_path, store="scores.db") as server:
        rules = {"closes": time.time() + 3600, "settles": True, "ranks": "dense"}
        board = Board(server, "cup", {"ana": 5, "bo": 5, "cy": 1}, **rules)
        ok(board.send("PATCH", body={"closes": time.time()}))
        visit(page, board, status="Closed")
        expect(page.locator("#tournament")).to_contain_text("not final yet")
        with leaderboard.connect(tmp_path / "scores.db") as store:
            store["cup"].settle(lambda *_: None)
        expect(page.locator("#tournament")).to_contain_text(re.compile("ana. and .bo. win with 5"))


@pytest.mark.slow
def test_a_frozen_cup_is_paused_and_has_no_winner(page, make):
    board = make(FIVE, closes=time.time() + 3600)
    ok(board.send("PUT", "/frozen"), 204)
    visit(page, board, status="Paused")
    expect(page.locator("#tournament")).to_contain_text("Paused No scores are taken for now Closes")
    ok(board.send("DELETE", "/frozen"), 204)
    expect(page.locator("#tournament")).to_contain_text("Closes in")
    ok(board.send("POST", "/clone", {"new_name": f"{board.name}-copy"}), 201)
    page.goto(board.server.page_url(f"?board={board.name}-copy"))
    expect(page.locator("#status")).to_have_text("Frozen")


@pytest.mark.slow
def test_a_cup_with_a_cycle_shows_its_last_result_once_it_has_closed(page, make):
    board = make(cycle="daily")
    board.submit("ana", 9, at="2020-06-02T12:00:00Z")
    board.submit("bo", 7, at="2020-06-03T12:00:00Z")
    visit(page, board)
    ok(board.send("PATCH", body={"closes": "2020-06-04T00:00:00Z"}))
    expect(page.locator("#tournament")).to_have_text("Final result \u2068bo\u2069 wins with 7")
    expect(page.locator("#facts")).to_have_text("1 player · Jun 3, 2020")
    expect(page.locator("#period option")).to_have_text(["Jun 3, 2020", "Jun 2, 2020"])
    page.get_by_label("Period").select_option(index=1)
    expect(names(page)).to_have_text(["ana"])
    page.get_by_label("Period").select_option(index=0)
    expect(names(page)).to_have_text(["bo"])
    ok(board.send("PATCH", body={"closes": time.time() + 3600}))
    expect(page.locator("#facts")).to_contain_text("Today")


@pytest.mark.slow
def test_seasons_are_awaited_played_and_end_on_their_last_result(page, tmp_path):
    now, hour = time.time(), 3600
    with leaderboard.connect(tmp_path / "scores.db") as store:
        store.periodic("ahead", cycle=[now + hour, now + 2 * hour])
        store.periodic("running", cycle=[now - hour, now + hour])
        store.periodic("over", cycle=[now - 3 * hour, now - hour]).submit(
            "ana", 7, at=now - 2 * hour
        )
    facts, banner = page.locator("#facts"), page.locator("#tournament")
    with serve(tmp_path, store="scores.db") as server:
        page.goto(server.page_url("?board=ahead"))
        expect(facts).to_have_text("0 players · Before the first season")
        expect(banner).to_contain_text("Opens in")
        expect(page.locator("#period option")).to_have_text(["Before the first season"])
        page.get_by_role("link", name="running").click()
        expect(facts).to_contain_text(re.compile(r"This\sseason.*ends\sin"))
        expect(banner).to_be_hidden()
        page.get_by_role("link", name="over").click()
        expect(facts).to_contain_text("Last season")
        expect(banner).to_contain_text(re.compile("Final result .ana. wins with 7"))
        page.goto(server.page_url("?board=running&period=pre-season"))
        expect(page.locator("#status")).to_have_text("Ended")
        page.goto(server.page_url("?board=running&period=post-season"))
        expect(page.locator("#status")).to_have_text("Upcoming")
        expect(facts).to_have_text("0 players · After the last season")


@pytest.mark.slow
def test_a_result_is_not_final_while_late_ones_still_count(page, make):
    board = make(FIVE, closes=time.time() + 3600, late=3600)
    ok(board.send("PATCH", body={"closes": time.time() - 60}))
    visit(page, board, status="Closed")
    ok(board.send("PATCH", body={"late": 30}))
    expect(page.locator("#status")).to_have_text("Final")


@pytest.mark.slow
def test_a_promoted_player_is_followed_into_the_new_period(page, tmp_path):
    last_year = time.time() - 366 * 86_400
    with leaderboard.connect(tmp_path / "scores.db", clock=lambda: last_year) as store:
        store.league("xp", **LEAGUE, size=9).submit_many(FIVE)
    with serve(tmp_path, store="scores.db") as server:
        page.goto(server.page_url("?board=xp&player=ana"))
        found = page.locator("#found")
        expect(found).to_have_text("ana is in silver, with no score in this period yet.")
        ok(server.admin.post("/v1/boards/xp/scores", json={"key": "ana", "score": 1}))
        expect(page.locator("#facts")).to_contain_text("silver, cohort 1")
        expect(found).to_contain_text("ana is ranked 1 of 1.")
        page.goto(server.page_url("?board=xp&player=ana&period=2001"))
        expect(found).to_have_text("ana is not ranked here.")


@pytest.mark.slow
def test_the_keyboard_goes_on_in_the_cohort_that_a_row_opens(page, make):
    visit(page, make(FIVE, **LEAGUE | {"promote": 1, "demote": 1}, size=3))
    names(page).nth(3).focus()
    page.keyboard.press("Enter")
    expect(names(page)).to_have_text(["di", "ed"])
    expect(page.locator("#standings :focus")).to_have_text("di")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#found")).to_contain_text("ed is ranked 2 of 2.")


@pytest.mark.slow
def test_a_cohort_that_is_no_id_falls_back_to_the_whole_league(page, make):
    board = make(FIVE, **LEAGUE, size=9)
    assert "'bronze-1'" in problem(board.get("/top", cohort="bronze"), 400, "invalid_input")
    visit(page, board, "&cohort=bronze")
    expect(names(page)).to_have_text(list(FIVE))
