"""Seasons, late results and the score that a promotion needs."""

from datetime import UTC, datetime, timedelta

import pytest

PAST = "2020-01-05,2020-03-09T12:00:00+03:00,2020-06-01"


def test_the_dates_are_in_the_boards_zone_and_are_shown_as_typed(cli, at_store):
    created = cli(f"create s --cycle {PAST} --tz Europe/Istanbul {at_store}")
    assert f"cycle={PAST} tz=Europe/Istanbul" in created.out
    [board] = cli.json(f"boards {at_store}")
    assert board["rules"]["cycle"][0] == datetime(2020, 1, 4, 21, tzinfo=UTC).timestamp()
    cli(f"alter s --cycle '{PAST}, 1 Jan 2150' {at_store}")
    assert f"cycle={PAST},2150-01-01 " in cli(f"boards {at_store}").out
    assert "in 2020-06-01T00:00:00+03:00" in cli(f"submit s ana 1 {at_store}").out
    assert cli(f"top s {at_store}").err == ""


@pytest.mark.parametrize(
    ("cycle", "cause"),
    [
        ("2027-01-05", "the dates between seasons"),
        ("2027-01-05,", "the date is missing"),
        ("2027-01-05,soon", "'soon' is not a date"),
        ("2027-03-09,2027-01-05", "must be in order"),
    ],
)
def test_bad_dates_create_nothing(cli, cycle, cause):
    assert cause in cli.fails(f"create s --cycle {cycle}")
    assert cli.files() == []


def test_a_season_is_named_by_its_key_or_its_first_day(cli):
    cli(f"create s --cycle {PAST} --tz Europe/Istanbul")
    cli("submit s ana 5 --at 2020-04-01")
    for period in "2020-03-09", "2020-03-09T12:00:00+03:00", "previous":
        assert cli.scores(f"top s --period {period}") == [("ana", 5)]
    assert "such as 2020-01-05, 2020-03-09T12" in cli.fails("top s --period 2020-04-01")


@pytest.mark.parametrize(
    ("cycle", "reason"),
    [
        ("2150-01-01,2151-01-01", "the first season starts on 2150-01-01"),
        ("2020-01-01,2021-01-01", "the last season ended on 2021-01-01"),
    ],
)
def test_outside_the_seasons_commands_say_why_there_is_nobody(cli, cycle, reason):
    cli(f"create s --cycle {cycle} --keep 2")
    for command in "top s", "export s", "show s ana", "remove s ana", "clone s copy":
        assert reason in cli.run(command).err, command
    for command in "submit s ana 1", "set s ana 1", "import s -":
        said = cli.fails(command, stdin="name,score\nana,1\n")
        assert "takes no submits" in said
        assert "1700" not in said
        assert "2200" not in said


def test_an_import_with_a_row_outside_the_seasons_names_its_line(cli, at_store):
    cli(f"create s --cycle 2020-01-01,2021-01-01 {at_store}")
    text = "name,score,date\nana,1,2020-01-01\n"
    said = cli.fails(f"import s - {at_store}", stdin=text + "bo,2,2021-01-01\n")
    assert "line 3, date: 2021-01-01 00:00:00+00:00 is outside the seasons" in said
    assert cli.scores(f"top s --period previous {at_store}") == []
    cli(f"import s - {at_store}", stdin=text)
    assert cli.scores(f"top s --period previous {at_store}") == [("ana", 1)]


def test_a_late_result_counts_until_the_rule_is_taken_away(cli):
    closed = datetime.now(UTC) - timedelta(hours=1)
    assert "late=2d" in cli("create cup --late 2d --closes", closed.isoformat()).out
    before = (closed - timedelta(seconds=2)).isoformat()
    assert cli.scores("submit cup ana 5 --at", before) == [("ana", 5)]
    assert "late" not in cli("alter cup --no-late").out
    assert "closed" in cli.fails("submit cup ana 6 --at", before)


def test_a_promotion_can_need_a_score(cli):
    cli("create xp --cycle yearly --tiers tin,gold --size 5 --promote 1 --promote-from 10")
    cli("submit xp ana 9")
    assert "staying in tin" in cli("show xp ana").out
    cli("alter xp --no-promote-from")
    assert "going up from tin" in cli("show xp ana").out
