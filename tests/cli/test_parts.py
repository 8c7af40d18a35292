"""Commands on a board whose scores are made of parts."""

import pytest


@pytest.fixture
def series(cli, at_store):
    cli(f"create s --parts 2 --history 1d {at_store}")
    for each in "ana 4 --part spa", "ana 9 --part monza", "ana 6 --part imola", "bo 3 --part spa":
        cli(f"submit s {each} {at_store}")
    return lambda: cli.scores(f"top s {at_store}")


def test_parts_marks_those_that_count(cli, at_store, series):
    assert series() == [("ana", 15), ("bo", 3)]
    assert cli(f"parts s ana {at_store}").out.splitlines() == [
        *("Part   Score  Counts", "monza      9  yes", "imola      6  yes", "spa        4")
    ]
    assert cli.json(f"parts s bo {at_store}") == [{"part": "spa", "score": 3, "counts": True}]
    assert "no score" in cli.fails(f"parts s cy {at_store}")
    cli(f"alter s --parts all {at_store}")
    assert series() == [("ana", 19), ("bo", 3)]


def test_set_remove_and_history_know_the_part(cli, at_store, series):
    assert "imola" in cli(f"history s ana -n 1 {at_store}").out
    assert cli.scores(f"set s ana 1 --part monza {at_store}") == [("ana", 10)]
    assert "who has 6 there" in cli.fails(f"remove s ana --part imola {at_store}", stdin="n\n")
    cli(f"remove s ana --part imola --yes {at_store}")
    assert series() == [("ana", 5), ("bo", 3)]


def test_remove_part_asks_first(cli, at_store, series):
    assert "nothing was changed" in cli.fails(f"remove-part s spa {at_store}", stdin="n\n")
    assert series() == [("ana", 15), ("bo", 3)]
    assert "from 2 players" in cli(f"remove-part s spa {at_store}", stdin="y\n").out
    assert series() == [("ana", 15)]


def test_remove_part_acts_on_one_period(cli):
    cli("create s --parts all --cycle yearly")
    cli("submit s ana 1 --part spa --at 2020-05-01")
    cli("submit s ana 2 --part spa --at 2021-05-01")
    assert "in the current period" in cli.fails("remove-part s spa -y")
    assert "in period 2020" in cli("remove-part s spa --period 2020", stdin="y\n").err
    assert [cli.scores(f"top s --period {year}") for year in (2020, 2021)] == [[], [("ana", 2)]]


def test_a_bad_or_missing_part_changes_nothing(cli, at_store, series):
    cli(f"create plain {at_store}")
    for command, cause in {
        "submit s ana 99": "say which with --part",
        "set s ana 99": "say which with --part",
        "submit s ana 99 --part ''": "part",
        "remove s ana --part sp -y": "no part 'sp'",
        "remove-part s sp -y": "no player has the part 'sp'",
        "submit plain ana 1 --part spa": "without --parts",
        "parts plain ana": "without --parts",
        "remove-part plain spa": "without --parts",
        "alter plain --parts 2": "parts cannot change",
        "create other --parts some": "--parts must be 'all' or a number",
    }.items():
        assert cause in cli.fails(f"{command} {at_store}"), command
    assert series() == [("ana", 15), ("bo", 3)]
    assert cli.scores(f"top plain {at_store}") == []


def test_a_first_submit_with_a_part_creates_a_board_of_parts(cli):
    assert "parts=all" in cli("submit s ana 1 --part a").err
    assert cli.scores("submit s ana 2 --part b") == [("ana", 3)]


def test_a_player_with_too_few_parts_is_told_so_and_can_be_removed(cli):
    cli("create s --order low --parts 2 --cycle yearly")
    reason = "they have 1 of the 2 parts needed"
    assert reason in cli("submit s ana 5 --part a").out
    assert reason in cli("submit s bo 5 --part a --at 2020-05-01").out
    assert reason in cli("parts s bo --period 2020").err
    assert reason in cli.fails("show s ana")
    assert "who has 1 part," in cli("remove s ana", stdin="y\n").err
    assert "no score" in cli.fails("parts s ana")
    assert "ranked from 3 parts on" in cli("alter s --parts 3").err


def test_a_part_stays_text(cli):
    cli("create s --parts all --history 1d")
    cli("submit s ana 1 --part", "=1+\x1b[2J")
    for command in "parts s ana", "history s ana":
        assert "=1+\\x1b[2J" in cli(command).out
        assert "'=1+" in cli(f"{command} --format csv").out
    removed = cli("remove-part s", "=1+\x1b[2J", stdin="y\n")
    assert "\x1b" not in removed.out + removed.err


def test_a_sorted_set_has_no_parts(cli, redis_server):
    redis_server.client.zadd("totals", {"ana": 5})
    cli("create s --parts all")
    assert "a sorted set has none" in cli.fails(f"import-zset {redis_server.url} totals s")
