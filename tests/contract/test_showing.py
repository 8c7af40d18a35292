"""How a board is shown, and finding players by name."""

import random
from enum import IntEnum, StrEnum
from io import BytesIO

import pytest

from leaderboard import Column, InvalidInput, StoreError
from tests.support.fixtures import blocking, shared
from tests.support.helpers import scores
from tests.support.work import work_of
from tests.test_upgrade import commit, old, open_in, release  # noqa: F401

TIME = Column("Time", format="time", decimals=3)


def name_all(store, names):
    for key, name in names.items():
        store.set_profile(key, {"name": name})


def shown(board):
    return board.display.title, board.display.columns


def test_describe_changes_what_it_is_given_and_no_rank(store):
    board = store.board("b", order="low")
    board.submit_many({"ana": 2, "bo": 1})
    assert shown(board) == (None, ())
    version = board.version
    board.describe(title="Spring Cup", columns=[TIME])
    assert board.version > version
    board.describe(title="Çay Kupası")
    assert shown(store["b"]) == ("Çay Kupası", (TIME,))
    board.describe(title=None)
    assert shown(board) == (None, (TIME,))
    board.describe(columns=None)
    assert (shown(board), scores(board)) == ((None, ()), [("bo", 1), ("ana", 2)])


def test_a_display_belongs_to_all_periods_and_views_and_outlasts_alter(store, clock):
    board = store.periodic("b", cycle="daily", keep=1, segments=("clan",), teams="clan")
    board.previous().describe(title="Cup", columns=(TIME,))
    clock.advance(days=3)
    store.alter("b", ties="key", keep=2).clear()
    for view in (board, board.previous(), board.teams(), board.segment(clan="red")):
        assert shown(view) == ("Cup", (TIME,))
    store.drop("b")
    assert shown(store.board("b")) == (None, ())


def test_a_column_may_be_made_of_enum_members(store):
    word, number = StrEnum("Word", ["time"]).time, IntEnum("Number", ["one"]).one
    store.board("b").describe(columns=[Column(word, word, number, word)])
    (column,) = store["b"].display.columns
    assert repr(column) == repr(Column("time", "time", 1, "time"))


@pytest.mark.parametrize(
    "fields", [("",), (None,), ("a", "date"), ("a", "time", -1), ("a", "time", 16),
               ("a", "time", 1.5), ("a", "time", True), ("a", "time", 1, ""), ("a\0",)]
)  # fmt: skip
def test_bad_columns(fields):
    with pytest.raises(InvalidInput):
        Column(*fields)


def test_a_bad_description_changes_nothing(store):
    board = store.board("b")
    board.describe(title="Cup", columns=[TIME])
    for title in ("", 7, "x" * 300, "\ud800"):
        with pytest.raises(InvalidInput, match="title"):
            board.describe(title=title, columns=None)
    for columns in (TIME, "Time", ["Time"], [TIME, TIME], {TIME}, 1, 0, False, ""):
        with pytest.raises(InvalidInput, match="columns"):
            board.describe(title="Other", columns=columns)
    assert shown(board) == ("Cup", (TIME,))


def test_case_and_accents_do_not_matter(store):
    names = {
        "z": "Zoë Müller",
        "s": "SØREN Straße",
        "l": "Łukasz",
        "g": "Οδυσσεύς",
        "j": "山田 太郎",
    }
    name_all(store, names)
    wanted = {
        "z": ["zoe", "ZOË", "zoe\u0308", "mul", "  Zoe   MÜ"],
        "s": ["soren", "søren", "STRASSE"],
        "l": ["luk", "ŁUK"],
        "g": ["ΟΔΥΣ", "οδυσσευσ"],
        "j": ["山", "太郎"],
    }
    for key, texts in wanted.items():
        assert [store.find(text) for text in texts] == [[key]] * len(texts)
    assert store.find("oe") == store.find("") == store.find(" - ") == []


def test_the_four_forms_of_turkish_i_are_one(store):
    name_all(store, {letter: f"{letter}pek" for letter in "iIıİ"})
    for letter in "iIıİ":
        assert sorted(store.find(f"{letter}p")) == sorted("iIıİ")


def test_whole_names_come_first(store):
    name_all(store, {"e": "Bo Anand", "d": "Anabel", "c": "Bo Ana", "b": "Ana Bo", "a": "Ana"})
    for limit in range(7):
        assert store.find("ana", limit) == list("abcde")[:limit]


