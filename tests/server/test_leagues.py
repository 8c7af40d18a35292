"""Leagues and teams over HTTP."""

from tests.server.running import keys, ok, problem

LEAGUE = {"cycle": "yearly", "tiers": ["low", "high"], "size": 2, "promote": 1, "demote": 1}


def test_a_league_adds_scores_and_seats_players(make):
    board = make({"a": 1, "b": 2, "c": 3}, **LEAGUE)
    assert ok(board.send("PUT", "", LEAGUE))["rules"]["update"] == "add"
    seat = {"tier": "low", "cohort": "low-1", "rank": 1, "move": 1}
    assert ok(board.get("/entries/b/seat")) == seat
    problem(board.get("/entries/b/seat", period="previous"), 404, "unknown_player")
    assert board.keys(cohort="low-1") == ["b", "a"]
    assert board.keys(cohort="low-9") == []
    with board.events(cohort="low-2") as events:
        assert keys(next(events)) == ["c"]
        board.submit("d", 9)
        assert keys(next(events)) == ["d", "c"]


def test_a_cohorts_events_say_how_many_go_up_and_down(make):
    board = make({"a": 1}, **LEAGUE | {"size": 4, "promote": 2})
    with board.events(cohort="low-1") as events:
        assert next(events)["zones"] == {"up": 1, "down": 0, "above": "high", "below": None}
        ok(board.send("POST", "/batch", {"scores": [{"key": key, "score": 2} for key in "bcd"]}))
        assert next(events)["zones"]["up"] == 2
    for view in ({}, {"cohort": "none-1"}):
        with board.events(**view) as events:
            assert "zones" not in next(events)


def test_cohorts_come_in_pages_from_the_lowest_tier(make):
    board = make({str(n): n for n in range(22)}, **LEAGUE)
    ok(board.send("PUT", "/entries/pro/tier", {"tier": "high"}), 204)
    assert ok(board.get("/entries/pro/tier")) == {"tier": "high"}
    board.submit("pro", 1)
    first = ok(board.get("/cohorts", limit=9))
    rest = ok(board.get("/cohorts", cursor=first["next"]))
    ids = [cohort["id"] for cohort in first["cohorts"] + rest["cohorts"]]
    assert ids == [*(f"low-{n}" for n in range(1, 12)), "high-1"]
    assert (rest["cohorts"][-1]["tier"], rest["next"]) == ("high", None)
    problem(board.get("/cohorts", cursor="nonsense"), 400)


def test_teams_have_text_keys_and_no_profiles(make, name):
    board = make(keys="int", segments=["clan"], teams="clan")
    for key, clan in enumerate([name, name, "owls"]):
        board.submit(key, 5, segments={"clan": clan})
    ok(board.server.admin.put(f"/v1/players/{name}/profile", json={"name": "A player"}), 204)
    team = ok(board.get(f"/entries/{name}", teams=True, profiles=True))
    assert (team["rank"], team["score"], "profile" in team) == (1, 10, False)
    assert board.keys("/entries/owls/around", teams=True) == [name, "owls"]
    assert board.keys("/among", teams=True, key="owls") == ["owls"]
    assert board.keys("/search", teams=True, q="OW") == ["owls"]
    assert ok(board.get(teams=True))["count"] == 2
    with board.events(teams=True) as events:
        assert keys(next(events)) == [name, "owls"]
    assert "at most one" in problem(board.get("/top", teams=True, segment="clan:owls"), 400)


def test_a_plain_board_has_neither(make):
    board = make({"a": 1})
    for path in ("/entries/a/seat", "/entries/a/tier", "/cohorts"):
        assert "not a league" in problem(board.get(path), 400)
    assert "not a league" in problem(board.get("/top", cohort="low-1"), 400)
    assert "no teams" in problem(board.get("/top", teams=True), 400)


def test_the_score_that_promotion_needs_can_be_changed_and_cleared(make):
    league = {"cycle": "yearly", "tiers": ["bronze", "gold"], "size": 3, "promote": 1}
    board = make({"ana": 5, "bo": 4, "cy": 3}, **league, promote_from=5.5)
    assert ok(board.get("/entries/ana/seat"))["move"] == 0
    for change, rule, move in [
        ({"promote_from": 0}, 0, 1),
        ({"promote_from": 6}, 6, 0),
        ({"clear": ["promote_from"]}, None, 1),
    ]:
        assert ok(board.send("PATCH", body=change))["rules"]["promote_from"] == rule
        assert ok(board.get("/entries/ana/seat"))["move"] == move
