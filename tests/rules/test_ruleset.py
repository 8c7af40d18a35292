from datetime import timedelta

import pytest

from leaderboard import InvalidInput, Leaderboard, Rules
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


def test_a_cap_refuses_adding_for_one_submit_too():
    with pytest.raises(InvalidInput, match="cap"):
        Leaderboard(cap=3).submit("a", 1, update="add")


def test_separate_leaderboards_do_not_share_cursors():
    board = Leaderboard()
    board.submit_many({"a": 1, "b": 2})
    with pytest.raises(InvalidInput, match="another board"):
        Leaderboard().page(1, board.page(1).next)
