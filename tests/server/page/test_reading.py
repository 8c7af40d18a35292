"""Scores, long boards and the histogram."""

import itertools
import re
import subprocess
import sys

import pytest

from tests.server.page.browsing import (
    BROKEN_NUMBERS,
    CROWD,
    FIVE,
    cells,
    describe,
    expect,
    names,
    visit,
)
from tests.server.running import environment, ok, serve
from tests.support.helpers import shared_file

RIGHT_EDGES = "cells => cells.map((cell) => Math.round(cell.getBoundingClientRect().right))"


@pytest.mark.slow
def test_an_imported_sheet_of_times_is_shown_as_times(page, tmp_path):
    sheet = shared_file("data/sheets/time_trial.tsv")
    options = ["--key", "Player", "--score", "Time:low"]
    command = [sys.executable, "-m", "leaderboard", "import", "laps", sheet, *options]
    subprocess.run(command, cwd=tmp_path, env=environment(), check=True, timeout=60)
    with serve(tmp_path, store=None) as server:
        page.goto(server.link)
        expect(cells(page, "points").last).to_have_text("1:02:03.50")
        expect(cells(page, "gap").last).to_have_text("+1:01:03.60")
        expect(page.locator("#standings th.score")).to_have_text("Time")


@pytest.mark.slow
def test_times_and_the_title_follow_the_display(page, make):
    board = make({"ana": 59.9, "bo": 61, "cy": 119.999, "di": 3723.5}, order="low")
    visit(page, board)
    describe(board, title="Time trial", columns=[{"name": "Lap", "format": "time", "decimals": 2}])
    expect(cells(page, "points")).to_have_text(["0:59.90", "1:01.00", "2:00.00", "1:02:03.50"])
    expect(cells(page, "gap")).to_have_text(["", "+1.10", "+1:00.10", "+1:01:03.60"])
    expect(page.locator("#title")).to_have_text("Time trial")


@pytest.mark.parametrize(("width", "query"), [(360, ""), (1280, ""), (1920, "&stage=1")])
@pytest.mark.slow
def test_named_columns_line_up(page, make, width, query):
    board = make({"ana": [145, 22, 4], "bo": [9, -3, 1040]}, order=["high"] * 3)
    describe(board, columns=[{"name": "Points"}, {"name": "Diff"}, {"name": "Run", "unit": "km"}])
    page.set_viewport_size({"width": width, "height": 900})
    visit(page, board, query)
    headings = page.locator("#standings th.score:visible")
    expect(headings).to_have_text(["Points", "Diff", "Run"])
    expect(cells(page, "score")).to_have_text(["145", "22", "4 km", "9", "−3", "1,040 km"])
    assert cells(page, "score").evaluate_all(RIGHT_EDGES) == headings.evaluate_all(RIGHT_EDGES) * 2


@pytest.mark.parametrize(
    ("scores", "shown", "gap"),
    [
        ([0.91234, 0.91221], ["0.9123", "0.9122"], "−0.0001"),
        ([280 / 3, 90], ["93.33", "90.00"], "−3.33"),
        ([0.1 + 0.2, 0.3], ["0.3", "0.3"], ""),
    ],
)
@pytest.mark.slow
def test_digits_tell_scores_apart_and_no_more(page, make, scores, shown, gap):
    visit(page, make(zip("ab", scores, strict=True)))
    expect(cells(page, "points")).to_have_text(shown)
    expect(cells(page, "gap")).to_have_text(["", gap])


@pytest.mark.slow
def test_any_place_can_be_reached_and_stays_live(page, make):
    board = make(CROWD)
    visit(page, board, "&rows=200")
    expect(names(page)).to_have_count(100)
    page.get_by_label("Next page").click()
    expect(page.locator("#places")).to_have_text("101–200 of 300")
    page.get_by_label("Go to place").fill("298")
    page.keyboard.press("Enter")
    expect(names(page)).to_have_text(["player297", "player298", "player299"])
    expect(cells(page, "gap").last).to_have_text("−299")
    board.submit("player299", 9703.5)
    expect(names(page)).to_have_text(["player299", "player297", "player298"])
    visit(page, board, "&from=9999")
    expect(page.locator("#places")).to_have_text("291–300 of 300")


@pytest.mark.slow
def test_a_new_page_is_seen_from_its_top_and_a_place_past_the_end_gives_the_last(page, make):
    visit(page, make(CROWD), "&rows=100")
    page.get_by_label("Next page").click()
    expect(names(page).first).to_have_text("player100")
    expect(names(page).first).to_be_in_viewport()
    page.evaluate("""() => new MutationObserver(() => (window.wasEmpty ||= !empty.hidden))
        .observe(empty, { attributes: true })""")
    page.get_by_label("Go to place").fill("600")
    page.keyboard.press("Enter")
    expect(page.locator("#places")).to_have_text("201–300 of 300")
    expect(names(page).first).to_be_in_viewport()
    assert not page.evaluate("window.wasEmpty")


@pytest.mark.slow
def test_a_rank_and_its_total_are_of_one_moment(page, make):
    board = make(FIVE)
    joined = itertools.count()

    def join_first(route):
        board.submit(f"new{next(joined)}", 1000)
        route.continue_()

    page.route(re.compile("/around"), join_first)
    visit(page, board, "&player=ed")
    expect(page.locator("#found")).to_contain_text("is ranked")
    rank, total = re.findall(r"\d+", page.locator("#found").text_content())
    assert rank == total != "5"
    page.unroute_all(behavior="ignoreErrors")


