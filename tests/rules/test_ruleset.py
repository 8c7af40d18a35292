import json
from datetime import UTC, timedelta

import pytest

from leaderboard import InvalidInput, Leaderboard, Rules, connect
from leaderboard.rules.keywords import AnyRules, LeagueRules, RankingRules, RollingRules
from leaderboard.rules.ruleset import RULES
from tests.support.helpers import utc

DAY = timedelta(days=1)


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"order": "desc"}, "'high', 'low'"),
        ({"order": ()}, "1 to 8"),
        ({"order": ("high",) * 9}, "1 to 8"),
        ({"update": "sum"}, "'add'"),
        ({"ties": None}, "'earliest'"),
        ({"ranks": ["dense"]}, "'dense'"),
        ({"keys": bytes}, "str or int"),
        ({"segments": "country"}, "tuple"),
        ({"segments": ("a", "a")}, "twice"),
        ({"segments": tuple("abcdefghi")}, "at most 8"),
        ({"cap": 0}, "cap"),
        ({"cap": True}, "cap"),
        ({"cap": 3, "update": "add"}, "cap cannot"),
        ({"cap": 3, "segments": ("a",)}, "cap cannot"),
        ({"cap": 3, "window": DAY, "step": DAY}, "cap cannot"),
        ({"token_ttl": 0}, "token_ttl"),
        ({"window": DAY}, "go together"),
        ({"window": DAY, "step": timedelta(hours=5)}, "whole number of steps"),
        ({"window": DAY, "step": 1}, "at most 20,000"),
        ({"cycle": DAY}, "start"),
        ({"cycle": "daily", "keep": 0}, "keep"),
        ({"cycle": "daily", "week_start": "sunday"}, "weekly"),
        ({"cycle": "daily", "tz": "../etc/passwd"}, "unknown time zone"),
        ({"cycle": "daily", "tz": "Europe"}, "unknown time zone"),
        ({"cycle": str, "keep": 2}, "function"),
        ({"colour": "red"}, "'colour'"),
    ],
)
def test_bad_rules_name_the_cause(rules, cause):
    with pytest.raises(InvalidInput, match=cause):
        Rules.of(rules)


def test_rules_survive_their_stored_form():
    rules = Rules(
        keys=int, order=("low",), cycle=DAY, start=utc(2026, 1, 1, 4, 0, 0, 5), token_ttl=0.5
    )
    assert Rules.from_text(rules.text) == rules


def test_only_rules_that_differ_from_the_default_are_stored():
    assert Rules.of({"order": "high", "cap": None}).text == "{}"
    assert Rules(order=("high",), cap=3).text == '{"cap":3,"order":["high"]}'


def test_the_full_form_gives_the_same_rules():
    rules = Rules.of({"cycle": "weekly", "keep": 3})
    assert list(rules.as_dict()) == list(RULES)
    assert Rules.from_text(json.dumps(rules.as_dict())) is rules


def test_rules_compare_by_value():
    assert len({Rules(token_ttl=DAY), Rules(token_ttl=86_400)}) == 1
    assert Rules(order="high") != Rules(order=("high",))
    assert Rules() != Rules().text


@pytest.mark.parametrize(
    ("keywords", "kinds"),
    [
        (RankingRules, {None}),
        (LeagueRules, {None, "periodic"}),
        (RollingRules, {None, "rolling"}),
        (AnyRules, {None, "periodic", "rolling"}),
    ],
)
def test_the_typed_keywords_are_the_declared_rules(keywords, kinds):
    declared = {name for name, rule in RULES.items() if rule.kind in kinds}
    assert (keywords.__optional_keys__, keywords.__required_keys__) == (declared, set())


@pytest.mark.parametrize("tz", ["localtime", "posixrules", "posix/Asia/Tokyo", "right/UTC"])
def test_a_new_board_refuses_a_zone_that_depends_on_the_machine(tz):
    store = connect("memory://")
    with pytest.raises(InvalidInput, match="use an IANA name"):
        store.periodic("b", cycle="daily", tz=tz)
    assert store.boards() == []


def test_a_stored_board_keeps_such_a_zone(monkeypatch):
    monkeypatch.setattr("leaderboard.rules.zones.ZoneInfo", lambda _: UTC)  # Not all have it.
    given = {"cycle": "daily", "tz": "localtime"}
    rules = Rules.from_text(json.dumps(given))
    rules.require("b", "periodic", given)
    assert rules.calendar().at(0).key == "1970-01-01"
    assert rules.altered(given | {"keep": 2}).tz == "localtime"
    with pytest.raises(InvalidInput, match="depends on the machine"):
        Rules.of(given)


def test_a_cap_refuses_adding_for_one_submit_too():
    with pytest.raises(InvalidInput, match="cap"):
        Leaderboard(cap=3).submit("a", 1, update="add")


def test_separate_leaderboards_do_not_share_cursors():
    board = Leaderboard()
    board.submit_many({"a": 1, "b": 2})
    with pytest.raises(InvalidInput, match="another board"):
        Leaderboard().page(1, board.page(1).next)
