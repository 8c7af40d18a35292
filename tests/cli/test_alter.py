"""Changing a board's rules from the command line."""

import pytest

from leaderboard import Rules, connect


def stored_rules(cli):
    return cli.json("boards")[0]["rules"]


def test_scores_stay_and_follow_the_new_rules(cli, at_store):
    cli(f"import laps - {at_store}", stdin="name,score\na,50\nb,40\n")
    altered = cli(f"alter laps --order low {at_store}")
    assert altered.out == "Altered 'laps': order=low update=best\n"
    assert cli.scores(f"top laps {at_store}") == [("b", 40), ("a", 50)]


@pytest.mark.parametrize(
    ("created", "options", "rules"),
    [
        ("--cap 3 --ties key", "--ranks dense", {"cap": 3, "ties": "key", "ranks": "dense"}),
        ("--cap 3 --token-ttl 1h", "--no-cap --no-token-ttl", {}),
        ("--segment a", "--segment b,c -y", {"segments": ("b", "c")}),
        ("--segment a", "--no-segments -y", {}),
        ("--cycle daily", "--keep 2 --settles -y", {"cycle": "daily", "keep": 2, "settles": True}),
        ("--cycle daily --keep 2 --settles", "--no-keep --no-settles", {"cycle": "daily"}),
        ("--window 1h --step 5m", "--window 1d", {"window": 86_400, "step": 300}),
    ],
)
def test_only_the_rules_given_change(cli, created, options, rules):
    cli(f"create b {created}")
    cli(f"alter b {options}")
    assert stored_rules(cli) == Rules.of(rules).as_dict()


@pytest.mark.parametrize("repeated", ["--cycle 2w", "--start 2026-01-05", "--keys str"])
def test_a_fixed_rule_may_be_repeated(cli, repeated):
    cli("create b --cycle 2w --start 2026-01-05 --tz Asia/Tokyo")
    before = stored_rules(cli)
    cli(f"alter b {repeated} --keep 3 --yes")
    assert stored_rules(cli) == before | {"keep": 3}


@pytest.mark.parametrize(
    ("created", "options", "lost"),
    [
        ("", "--cap 5", "the players beyond the cap"),
        ("--cap 6", "--cap 5", "the players beyond the cap"),
        ("--cycle daily --keep 3", "--keep 2", "the older periods"),
        ("--window 1d --step 1h", "--window 2h", "the older scores"),
        ("--history 30d", "--history 1d", "the older history"),
        ("--segment country", "--segment club", "each player's country"),
        ("--history 30d", "--no-history", "the history"),
    ],
)
def test_a_change_that_deletes_asks_first(cli, created, options, lost):
    cli(f"create b {created}")
    before = stored_rules(cli)
    assert f"Delete {lost} from 'b'" in cli.fails(f"alter b {options}", stdin="n\n")
    assert stored_rules(cli) == before
    cli(f"alter b {options}", stdin="y\n")
    assert stored_rules(cli) != before


def test_a_tuple_of_one_column_stays_a_tuple(cli):
    with connect("leaderboard.db") as store:
        store.board("b", order=("high",))
    cli("alter b --order low")
    assert stored_rules(cli)["order"] == ["low"]


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("arena", 2, "give a rule to change"),
        ("arena --cap 5 --no-cap", 2, "not both"),
        ("arena --ties key --keys int", 1, "keys cannot change"),
        ("arena --order high,low", 1, "order cannot change"),
        ("arena --window 7d", 1, "window cannot change"),
        ("arena --update add", 1, "cap cannot go with"),
        ("arenas --cap 5", 1, "did you mean 'arena'"),
        ("arena --cap 5 --store other.db", 1, "no store"),
    ],
)
def test_a_refusal_changes_nothing(cli, arguments, code, cause):
    cli("create arena --cap 3")
    assert cause in cli.fails(f"alter {arguments}", code=code)
    assert stored_rules(cli) == Rules(cap=3).as_dict()
