"""Finding players by key or name."""

import asyncio

import pytest

from leaderboard import connect
from leaderboard.api.features import search
from leaderboard.server.routes.players_api import RULES
from tests.server.running import SECRET, bearer, in_process, keys, ok, problem


def test_search_finds_keys_and_names(make, name):
    board = make({"anatole": 3, name: 2, "ana": 1})
    ok(board.server.admin.put(f"/v1/players/{name}/profile", json={"name": "DİANA"}), 204)
    assert board.keys("/search", q="ana") == ["ana", "anatole", name]
    assert board.keys("/search", q="zz") == []


def test_search_puts_whole_names_first_and_says_when_there_are_more(make):
    board = make({f"Alice{n}": 9 for n in range(5)})
    board.submit("k", 1, data={"name": "Alı"})
    few, every = (ok(board.get("/search", q="ali", limit=limit)) for limit in (2, 6))
    assert (keys(few), few["partial"], every["partial"]) == (["k", "Alice0"], True, False)


def test_search_matches_within_one_name_whatever_else_the_data_holds(make):
    board = make({"zoe": 3, "a_b": 2})
    data = {"display_name": "Zoë_van Öz", "huge": 10**400, "tiny": 1e-7, "text": 'a\n"name"'}
    board.submit("k", 1, data=data)
    board.submit("listed", 1, data=["name", "zoe van"])
    (found,) = ok(board.get("/search", q="OE VAN"))["entries"]
    assert (found["key"], found["data"]) == ("k", data)
    assert board.keys("/search", q="k zoe") == []
    assert board.keys("/search", q="_") == ["a_b", "k"]


@pytest.fixture
def crowd(monkeypatch):
    """A store whose board `players` is longer than a stretch, and a way to search that."""
    for name, size in {"STEP": 5, "SHORT_STRETCH": 10, "LONG_STRETCH": 20}.items():
        monkeypatch.setattr(search, name, size)
    store = connect("memory://")
    store.board("players", **RULES).submit_many({f"p{n}": 100 - n for n in range(50)})
    web = in_process(store, bearer(SECRET))

    def pages(q, **more):
        page = {"next": ""}
        while page["next"] is not None:
            wanted = {"q": q, "cursor": page["next"], **more}
            yield (page := ok(asyncio.run(web.get("/v1/boards/players/search", params=wanted))))

    return store, web, pages


def test_a_profile_is_found_at_once_and_any_other_name_by_going_on(crowd):
    store, _, pages = crowd
    store.set_profile("p49", {"name": "Su Çiçek"})
    store["players"].amend("p17", data={"name": "Bo Şen"})
    store["players"].submit("José Álvarez", 1)
    first = next(pages("Cicek"))
    assert (keys(first), first["entries"][0]["rank"], first["partial"]) == (["p49"], 50, True)
    assert [next(pages(q))["partial"] for q in ("su cicek", "p49")] == [False, False]
    assert keys(next(pages("bo sen"))) == ["p17"]
    assert list(map(keys, pages("jose alvarez"))) == [[], [], ["José Álvarez"]]


def test_a_created_user_is_found_at_once_until_deleted(crowd):
    store, web, pages = crowd
    user = {"user_id": "u1", "display_name": "José Álvarez", "points": 0, "country": "es"}
    ok(asyncio.run(web.post("/user/create", json=user)))
    assert keys(next(pages("alvarez"))) == ["u1"]
    ok(asyncio.run(web.delete("/user/delete/u1")))
    assert store.export_player("u1")["boards"] == {}


def test_every_namesake_is_on_exactly_one_page(crowd):
    store, _, pages = crowd
    for n in range(0, 50, 2):
        store["players"].amend(f"p{n}", data={"name": "Sam"})
        store.set_profile(f"p{n}", {"name": "Sam"} if n % 4 else None)
    found = list(pages("sam", limit=4))
    assert sorted(key for page in found for key in keys(page)) == sorted(
        f"p{n}" for n in range(0, 50, 2)
    )
    assert not any(page["unique"] for page in found)


def test_only_a_whole_name_that_nobody_shares_is_unique(make):
    board = make({"Søren": 4, "Soren": 3, "रामा": 2, "Ali": 1, "Alice": 5})
    answers = {q: ok(board.get("/search", q=q)) for q in ("soren", "Soren", "राम", "ali")}
    assert {q: (keys(answer), answer["unique"]) for q, answer in answers.items()} == {
        "soren": (["Soren", "Søren"], False),
        "Soren": (["Soren", "Søren"], False),
        "राम": (["रामा"], False),
        "ali": (["Ali", "Alice"], True),
    }


@pytest.mark.parametrize("cursor", ["x", "-1.", "0.x", "9" * 5000 + "."])
def test_a_bad_cursor_is_refused(make, cursor):
    assert "cursor" in problem(make({"ana": 1}).get("/search", q="a", cursor=cursor), 400)


def test_only_an_operator_finds_hidden_and_voided_players(make, name):
    board = make({"Zoë": 5, "Zoë Hidden": 4}, history=3600)
    board.submit("k1", 3, data={"name": "ZOE"}, token="m1")
    ok(board.send("PUT", "/entries/k1/voided", token="m1"))
    ok(board.send("PUT", "/hidden/Zoë Hidden"), 204)
    ok(board.server.admin.put(f"/v1/players/{name}/profile", json={"name": "Zoe Away"}), 204)
    found = ok(board.send("GET", "/search", q="zoe", unranked=True))
    assert (keys(found), found["unique"]) == (["Zoë"], False)
    assert found["unranked"] == [
        {"key": "k1", "name": "ZOE", "hidden": False},
        {"key": "Zoë Hidden", "name": "Zoë Hidden", "hidden": True},
    ]
    path = f"/v1/boards/{board.name}/search?q=zoe"
    problem(board.server.reader.get(f"{path}&unranked=true"), 403)
    seen = ok(board.server.reader.get(path))
    assert (keys(seen), seen["unique"], seen["unranked"]) == (["Zoë"], True, [])
