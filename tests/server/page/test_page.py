"""The page, in Chromium."""

import re

import pytest

from tests.server.page.browsing import CROWD, FIVE, describe, expect, names, sign_in, visit
from tests.server.running import SECRET, TOKEN, Board, Server, ok, serve


@pytest.mark.slow
def test_rows_slide_to_their_new_places(page, make):
    board = make(FIVE)
    visit(page, board)
    expect(names(page)).to_have_text(list(FIVE))
    page.evaluate("""() => {
        const animate = Element.prototype.animate;
        window.slid = [];
        Element.prototype.animate = function (...options) {
            if (this.dataset.key) slid.push(this.dataset.key);
            return animate.apply(this, options);
        };
    }""")
    board.submit("cy", 1234.5)
    expect(names(page)).to_have_text(["cy", "ana", "bo", "di", "ed"])
    expect(page.locator("#standings .points").first).to_have_text("1,234.5")
    expect(page.locator("#standings .gap").last).to_have_text("−1,134.5")
    assert page.evaluate("slid") == ["cy", "ana", "bo"]


def test_names_stay_text(page, server, name):
    markup = "<img src=x onerror=alert(1)>"
    board = Board(server, name + markup, segments=[markup])
    describe(board, columns=[{"name": markup, "unit": markup}])
    board.submit(markup, 2, segments={markup: markup})
    board.submit(name, 1)
    ok(
        server.admin.put(f"/v1/players/{name}/profile", json={"name": "<script>alert(2)</script>"}),
        204,
    )
    visit(page, board, f"&player={markup}")
    expect(names(page)).to_have_text([markup, "<script>alert(2)</script>"])
    expect(page.locator("#found")).to_have_text(f"{markup} is ranked 1 of 2.")
    expect(page.locator("#segment option")).to_have_text(["Everyone", f"{markup}: {markup}"])
    expect(page.locator("#title")).to_have_text(board.name)
    assert page.locator("main img, main script").count() == 0


@pytest.mark.slow
def test_pickers_choose_a_period_and_a_segment_and_the_url_keeps_them(page, make):
    board = make({"now": 1}, cycle="yearly", segments=["country"])
    for key, country in [("tr-then", "tr"), ("us-then", "us")]:
        board.submit(key, 5, segments={"country": country}, at="2020-06-01T00:00:00Z")
    visit(page, board)
    page.get_by_label("Period").select_option("2020")
    expect(names(page)).to_have_text(["tr-then", "us-then"])
    page.get_by_label("Segment").select_option("country:us")
    expect(names(page)).to_have_text(["us-then"])
    page.reload()
    expect(names(page)).to_have_text(["us-then"])
    expect(page.locator("#status")).to_have_text("Ended")


def test_a_player_is_found_and_followed_by_keyboard(page, make):
    board = make(CROWD)
    visit(page, board)
    page.keyboard.press("/")
    page.keyboard.type("player150\n")
    expect(names(page, "#neighbours")).to_have_text([f"player{n}" for n in range(148, 153)])
    expect(page.locator("#histogram [aria-current]")).to_have_attribute(
        "title", "9,850 to under 9,860: 10 players"
    )
    board.submit("player150", 20_000)
    expect(page.locator("#found")).to_have_text("player150 is ranked 1 of 300.")
    expect(names(page).first).to_have_text("player150")

    for _ in range(5):  # Past the pager.
        page.keyboard.press("Shift+Tab")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    board.submit("player1", 30_000)
    expect(names(page).first).to_have_text("player1")
    page.keyboard.press("Enter")  # The focus moved with the row.
    expect(page.locator("#found")).to_have_text("player1 is ranked 1 of 300.")

    for text, answer in [("YER29", "matches several"), ("nobody", "was not found")]:
        page.get_by_role("searchbox").fill(text)
        page.keyboard.press("Enter")
        expect(page.locator("#matched")).to_contain_text(answer)


@pytest.mark.slow
def test_shortcuts_work_after_a_picker_unless_they_are_part_of_a_word(page, make):
    board = make(FIVE, segments=["craft"])
    board.submit("smith", 1, segments={"craft": "iron"})
    visit(page, board)
    expect(page.locator("#segment option")).to_have_count(2)
    page.get_by_label("Show").focus()
    page.keyboard.press("ArrowDown")
    expect(page).to_have_url(re.compile("rows=20"))
    page.keyboard.press("f")
    expect(page.locator("html")).to_contain_class("stage")
    page.keyboard.press("f")
    page.get_by_label("Segment").focus()
    page.keyboard.type("craft")
    expect(names(page)).to_have_text(["smith"])
    assert "stage" not in page.url


@pytest.mark.slow
def test_64_bit_keys_and_tuple_scores_are_shown_exactly(page, make):
    visit(page, make({2**63 - 1: [7, 61.25]}, keys="int", order=["high", "low"]))
    names(page).click()
    expect(page.locator("#found")).to_have_text(f"{2**63 - 1} is ranked 1 of 1.")
    expect(page.locator("#standings .more")).to_have_text("61.25")


