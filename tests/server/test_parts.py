"""Scores made of parts."""

from functools import partial
from uuid import uuid4

import pytest

from leaderboard import InvalidInput, aio
from leaderboard.server import limits, player_token
from tests.server.running import SECRET, Board, bearer, in_process, ok, problem


def play(board, key, scores, **options):
    return [board.submit(key, score, part=part, **options) for part, score in scores.items()]


def listed(answer):
    return [(part["name"], part["score"], part["counts"]) for part in ok(answer)["parts"]]


def parts(board, key, **query):
    return listed(board.get("/entries/-/parts", key=key, **query))


def test_the_best_parts_count_as_the_rule_changes(make):
    board = make(parts=2)
    results = play(board, "ana", {"spa": 4, "monza": 9, "imola": 6})
    assert [result["score"] for result in results] == [4, 13, 15]
    assert parts(board, "ana") == [("monza", 9, True), ("imola", 6, True), ("spa", 4, False)]
    assert ok(board.send("PATCH", body={"parts": "all"}))["rules"]["parts"] == "all"
    assert [counts for _, _, counts in parts(board, "ana")] == [True] * 3
    assert ok(board.get("/entries/ana"))["score"] == 19
    problem(board.send("PATCH", body={"clear": ["parts"]}), 400, "invalid_input")
    problem(board.send("PUT", body={"parts": 2}), 409, "rules_mismatch")


def test_a_part_that_does_not_count_changes_the_etag(make):
    board = make(parts=1)
    play(board, "ana", {"a": 9})
    seen = {"If-None-Match": board.get("/entries/ana/parts").headers["etag"]}
    ok(board.get("/entries/ana/parts", seen), 304)
    play(board, "ana", {"b": 1})
    assert listed(board.get("/entries/ana/parts", seen)) == [("a", 9, True), ("b", 1, False)]


def test_every_way_to_submit_takes_a_part(server, name):
    key = "76561198000000001"
    board = Board(server, f"{name}:series", keys="int", parts="all", history=600)
    plain = Board(server, f"{name}:best", keys="int")
    board.submit(key, 1, part="single")
    batch = [{"key": key, "score": 2}, {"key": key, "score": 3, "part": "own"}]
    ok(board.send("POST", "/batch", {"scores": batch, "part": "batch"}))
    for body in [
        {"part": "shared", "scores": {board.name: 4, plain.name: 4}},
        {"scores": {board.name: {"score": 5, "part": "board's"}, plain.name: 5}},
    ]:
        ok(server.admin.post("/v1/scores", json={"key": key, **body}))
    match = [{"board": board.name, "key": key, "score": 6, "part": "commit"}]
    ok(server.admin.post("/v1/commit", json={"submissions": match}))
    sent = ["commit", "board's", "shared", "own", "batch", "single"]
    history = ok(board.send("GET", f"/entries/{key}/history"))["submits"]
    assert [submit["part"] for submit in history] == sent
    corrected = board.send("PUT", f"/entries/{key}/score", {"score": 0, "part": "commit"})
    assert ok(corrected)["score"] == 15
    assert [name for name, _, _ in parts(board, key)] == [*sent[1:], "commit"]


def test_a_part_is_needed_where_there_are_parts_and_refused_elsewhere(server, name):
    board, plain = Board(server, name, parts=2), Board(server, f"{name}2", {"ana": 1})
    for refused in [
        board.send("POST", "/scores", {"key": "ana", "score": 1}),
        board.send("PUT", "/entries/ana/score", {"score": 1}),
        board.send("DELETE", "/entries/ana/parts"),
        board.send("DELETE", "/parts"),
        board.send("DELETE", "/parts", part=""),
        plain.send("POST", "/scores", {"key": "ana", "score": 1, "part": "a"}),
        plain.get("/entries/ana/parts"),
        plain.send("DELETE", "/parts", part="a"),
    ]:
        assert "part" in problem(refused, 400, "invalid_input")


def test_a_player_who_is_not_yet_ranked_has_parts(make):
    board = make(parts=3, order=["low", "high"])
    assert play(board, "ana", {"a": [61.5, 2]})[0]["score"] is None
    problem(board.get("/entries/ana"), 404)
    assert ok(board.get("/entries/ana/parts")) == {
        "parts": [{"name": "a", "score": [61.5, 2], "counts": True}],
        "missing": 2,
    }
    play(board, "ana", {"b": [1, 0], "c": [2, 0], "d": [3, 0]})
    assert ok(board.get("/entries/ana/parts"))["missing"] == 0


@pytest.mark.parametrize("where", ["/v1/boards/{}/hidden/{}", "/v1/players/{1}/hidden"])
def test_a_hidden_player_looks_like_one_who_never_played(make, name, where):
    board = make(parts=2, order="low")
    for key, scores in [(f"{name}-ranked", {"a": 1, "b": 2}), (f"{name}-not-yet", {"a": 1})]:
        play(board, key, scores)
        shown = parts(board, key)
        ok(board.server.admin.put(where.format(name, key)), 204)
        assert listed(board.send("GET", f"/entries/{key}/parts")) == shown
        stranger = ok(board.get("/entries/nobody/parts"), 404)
        assert ok(board.get(f"/entries/{key}/parts"), 404) == stranger


