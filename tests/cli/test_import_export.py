import csv
import io
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from leaderboard import connect

SHEET = "name,score,country\nana,5,tr\nbo,9,de\n007,7,\n"
AWKWARD = [
    *("=cy", "+1", "-2", "@x", "\t=a", " =a", "'=cy", "''@", "'tis", "007", "7", "Total", "DNS"),
    *(
        "a,b",
        'q" ,r',
        'q"" ;',
        "two\nlines",
        "pad ",
        "Zoe\u0308",
        "Zoë",
        "\x1b[31m",
        "a\\",
        "x;y|z",
    ),
]


def test_import_creates_a_board_and_later_adds_to_it(cli, at_store):
    done = cli(f"import arena - --update add --segment country {at_store}", stdin=SHEET)
    assert done.out == "Imported 3 rows (name, score) into 'arena', which has 3 players.\n"
    cli(f"import arena - {at_store}", stdin="NAME;SCORE;Country\nana;6;de\ncy;1;de\n")
    assert cli.scores(f"top arena --segment de {at_store}") == [("ana", 11), ("bo", 9), ("cy", 1)]


@pytest.mark.parametrize(
    ("last", "options"),
    [
        ("zed,oops,2026-01-01", ""),
        ("zed,1,2190-01-01", "--at day"),
        (f"p1,{2**53},2026-01-01", "--update add"),
    ],
)
def test_a_bad_row_imports_and_creates_nothing(cli, at_store, last, options):
    sheet = "name,score,day\n" + "".join(f"p{n},{n},2026-01-01\n" for n in range(2500)) + last
    assert "line 2502" in cli.fails(f"import arena - {options} {at_store}", stdin=sheet)
    assert cli.files() == []
    cli(f"submit old ana 1 {at_store}")
    assert "line 2502" in cli.fails(f"import old - {options} {at_store}", stdin=sheet)
    assert [(row["name"], row["players"]) for row in cli.json(f"boards {at_store}")] == [("old", 1)]


def test_a_board_keeps_its_rules(cli):
    cli("create laps --order low --ranks dense")
    cli("import laps - --score score", stdin=SHEET)
    assert cli.scores("top laps") == [("ana", 5), ("007", 7), ("bo", 9)]
    for options, cause in {
        "--score score:high": "order='low'",
        "--ranks ordinal": "ranks='dense'",
        "--segment country": "no segment 'country'",
        "--score score --score country": "1 column",
    }.items():
        assert cause in cli.fails(f"import laps - {options}", stdin=SHEET)
    cli("import laps - --update replace", stdin="name,score\nana,50\n")
    assert cli.scores("top laps")[-1] == ("ana", 50)
    assert cli.json("boards")[0]["rules"]["update"] == "best"


def test_integer_keys(cli):
    assert "line 4" in cli.fails("import ids - --keys int", stdin="id,score\n7,1\n-8,2\n007,3\n")
    assert cli.scores("import ids - --keys int", stdin="id,score\n7,1\n") == [(7, 1)]
    assert cli.scores("import ids -", stdin="id,score\n7,2\n") == [(7, 2)]
    assert cli.scores("import again -", stdin=cli("export ids -f jsonl").out) == [(7, 2)]


def test_rows_go_to_the_periods_of_their_dates_in_the_board_s_zone(cli):
    cli("create daily --cycle daily --tz Asia/Tokyo")
    cli("import daily -", stdin="name,score,date\nana,1,2021-03-28 23:30\nbo,2,2021-03-29\n")
    assert cli.scores("top daily --period 2021-03-28") == [("ana", 1)]
    assert cli.scores("export daily --period 2021-03-29") == [("bo", 2)]


@pytest.mark.parametrize("rules", ["--cycle monthly --keep 2", "--window 7d"])
def test_rows_too_old_for_the_board_are_counted(cli, rules):
    cli(f"create recent {rules}")
    lately = datetime.now(UTC) - timedelta(seconds=1)
    done = cli("import recent -", stdin=f"name,score,at\nana,1,2021-01-01\nbo,2,{lately}\n")
    assert "left out 1 row" in done.err
    assert "Imported 1 row" in done.out


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.jsonl", "out.json"])
@pytest.mark.parametrize("order", ["high", "low", ("high", "low")])
def test_export_then_import_gives_the_same_board(cli, name, order):
    with connect("leaderboard.db") as store:
        board = store.board("a", order=order, segments=("country", "=x"))
        for n, key in enumerate(AWKWARD):
            score = 1.125 * (n % 3 + 1) if isinstance(order, str) else (n % 2, -1.125 * (n % 5))
            data = [None, {"k": [n, key]}, -5, "=A1"][n % 4]
            board.submit(key, score, data=data, segments={"country": key if n % 2 else None})
        board.amend("007", segments={"=x": "y"})
    cli("export a", name)
    cli("import b", name)
    assert cli.json("export b") == cli.json("export a")
    assert len(cli.json("export b")) == len(AWKWARD)


def test_exported_text_is_no_formula(cli):
    cli("submit a =cy -5 --segment team=@home")
    row = next(csv.DictReader(io.StringIO(cli("export a").out)))
    assert (row["key"], row["score"], row["team"]) == ("'=cy", "-5", "'@home")


def test_an_empty_board_survives_too(cli):
    cli("create a")
    assert cli.json("import b -", stdin=cli("export a").out) == []


def test_export_asks_before_it_replaces_a_file(cli):
    cli("import a -", stdin=SHEET)
    cli("hide a bo")
    cli.write("out.csv", "precious")
    assert "--yes" in cli.fails("export a out.csv")
    assert "no board" in cli.fails("export nope out.csv --yes")
    assert Path("out.csv").read_text() == "precious"
    assert "the store itself" in cli.fails("export a leaderboard.db --yes")
    assert "left out 1 hidden player" in cli("export a -o out.csv", stdin="y\n").err
    assert cli.scores("rank out.csv") == [("007", 7), ("ana", 5)]
