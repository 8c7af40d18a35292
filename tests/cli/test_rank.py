"""What `rank` makes of real data, and of its options."""

from itertools import groupby

import pytest

from tests.support.helpers import shared_file, shared_rows


def test_club_night(cli):
    sheet = shared_file("data/sheets/club_night.csv")
    command = "rank --key name --score RESULT --score 'Body weight:low'"
    assert cli.scores(command, sheet) == [
        ("Zoë", [137.5, 59.1]),
        ("Jürgen Ö.", [135, 84.5]),
        ("Søren", [135, 91.9]),
    ]
    assert "skipped line 8: 'Renée' has no score (DNS)\n" in cli(command, sheet).err
    assert cli.files() == []


def test_time_trial(cli):
    sheet = shared_file("data/sheets/time_trial.tsv")
    assert cli.scores("rank --key Player --score Time:low --at Date", sheet) == [
        ("bo", 59.9),
        ("007", 92.09),
        ("ana", 92.09),
        ("=cy", 3723.5),
    ]


@pytest.mark.parametrize("kind", ["driver", "constructor"])
def test_a_season_adds_up(cli, kind):
    standings = shared_rows("f1_2021_standings.csv")
    final = [row for row in standings if (row["after_round"], row["kind"]) == ("22", kind)]
    results = shared_file("data/f1_2021_results.csv")
    found = cli.scores(f"rank --key {kind} --score points --update add", results)
    assert dict(found) == {row["id"]: float(row["points"]) for row in final}


def test_each_segment_is_ranked_on_its_own_rows(cli):
    laps = shared_file("data/f1_2021_fastest_laps.csv")
    found = cli.json("rank --key driver --score time:low --score lap:low --segment round", laps)
    assert [(row["segments"]["round"], row["rank"], row["key"]) for row in found] == [
        (row["round"], int(row["position"]), row["driver"])
        for _, rows in groupby(shared_rows(laps.name), lambda row: row["round"])
        for row in sorted(rows, key=lambda row: int(row["position"]))
    ]


def test_it_prints_everyone_unless_told_otherwise(cli):
    sheet = "name,score\n" + "".join(f"p{n},{n}\n" for n in range(1500))
    assert len(cli("rank -", stdin=sheet).out.splitlines()) == 1501
    assert cli.scores("rank - --top 2", stdin=sheet) == [("p1499", 1499), ("p1498", 1498)]


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("", [("a", 9), ("b", 6)]),
        ("--update add", [("a", 13), ("b", 6)]),
        ("--update replace", [("b", 6), ("a", 4)]),
        ("--score score:low", [("a", 4), ("b", 6)]),
    ],
)
def test_repeated_keys(cli, option, expected):
    sheet = "name,score\na,9\nb,6\na,4\n"
    assert cli.scores(f"rank - {option}", stdin=sheet) == expected
    assert ("--update add" in cli(f"rank - {option}", stdin=sheet).err) == ("update" not in option)


@pytest.mark.parametrize(
    ("option", "keys", "ranks"),
    [
        ("", "azmb", [1, 2, 3, 4]),
        ("--ranks competition", "azmb", [1, 2, 2, 4]),
        ("--ranks dense --ties key", "amzb", [1, 2, 2, 3]),
        ("--at day", "amzb", [1, 2, 3, 4]),
    ],
)
def test_ties(cli, option, keys, ranks):
    sheet = "name,score,day\nz,5,2190-01-02\nm,5,2190-01-01\na,9,2020-01-01\nb,1,2020-01-01\n"
    found = cli.json(f"rank - {option}", stdin=sheet)
    assert [(row["key"], row["rank"]) for row in found] == list(zip(keys, ranks, strict=True))


def test_formats(cli):
    sheet = "Driver,Lap time\n李伟,1:32.090\n=bo,59.955\n"
    assert cli("rank -", stdin=sheet).out.splitlines() == [
        "Rank  Driver  Lap time",
        "   1  =bo     0:59.955",
        "   2  李伟    1:32.090",
    ]
    as_csv = "rank,key,score\r\n1,'=bo,59.955\r\n2,李伟,92.09\r\n"
    assert cli("rank - --format csv", stdin=sheet).out == as_csv
    assert cli("--format csv rank -", stdin=sheet).out == as_csv
    assert cli("rank - --format csv", stdin=as_csv).out == as_csv


def test_spellings_of_a_segment_are_one_but_those_of_a_key_are_not(cli):
    sheet = "name,club,score\nAna,North,1\nana,north.,2\nbo,North,3\n"
    found = cli.json("rank - --segment club", stdin=sheet)
    assert [(row["rank"], row["segments"]["club"]) for row in found] == [
        (rank, "North") for rank in (1, 2, 3)
    ]
    remarks = cli("rank - --segment club", stdin=sheet).err
    assert "line 3, club: took 'north.' as 'North'" in remarks
    assert "'Ana' (line 2) and 'ana' (line 3) count as two players" in remarks


@pytest.mark.parametrize("times", [("1:32:03.1", "+5.2", "+1:02.0"), ("59.9", "+0.2", "+1.1")])
def test_gaps_to_the_winner_are_not_ranked_as_times(cli, times):
    sheet = "Pos,Driver,Time\n1,ana,{}\n2,bo,{}\n3,cy,{}\n".format(*times)
    assert "line 3, Time" in cli.fails("rank - --score time:low", stdin=sheet)
    assert cli.json("rank - --key driver --score pos:low", stdin=sheet)[0]["key"] == "ana"


def test_a_table_has_no_float_noise(cli):
    sheet = "name,score\nana,117.77000000000001\nbo,9007199254740991\n"
    assert cli("rank -", stdin=sheet).out.split()[5::3] == ["9007199254740991", "117.77"]
    assert cli.scores("rank -", stdin=sheet)[1] == ("ana", 117.77000000000001)


def test_merged_rows_are_named(cli):
    sheet = "name,bib,score\nana,1,9\nbo,2,6\nana,3,4\n"
    for command in ("rank -", "import new -", "import new -"):
        remarks = cli(command, stdin=sheet).err
        assert "'ana' has 2 rows (lines 2, 4); the best counts" in remarks
        assert "--key name --key bib" in remarks
    assert "(lines 2, 4); they are added" in cli("rank - --update add", stdin=sheet).err
    apart = cli.scores("rank - --key name --key bib", stdin=sheet)
    assert apart == [("ana 1", 9), ("bo 2", 6), ("ana 3", 4)]
    assert "rows" not in cli("rank - --segment bib", stdin=sheet).err


@pytest.mark.parametrize(
    "sheet",
    [
        "Nombre,Club,Points\nana,N,9\nbo,S,6\n",
        "Club,Nombre,Points\nN,ana,9\nN,bo,6\n",
        "Bib,Sex,Points\n11,F,9\n12,F,6\n",
    ],
)
def test_a_group_is_not_taken_for_the_key(cli, sheet):
    assert "--key COL" in cli.fails("rank -", stdin=sheet)
