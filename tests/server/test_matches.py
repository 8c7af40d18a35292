"""Submits that depend on a score, or that span boards and players."""

from tests.server.running import Board, ok, problem


def test_a_submit_can_expect_a_score(make):
    board = make()
    assert board.submit("ana", 5, expect=None)["score"] == 5
    for wrong in (None, 4):
        sent = {"key": "ana", "score": 9, "expect": wrong}
        problem(board.send("POST", "/scores", sent), 409, "conflict")
    assert board.submit("ana", 9, expect=5)["score"] == 9


def test_a_replay_differs_only_by_a_header_and_the_overtaken(make):
    board = make({"a": 3, "b": 2, "c": 1})
    sent = ("POST", "/scores", {"key": "c", "score": 9, "overtaken": 5}, {"Idempotency-Key": "m"})
    first, again = board.send(*sent), board.send(*sent)
    result = ok(first)
    assert [entry["key"] for entry in result.pop("overtaken")] == ["a", "b"]
    assert ok(again) == result
    assert [each.headers.get("idempotent-replayed") for each in (first, again)] == [None, "true"]


def test_a_match_is_committed_whole_and_voided_on_all_boards(server, name):
    boards = [Board(server, f"{name}:{n}", keys="int", update="add", history=600) for n in "ab"]
    match = [{"board": b.name, "key": key, "score": key} for b in boards for key in (1, 2)]
    spoiled = [*match[:3], match[3] | {"expect": 7}]
    problem(server.admin.post("/v1/commit", json={"submissions": spoiled}), 409, "conflict")
    assert boards[0].keys() == []
    for replayed in (None, "true"):
        answer = server.admin.post("/v1/commit", json={"submissions": match, "token": "m"})
        assert [(r["rank"], r["score"]) for r in ok(answer)["results"]] == [(2, 1), (1, 2)] * 2
        assert answer.headers.get("idempotent-replayed") == replayed
    voided = f"/v1/players/2/voided?family={name}&token=m"
    assert list(ok(server.admin.put(voided))["results"]) == [board.name for board in boards]
    assert [board.keys() for board in boards] == [[1], [1]]
    ok(server.admin.delete(voided))
    assert [board.keys() for board in boards] == [[2, 1], [2, 1]]
    problem(server.admin.put(voided + "x"), 404, "unknown_submit")
    for method in ("PUT", "DELETE"):
        mistyped = server.admin.request(method, voided.replace(name, f"{name}x"))
        assert f"family '{name}x'" in problem(mistyped, 404, "unknown_board")


def test_many_boards_at_once_take_all_or_nothing(server, name):
    total = Board(server, f"{name}:all", update="add")
    week = Board(server, f"{name}:week", cycle="weekly")
    body = {"key": "a", "scores": {total.name: 5, week.name: {"score": 7, "data": "x"}}}
    results = ok(server.admin.post("/v1/scores", json=body))["results"]
    assert [results[board.name]["score"] for board in (total, week)] == [5, 7]
    ok(week.send("PUT", "/frozen"), 204)
    problem(server.admin.post("/v1/scores", json=body), 409, "board_closed")
    assert ok(total.get("/entries/a"))["score"] == 5


def test_a_closed_board_is_named_or_left_out(server, name):
    cup = Board(server, f"{name}:cup", closes="2020-01-01T00:00:00Z")
    total = Board(server, f"{name}:all", update="add")
    spread = {"key": "a", "scores": {cup.name: 1, total.name: 1}}
    match = {"submissions": [{"board": b.name, "key": "a", "score": 1} for b in (cup, total)]}
    for path, body, at, score in [
        ("/v1/scores", spread, (cup.name, total.name), 1),
        ("/v1/commit", match, (0, 1), 2),
    ]:
        refusal = ok(server.admin.post(path, json=body), 409)
        assert (refusal["code"], refusal["board"]) == ("board_closed", cup.name)
        for replayed in (None, "true"):
            answer = server.admin.post(path, json=body | {"skip_closed": True, "token": path})
            skipped, taken = (ok(answer)["results"][each] for each in at)
            assert (skipped, taken["score"]) == (None, score)
            assert answer.headers.get("idempotent-replayed") == replayed
    ok(total.send("PUT", "/frozen"), 204)
    answer = server.admin.post("/v1/commit", json=match | {"skip_closed": True})
    assert ok(answer) == {"results": [None, None]}
    assert "idempotent-replayed" not in answer.headers
    alone = total.send("POST", "/scores", {"key": "a", "score": 1})
    assert ok(alone, 409)["board"] == total.name