@pytest.mark.parametrize("part", ["world 1/level 2", "..", "-", "null", "a+b&c=%2F", "<b>ü"])
def test_a_part_of_any_name_is_removed_from_one_player_or_all(make, part):
    board = make(parts="all")
    for key in ("ana", "bo", "cy"):
        play(board, key, {part: 5, "other": 1})
    remove = partial(board.send, "DELETE", "/entries/ana/parts", part=part)
    ok(remove(), 204)
    problem(remove(), 404, "unknown_part")
    assert board.keys() == ["bo", "cy", "ana"]
    assert ok(board.send("DELETE", "/parts", part=part)) == {"removed": 2}
    assert parts(board, "bo") == [("other", 1, True)]


def test_each_period_has_its_own_parts(make):
    board = make(parts=2, cycle="yearly")
    play(board, "ana", {"a": 1, "b": 2, "c": 3}, at="2020-06-01T00:00:00Z")
    play(board, "ana", {"a": 7, "b": 8})
    ok(board.send("DELETE", "/entries/ana/parts", part="a", period="2020"), 204)
    ok(board.send("DELETE", "/parts", part="b", period="2020"))
    assert parts(board, "ana", period="2020") == [("c", 3, True)]
    assert parts(board, "ana") == [("b", 8, True), ("a", 7, True)]
    problem(board.get("/entries/ana/parts", period="2021"), 404, "unknown_player")


@pytest.fixture(params=["memory", "redis"])
async def store(request):
    url = "memory://" if request.param == "memory" else request.getfixturevalue("redis_server").url
    async with await aio.connect(url, prefix=f"{uuid4().hex}:") as store:
        yield store


@pytest.mark.anyio
async def test_which_parts_count_follows_an_alter_by_another_process(redis_server, name):
    async with (
        await aio.connect(redis_server.url, prefix=f"{name}:") as store,
        await aio.connect(redis_server.url, prefix=f"{name}:") as other,
    ):
        board, client = await other.board("b", parts=1), game_client(store)
        for part in "xy":
            await board.submit("ana", 1, part=part)
        for counted, counts in [(1, [True, False]), (2, [True, True])]:
            await other.alter("b", parts=counted)
            found = listed(await client.get("/v1/boards/b/me/parts"))
            assert [each for _, _, each in found] == counts


def game_client(store, parts=None):
    return in_process(store, bearer(player_token(SECRET, "ana", submit=["*"], parts=parts)))


def post(client, board, part, score=10):
    return client.post(f"/v1/boards/{board}/me", json={"score": score, "part": part})


@pytest.mark.anyio
async def test_a_player_submits_only_to_the_parts_that_the_token_lists_for_the_board(store):
    campaign = await store.board("game:campaign", parts="all", max_score=10)
    await store.board("contest", parts="all")
    client = game_client(store, {"game:*": ["one", "two", "level-*"], "contest": ["A"]})
    mine = "/v1/boards/game:campaign/me/parts"
    assert ok(await client.get(mine)) == {"parts": [], "missing": 1}
    for part in ("one", "two", "two"):
        ok(await post(client, campaign.name, part))
    for invented in ("three", "level-3", "A"):
        assert "`parts`" in problem(await post(client, campaign.name, invented), 403, "not_allowed")
    problem(await post(game_client(store), campaign.name, "one"), 403, "not_allowed")
    problem(await post(client, campaign.name, None), 400, "invalid_input")
    problem(await post(client, campaign.name, "one", 11), 400, "out_of_bounds")
    assert await campaign.score("ana") == 20
    assert listed(await client.get(mine)) == [("one", 10, True), ("two", 10, True)]


@pytest.mark.anyio
async def test_a_parts_name_counts_in_the_budget_of_bytes(store, monkeypatch):
    monkeypatch.setattr(limits, "PLAYER_BYTE_BURST", 200)
    await store.board("b", parts="all")
    client = game_client(store, {"b": ["short", "long" * 60]})
    ok(await post(client, "b", "short"))
    problem(await post(client, "b", "long" * 60), 429, "too_many_bytes")


@pytest.mark.anyio
@pytest.mark.parametrize("order", ["high", "low"])
async def test_a_hidden_player_gets_the_answers_of_a_twin_who_is_shown(store, order):
    client, answers = game_client(store, {"*": ["a", "b", "c"]}), {}
    for name in ("shown", "hidden"):
        board = await store.board(name, parts=2, order=order)
        for part in "ab":
            await board.submit_many({"x": 3, "y": 5}, part=part)
        if name == "hidden":
            await board.hide("ana")
        answers[name] = [
            (
                ok(await post(client, name, part, score)),
                ok(await client.get(f"/v1/boards/{name}/me/parts")),
            )
            for part, score in [("a", 4), ("b", 5), ("c", 1), ("c", 9), ("a", 4)]
        ]
    assert answers["hidden"] == answers["shown"]


@pytest.mark.parametrize("wrong", [["one"], {"b": "one"}, {"b": [""]}, {7: ["one"]}])
def test_a_token_is_not_made_with_parts_in_another_form(wrong):
    with pytest.raises(InvalidInput, match="parts"):
        player_token(SECRET, "ana", parts=wrong)