@pytest.mark.slow
def test_bad_parameters_fall_back(page, make):
    board = make(FIVE)
    visit(page, board, "&rows=x&from=-1&period=soon&segment=a:b&cohort=c&teams=1&theme=pink")
    expect(names(page)).to_have_text(list(FIVE))
    assert page.url == board.server.page_url(f"?board={board.name}")


@pytest.mark.slow
def test_a_key_that_is_no_path_can_be_followed(page, make):
    visit(page, make({"a/b?&#": 2, "-": 1}))
    for rank, key in enumerate(["a/b?&#", "-"], 1):
        names(page).nth(rank - 1).click()
        expect(page.locator("#found")).to_have_text(f"{key} is ranked {rank} of 2.")


@pytest.mark.parametrize(
    ("width", "height", "query"),
    [(390, 844, ""), (1920, 1080, "&stage=1"), (1280, 720, "&stage=1")],
)
@pytest.mark.slow
def test_names_are_whole_before_tags(page, make, width, height, query):
    board = make(segments=["club"])
    for n in range(20):
        club = {"club": "Royal Harriers Athletic Club"}
        board.submit(f"Alexandria Montgomery-Smith {n}", 123_456 - n, segments=club)
    page.set_viewport_size({"width": width, "height": height})
    visit(page, board, f"&rows=20{query}")
    cut = "name => name.scrollWidth > name.clientWidth || name.scrollHeight > name.clientHeight"
    assert names(page).evaluate_all(f"names => names.map({cut})") == [False] * 20
    if query:
        expect(cells(page, "gap").last).to_be_in_viewport(ratio=1)


@pytest.mark.slow
def test_the_histogram_shows_the_field_beside_a_huge_score_and_by_keyboard(page, make):
    visit(page, make(CROWD | {"cheat": 10**12}))
    bars = page.locator("#histogram .bar")
    expect(bars.last).to_have_attribute("title", "10,010 or more: 1 player")
    titles = bars.evaluate_all("bars => bars.map((bar) => bar.title)")
    counts = [int(re.search(r": (\d+)", title)[1]) for title in titles]
    assert (sum(counts), max(counts)) == (301, 10)
    page.get_by_role("button", name="Find").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#reading")).to_have_text("9,710 to under 9,720: 10 players")


@pytest.mark.slow
def test_the_histograms_labels_name_what_they_count(page, make):
    board = make({"a": 1, "b": 2, "c": 2, "d": 3, "e": 4, "f": 5})
    visit(page, board)
    bars, ticks = page.locator("#histogram .bar"), page.locator("#axis span")
    expect(ticks).to_have_text(list("12345"))
    expect(bars.nth(1)).to_have_attribute("title", "2: 2 players")
    middles = "all => all.map((it) => it.getBoundingClientRect()).map((at) => at.x + at.width / 2)"
    assert ticks.evaluate_all(middles) == pytest.approx(bars.evaluate_all(middles), abs=2)
    board.submit("g", 2.5)
    expect(bars.nth(1)).to_have_attribute("title", "2 to under 3: 3 players")


@pytest.mark.slow
def test_the_focus_stays_in_the_table_when_its_row_goes(page, make):
    board = make(FIVE)
    visit(page, board)
    names(page).nth(3).focus()
    for gone, heir in [("di", "ed"), ("ed", "cy")]:
        ok(board.send("DELETE", f"/entries/{gone}"), 204)
        expect(page.locator("#standings :focus")).to_have_text(heir)


@pytest.mark.slow
def test_two_long_columns_leave_a_name_whole_on_a_phone(page, make):
    board = make({"Alexandria Montgomery-Smith": [91_213.61, 1479]}, order=["low", "high"])
    describe(board, columns=[{"name": "Time", "format": "time"}, {"name": "Run", "unit": "km"}])
    page.set_viewport_size({"width": 375, "height": 800})
    visit(page, board)
    assert names(page).evaluate("name => name.scrollHeight <= name.clientHeight")
    headings = page.locator("#standings th.score:visible")
    assert cells(page, "score").evaluate_all(RIGHT_EDGES) == headings.evaluate_all(RIGHT_EDGES)


@pytest.mark.parametrize(
    ("score", "column", "scrolls"),
    [
        ([3723.5] * 3, {"format": "time", "decimals": 2}, False),
        ([1_234_567] * 3, {}, False),
        ([1_234_567], {"unit": "points"}, False),
        ([2**53], {}, False),
        ([2**53] * 8, {}, True),
    ],
)
@pytest.mark.slow
def test_numbers_are_whole_on_a_phone(page, make, score, column, scrolls):
    board = make(dict.fromkeys(["Alexandria Montgomery", "bo"], score), order=["high"] * len(score))
    describe(board, columns=[{"name": "Result", **column}] * len(score))
    page.set_viewport_size({"width": 340, "height": 700})
    visit(page, board, "&player=bo")
    expect(names(page, "#neighbours")).to_have_count(2)
    assert page.evaluate(BROKEN_NUMBERS) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    for table in page.locator("#standings, #neighbours").all():
        assert table.evaluate("it => it.scrollWidth > it.clientWidth") == scrolls