@pytest.mark.parametrize(
    ("width", "height", "query"),
    [(320, 640, ""), (1920, 1080, ""), (1920, 1080, "&stage=1"), (1280, 720, "&stage=1&rows=100")],
)
@pytest.mark.slow
def test_everything_fits(page, make, width, height, query):
    page.set_viewport_size({"width": width, "height": height})
    visit(page, make(CROWD | {"W" * 256: 2**53}), f"{query}&player={'W' * 256}")
    expect(page.locator("#found")).to_contain_text("is ranked 1")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    if width > height:
        expect(page.locator("#standings .points").last).to_be_in_viewport(ratio=1)


@pytest.mark.slow
def test_light_and_dark_follow_the_system_until_switched(page, make):
    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0])

    visit(page, make(FIVE))
    assert brightness() > 200
    page.emulate_media(color_scheme="dark")
    assert brightness() < 50
    page.keyboard.press("t")
    page.reload()
    assert brightness() > 200


@pytest.mark.slow
def test_it_asks_for_the_token_then_waits_for_a_board_and_outlives_a_restart(page, tmp_path):
    with serve(tmp_path, store="scores.db") as server:
        page.goto(server.url)
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("That token is wrong.")
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.get_by_text("No boards yet")).to_be_visible()
        Board(server, "arena", FIVE)
        expect(names(page)).to_have_text(list(FIVE))
        server.stop()
    expect(page.locator("#status")).to_have_text("Reconnecting")
    expect(names(page)).to_have_text(list(FIVE))
    with serve(tmp_path, store="scores.db", port=server.port) as server:
        Board(server, "duel", {"zed": 1})
        expect(page.locator("#status")).to_have_text("Live")
        page.get_by_role("link", name="duel").click()
        expect(names(page)).to_have_text(["zed"])
        page.go_back()
        expect(names(page)).to_have_text(list(FIVE))


@pytest.mark.slow
def test_the_printed_link_opens_the_page_for_reading_only(page, tmp_path):
    options = {"store": "scores.db", "token": SECRET}
    with serve(tmp_path, "--workers", 2, **options) as first:
        Board(first, "duel", {"zed": 1})
        board = Board(first, "arena", FIVE | {"cheater": 1})
        ok(board.send("PUT", "/hidden/cheater"), 204)
        page.goto(f"{first.url}/#read=old")
        expect(page.get_by_role("alert")).to_contain_text("This link no longer works")
        page.goto(first.link)
        expect(names(page)).to_have_text(list(FIVE))
        expect(page.locator(".manage:visible, #hidden-players:visible")).to_have_count(0)
        sign_in(page, first.read_token)
        expect(page.get_by_role("alert")).to_have_text("That token is wrong.")
        first.stop()
    with serve(tmp_path, port=first.port, **options):
        page.reload()
        new_tab = page.get_by_role("link", name="duel").evaluate("link => link.href")
        page.goto(new_tab)
        expect(names(page)).to_have_text(["zed"])


@pytest.mark.slow
def test_the_link_of_the_demo_opens_its_page(page, tmp_path):
    options = ("--web", "--port", 0, "--players", 50)
    with Server(tmp_path, "-m", "leaderboard", "demo", *options) as demo:
        page.goto(demo.greeting.split()[-1])
        expect(names(page)).to_have_count(10)
        expect(page.locator("#title")).to_have_text("Arena")
        page.get_by_role("link", name="Time trial").click()
        expect(page.locator("#standings .points").first).to_have_text(
            re.compile(r"^1:\d\d\.\d{3}$")
        )
        page.get_by_role("link", name="Sprint cup").click()
        expect(page.locator("#tournament")).to_contain_text("Closes in")


def test_no_auth_refuses_a_site_that_points_its_name_at_this_machine(browser, trusting):
    with browser.new_context() as context:
        other = context.new_page()
        other.goto(f"http://rebound.localhost:{trusting.port}/healthz")  # Resolves to loopback.
        assert other.evaluate("fetch('/v1/boards').then((answer) => answer.status)") == 403


ATTEMPTS = """async (url) => {
    const body = '{"key": "intruder", "score": 1}';
    await fetch(`${url}/scores`, { method: "POST", mode: "no-cors", body }).catch(() => {});
    return fetch(`${url}/entries`).then((answer) => answer.text(), () => "blocked");
}"""


@pytest.mark.parametrize("allowed", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_another_sites_page_can_read_and_write_only_with_cors(browser, on_file, tmp_path, allowed):
    with serve(tmp_path, "--no-auth", *["--cors", on_file.url] * allowed) as server:
        board = Board(server, "arena", FIVE)
        with browser.new_context() as context:
            other = context.new_page()
            other.goto(f"{on_file.url}/healthz")  # Any document of another origin will do.
            read = other.evaluate(ATTEMPTS, server.url + board.path)
        assert ("ana" in read, board.get("/entries/intruder").is_success) == (allowed, allowed)