def test_both_names_count_and_a_player_is_found_once(store):
    store.set_profile(7, {"name": "Ana Ana-Lee", "display_name": "Ana", "city": "Paris"})
    store.set_profile("7", {"name": 5, "display_name": "the_lee"})
    for key, profile in enumerate([["Ana"], "Ana", {"name": None}, {"name": ["Ana"]}]):
        store.set_profile(key, profile)
    assert (store.find("ana"), set(store.find("lee")), store.find("paris")) == ([7], {7, "7"}, [])


def test_every_word_of_a_long_name_finds_it(store):
    words = "Pablo Diego José Francisco de Paula Juan Nepomuceno Cipriano Ruiz Picasso"
    name_all(store, {"p": words, "wide": "𠮷" * 200, "many": "ﷺ " * 500})
    assert [store.find(word) for word in [*words.split(), words]] == [["p"]] * 12
    assert (store.find("𠮷" * 200), store.find("ﷺ")) == (["wide"], ["many"])


def test_many_players_with_one_name(store):
    name_all(store, dict.fromkeys(range(30), "Ana Ana"))
    store.set_profile("last", {"name": "Bo Anabel"})
    assert len(set(store.find("ana"))) == 20
    assert store.find("ana", 31)[-1] == store.find("ana", 10**30)[-1] == "last"


def test_find_follows_renaming_and_erasing(store):
    rng, names = random.Random(3), {}
    for _ in range(60):
        key = rng.choice(["a", "b", "bo", 1])
        names[key] = rng.sample(["ana", "an", "bo"], rng.randrange(3))
        if names[key]:
            store.set_profile(key, {"name": " ".join(names[key])})
        else:
            store.erase(key) if rng.random() < 0.5 else store.set_profile(key, None)
        for text in ("an", "ana", "b"):
            expected = {k for k, words in names.items() if any(w.startswith(text) for w in words)}
            assert set(store.find(text)) == expected


@pytest.mark.parametrize("way", ["copy", "dump"])
@pytest.mark.parametrize("overwrite", [False, True])
@blocking
def test_names_and_displays_travel(store, other_place, way, overwrite):
    target = other_place.open()
    name_all(store, {"a": "Ana Şen", 2: "Bo"})
    name_all(target, {"a": "Old"})
    store.board("b").describe(title="Cup", columns=[TIME])
    if way == "copy":
        store.copy_to(target, overwrite=overwrite)
    else:
        store.dump(stream := BytesIO())
        target.load(BytesIO(stream.getvalue()), overwrite=overwrite)
    assert (target.find("bo"), shown(target["b"])) == ([2], ("Cup", (TIME,)))
    assert (target.find("sen"), target.find("old")) == ((["a"], []) if overwrite else ([], ["a"]))


@shared
def test_names_from_the_first_release_are_found(place, old):  # noqa: F811
    open_in(old, address := place.address())
    old("store.set_profile('a', {'name': 'Ana Şen Kjær'}), store.board('b'), store.close()")
    with place.open(address, readonly=True) as reader:
        assert reader.find("sen") == ["a"]
        with pytest.raises(StoreError, match="readonly"):
            reader["b"].describe(title="Cup")
    store = place.open(address)
    assert store.find("sen") == store.find("kjaer") == ["a"]
    name_all(store, {"a": "Bo"})
    assert (store.find("sen"), store.find("bo")) == ([], ["a"])


@blocking
def test_find_costs_the_same_among_any_number_of_names(place, store):
    def cost(size):
        name_all(store, {n: f"Ana {n}" for n in range(size)})
        store.find("an", 5)
        return work_of(lambda: store.find("an", 5), place.servers)

    small = cost(10)
    assert cost(400) <= 1.3 * small


def test_bad_input_to_find(store):
    name_all(store, {"a": "Ana"})
    for arguments in [(None,), (7,), (b"ana",), ("ana", -1), ("ana", 1.5), ("ana", None)]:
        with pytest.raises(InvalidInput):
            store.find(*arguments)
    for text in ("\ud800", "\0", "\U0010ffff", "*", "a" * 10**6):
        assert store.find(text) == []


@pytest.mark.parametrize("name", ["@ana", "★Ana★", "d'Ana", "xX~ana~Xx"])
def test_ornaments_are_no_part_of_a_word(store, name):
    store.set_profile("a", {"name": name})
    assert store.find("ana") == store.find(name) == ["a"]
