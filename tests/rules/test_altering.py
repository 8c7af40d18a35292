"""Which rules a board in use may change."""

from datetime import timedelta

import pytest

from leaderboard import InvalidInput, Rules
from tests.support.helpers import utc

DAY = timedelta(days=1)
WEEKLY = {"cycle": "weekly"}
SEASONS = {"cycle": 14 * DAY, "start": utc(2026, 1, 5)}
ROLLING = {"window": 7 * DAY, "step": DAY}


@pytest.mark.parametrize(
    ("rules", "changes"),
    [
        ({"cap": 3}, {}),
        ({}, {"order": "low", "update": "add", "ties": "key", "ranks": "dense", "token_ttl": 5}),
        ({"order": ("high", "low")}, {"order": ["low", "low"]}),
        ({"cap": 3}, {"cap": None, "segments": ["clan"]}),
        ({"segments": ["clan"]}, {"segments": ()}),
        (WEEKLY, {"keep": 4, "settles": True}),
        (WEEKLY | {"keep": 4, "settles": True}, {"keep": None, "settles": False}),
        (ROLLING, {"window": 30 * DAY}),
    ],
)
def test_the_changes_apply_and_the_rest_stays(rules, changes):
    assert Rules.of(rules).altered(changes) == Rules.of(rules | changes)


@pytest.mark.parametrize("rules", [{"keys": int}, WEEKLY, SEASONS, ROLLING, {"cycle": str}])
def test_present_values_may_be_passed_in_any_spelling(rules):
    present = Rules.of(rules)
    assert present.altered(rules) == present.altered(present.as_dict()) == present


@pytest.mark.parametrize(
    ("rules", "name", "value"),
    [
        ({}, "keys", int),
        ({}, "order", ("high",)),
        ({"order": ("high",)}, "order", "high"),
        ({"order": ("high", "low")}, "order", ("high", "low", "low")),
        ({}, "cycle", "daily"),
        (WEEKLY, "cycle", "daily"),
        (WEEKLY, "cycle", None),
        (WEEKLY, "cycle", str),
        (WEEKLY, "tz", "Asia/Tokyo"),
        (WEEKLY, "week_start", "sunday"),
        (SEASONS, "start", utc(2026, 1, 6)),
        ({}, "window", DAY),
        (ROLLING, "window", None),
        (ROLLING, "step", DAY / 2),
    ],
)
def test_what_gives_stored_values_their_meaning_is_refused_by_name(rules, name, value):
    with pytest.raises(InvalidInput, match=f"^{name} cannot change"):
        Rules.of(rules).altered({name: value})


@pytest.mark.parametrize(
    ("rules", "changes", "cause"),
    [
        ({}, {"colour": "red"}, "'colour'"),
        ({}, {"cap": 0}, "cap must be"),
        ({}, {"keep": 3}, "need a cycle"),
        ({"cap": 3}, {"update": "add"}, "cap cannot go with"),
        (ROLLING, {"window": DAY * 1.5}, "whole number of steps"),
    ],
)
def test_changes_are_checked_alone_and_with_the_rest(rules, changes, cause):
    with pytest.raises(InvalidInput, match=cause):
        Rules.of(rules).altered(changes)
