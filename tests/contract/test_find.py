"""Finding players on a board, and the index of names that an import gives it."""

from io import BytesIO

import pytest

from leaderboard import InvalidInput, Submission
from leaderboard.api.features import search
from leaderboard.api.tooling import blocking_index_names
from tests.support.fixtures import blocking


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    for name, size in {"STEP": 5, "SHORT_STRETCH": 10, "LONG_STRETCH": 20}.items():
        monkeypatch.setattr(search, name, size)


def found(view, text, limit=20):
    return [entry.key for entry in view.find(text, limit)]


def indexed(store, key):
    return store.export_player(key)["boards"].get("b", {}).get("names", [])


def imported(store, **rules):
    board, people = store.board("b", **rules), {"José Álvarez": None, "p1": {"name": "Bo Şen"}}
    board.submit_many(Submission(key, 1, data=data) for key, data in people.items())
    blocking_index_names(board, people.items())
    return board


def test_keys_and_names_are_found_at_any_rank(store):
    board = store.board("b")
    board.submit_many({f"p{n}": 100 + n for n in range(60)} | {"José Álvarez": 3, "k2": 1})
    board.submit("k1", 2, data={"display_name": "Jose Alvarez jr"})
    store.set_profile("k2", {"name": "Marijose Alvarez"})
    matches = [(entry.rank, entry.key) for entry in board.find("jose alvarez")]
    assert matches == [(61, "José Álvarez"), (62, "k1"), (63, "k2")]
    board.hide("k1")
    assert (found(board, "alvarez jr"), found(board, "p", 0), found(board, " ")) == ([], [], [])


def test_the_exact_name_comes_first(store):
    board, names = store.board("b"), ["Miroslav", "Miro", "miro_", "Miro_"]
    for place, name in enumerate(names):
        board.submit(f"k{place}", -place)
        store.set_profile(f"k{place}", {"name": name})
    for limit in (1, 4):
        assert found(board, "Miro_", limit) == store.find("Miro_", limit)
        assert found(board, "Miro_", limit) == ["k3", "k2", "k1", "k0"][:limit]
        assert found(board, "Miro", 1) == store.find("Miro", 1) == ["k1"]


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("Pat O'Brien", ["obrien", "o brien", "O’Brien", "brien"]),
        ("OBrien", ["o'brien"]),
        ("Søren Kjær", ["soren kjaer", "KJÆR", "kja"]),
        ("Soren Kjaer", ["Søren Kjær"]),
    ],
)
def test_a_name_is_found_as_people_type_it(store, name, texts):
    board = store.board("b")
    board.submit("in data", 1, data={"name": name})
    board.submit("in profile", 0)
    store.set_profile("in profile", {"name": name})
    for text in texts:
        assert (found(board, text), store.find(text)) == (["in data", "in profile"], ["in profile"])
    store.set_profile("in profile", None)
    assert [store.find(text) for text in texts] == [[]] * len(texts)


def test_every_namesake_is_found_once(store, monkeypatch):
    monkeypatch.setattr(search, "MOST_CANDIDATES", 4)
    board = store.board("b", keys=int)
    board.submit_many({key: key for key in range(35)})
    for key in range(35):
        store.set_profile(key, {"name": "Sam"})
    assert found(board, "sam", 100) == list(reversed(range(35)))
    assert found(board, "7") == [7, 27, 17]


def test_views_of_every_kind_find_their_own(store, clock):
    board = store.periodic("b", cycle="daily", segments=("clan",), teams="clan", update="add")
    board.submit("Ana", 1, segments={"clan": "Ánades"})
    clock.advance(days=1)
    board.submit("Anaïs", 2, segments={"clan": "Owls"})
    board.submit("Anatol", 1, segments={"clan": "Ánades"})
    views = board.previous(), board.segment(clan="Owls"), board.teams()
    assert [found(view, "ana") for view in views] == [["Ana"], ["Anaïs"], ["Ánades"]]
    rolling = store.rolling("r", window=3600, step=60)
    rolling.submit("k", 1, data={"name": "Ana"})
    assert found(rolling, "ana") == ["k"]


def test_bad_input(store):
    board = store.board("b", keys=int)
    for arguments in [(None,), (7,), ("ana", -1)]:
        with pytest.raises(InvalidInput):
            board.find(*arguments)
    board.submit(1, 1)
    for text in ("", "\ud800", "\0", "9" * 10**6):
        assert found(board, text) == found(store.board("texts"), text) == []


@blocking
def test_an_outdated_name_in_the_index_finds_nobody(store):
    board = imported(store)
    board.amend("p1", data={"name": "Cy"})
    board.remove("José Álvarez")
    assert [found(board, text) for text in ("sen", "jose", "cy")] == [[], [], ["p1"]]


@blocking
def test_indexed_names_are_exported_and_go_with_their_player(store):
    board = imported(store)
    assert [indexed(store, key) for key in ("José Álvarez", "p1")] == [["jose alvarez"], ["bo sen"]]
    store.erase("José Álvarez")
    store.merge("p1", "p2")
    assert [store.export_player(key)["boards"] for key in ("José Álvarez", "p1")] == [{}, {}]
    assert found(board, "sen") == ["p2"]
    imported(store).clear()
    assert store.export_player("p1")["boards"] == {}


@blocking
def test_indexed_names_travel(store, other_place):
    imported(store)
    store.copy_to(target := other_place.open())
    assert indexed(target, "p1") == ["bo sen"]
    store.dump(stream := BytesIO())
    target.drop("b")
    target.load(BytesIO(stream.getvalue()))
    assert indexed(target, "p1") == ["bo sen"]


@blocking
def test_no_name_is_indexed_where_it_would_outlast_its_entry(store):
    assert found(imported(store, cap=5), "sen") == ["p1"]
    assert indexed(store, "p1") == []
