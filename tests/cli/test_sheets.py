"""Files as people save them."""

import csv
import io
import random
from datetime import datetime, time, timedelta

import pytest
from openpyxl import Workbook

CLEAN = [("bo", 12.5), ("007", 3)]


def column(*cells, separator=";"):
    out = io.StringIO()
    rows = [("name", "score"), *((f"p{n}", cell) for n, cell in enumerate(cells))]
    csv.writer(out, delimiter=separator).writerows(rows)
    return out.getvalue()


def in_file_order(found):
    return [value for _, value in sorted(found)]


@pytest.mark.parametrize(
    "text",
    [
        "name,score\n007,3\nbo,12.5",
        '\ufeffNAME , Score \r 007 , 3 \r\r"bo" , "12.5" \r',
        "Score\tPlayer\n3\t007\n \t \n12,5\tbo\n",
        "sep=|\nname|score|\n007|3|\nbo|12.5|\n||\n",
        "Club night, 9.6.2026\nHall, north\n\nSpieler;Punkte\nRenée;DNS\n007;3\nbo;12,5\n",
        "Season,2026\n\nWer,Wieviel\ncy,\n007,3\nbo,12.5\n",
        "Player,2026\n007,3\nbo,12.5\n",
        "bo;12,5\n007;3\ncy;DNF\n",
        "```csv\nname,score\n007,3\nbo,12.5\n```\n",
        "Pos,Name,Club,Points\n1,bo,N,12.5\n2,007,S,3\n,Total,,15.5\n",
        "Club night, 2026\nWer;Wieviel\n007;3,0\nbo;12,5\n",
        "Wer,Wieviel,Notiz\n007,3,\nbo,12½,\ncy,D.N.F.,fell\n",
        "name,score\n,(kg)\n007,3\nWomen\nName,Score\nbo,12.5\ncy,DQ (false start)\n",
        '{"event": {"rows": [{"name": "007", "points": 3}, {"name": "bo", "points": 12.5}]}}',
        '{"007": {"points": 3}, "bo": {"points": 12.5}}',
        "name,score\n007\0,3\nbo,12.5\n",
        '{"name": "007", "points": 3}\n\n{"points": 12.5, "name": "bo"}\n',
        '[\n {"key": "007",\n  "score": "3"},\n {"key": "bo", "score": 12.5}\n]',
    ],
)
def test_layouts_that_need_no_options(cli, text):
    options = "--key 1 --score 2" if text.startswith("bo") else ""
    assert cli.scores(f"rank - {options}", stdin=text) == CLEAN


def test_random_titles_separators_and_names(cli):
    dice = random.Random(5)
    names = ["ana", "Smith, Jo", "O'Neil", "Jürgen Ö.", "=cy", "[b]x[/b]", "a|b", 'A "B" C', "x;y"]
    titles = [[], ["Results"], ["Club night, 9.6.2026", ""], ["Cup; day 2", "Hall, north", ""]]
    for _ in range(60):
        out, extra, mark = io.StringIO(), dice.randrange(2), dice.choice(".,")
        writer = csv.writer(out, delimiter=dice.choice(",;\t|"))
        for title in dice.choice(titles):
            if dice.random() < 0.5:
                out.write(f"{title}\r\n")
            else:
                writer.writerow([title, "", ""][: 2 + extra])
        header = dice.choice([["Name", "Score", "Date"], ["Wer", "Wieviel", "Wann"]])
        writer.writerow(header[: 2 + extra])
        drawn = dice.sample(names, dice.randint(1, 8))
        values = sorted((dice.randrange(2000) / 10 for _ in drawn), reverse=True)
        scores = dict(zip(drawn, values, strict=True))
        for name, score in scores.items():
            writer.writerow([name, str(score).replace(".", mark), "3 Jan 2026"][: 2 + extra])
        named = f"--key {header[0]}" if extra or dice.random() < 0.5 else ""
        outcome = cli.run(f"rank - {named}", stdin=out.getvalue())
        assert outcome.code == 0, (outcome.err, out.getvalue())
        assert dict(cli.scores(f"rank - {named}", stdin=out.getvalue())) == scores, out.getvalue()


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8-sig", ["Zoë", "李伟"]),
        ("utf-16", ["Zoë", "李伟"]),
        ("cp1252", ["Renée", "Søren"]),
        ("cp1254", ["Çağrı", "Şule"]),
        ("cp1251", ["Иван", "Ольга"]),
        ("cp1250", ["Łukasz", "Małgorzata"]),
        ("shift_jis", ["さくら", "山田たろう"]),
        ("ascii", ["+AGEAYg-", "~{ab~}"]),
    ],
)
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_encodings(cli, encoding, names, end):
    cli.write("s.csv", f"name;score{end}{names[0]};2{end}{names[1]};1{end}", encoding)
    assert cli.scores("rank s.csv") == [(names[0], 2), (names[1], 1)]
    assert ("--encoding" in cli("rank s.csv").err) != encoding.startswith(("utf", "ascii"))
    assert "--encoding" not in cli(f"rank s.csv --encoding {encoding}").err


def test_an_accent_far_into_a_long_file(cli):
    cli.write("s.csv", "name,score\n" + "somebody,1\n" * 30_000 + "Zoë,2\n")
    assert cli.scores("rank s.csv")[0] == ("Zoë", 2)


def test_names_that_look_the_same_are_the_same(cli):
    text = "name,score\nZoë B,1\nZoe\u0308 B,2\nZoë\u00a0B,4"
    assert cli.scores("rank - --update add", stdin=text) == [("Zoë B", 7)]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "12,5"], [1.234, 12.5]),
        (["1,234", "12.5"], [1234, 12.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1.234", "0.125"], [1.234, 0.125]),
        (["1\u00a0234,5", "12 000"], [1234.5, 12000]),
        (["1'234.50", "12,34,567"], [1234.5, 1234567]),
        (["12,5", "13.5"], [12.5, 13.5]),
        (["−5", "+3", "1.2E+03", "１２"], [-5, 3, 1200, 12]),
        (["$1,200.00", "-$5"], [1200, -5]),
        (["1:32.090", "59.123", "1:02:03.5", "75:00"], [92.09, 59.123, 3723.5, 4500]),
        (["1:32,090", "59,123"], [92.09, 59.123]),
        (["9007199254740992", "9007199254740991"], [2**53, 2**53 - 1]),
    ],
)
def test_a_column_settles_its_numbers(cli, cells, values):
    assert in_file_order(cli.scores("rank -", stdin=column(*cells))) == values


@pytest.mark.parametrize(
    ("cell", "separator", "point", "comma"),
    [("1,234", ",", 1234, 1.234), ("1,234", ";", 1234, 1.234), ("1.234", ";", 1.234, 1234)],
)
def test_ambiguous_numbers_name_the_option(cli, cell, separator, point, comma):
    text = column("987", cell, separator=separator)
    message = cli.fails("rank -", stdin=text)
    assert all(part in message for part in ("line 3", cell, "--decimal-point", "--decimal-comma"))
    assert dict(cli.scores("rank - --decimal-point", stdin=text))["p1"] == point
    assert dict(cli.scores("rank - --decimal-comma", stdin=text))["p1"] == comma


@pytest.mark.parametrize("separator", [",", "\t"])
def test_three_decimals_throughout_are_decimals(cli, separator):
    text = column("59.123", "58.900", separator=separator)
    assert in_file_order(cli.scores("rank -", stdin=text)) == [59.123, 58.9]


@pytest.mark.parametrize(
    "cell",
    ["abc", "NaN", "inf", "1e999", "#DIV/0!", "1_0", "12²", "1:75", "(5)", "1,2,3", str(2**53 + 1)],
)
def test_a_bad_score_names_its_line(cli, cell):
    assert "line 3, score: " in cli.fails("rank -", stdin=column("1", cell, "2"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("name,score\n", "no row has a score"),
        ("just words\n", "--separator"),
        ("name,score\nana,1\n,2\n", "line 3, name: the row has a score but no key"),
        ("name,score\nana,1,234\nbo,5\n", "line 2: 3 cells"),
        ('name,score,note\nana,1,"oops\nbo,5,\n', "line 2: a quote"),
        ('name,score\n"a\nb",1\n\ncy,x\n', "line 5, score"),
        (f"name,score\nana,1\n{'x' * 257},2\n", "line 3, name"),
        ("ana,5\nbo,oops\ncy,7\n", "line 2, column 2"),
        ("name,score\nana,60\nbo,E\n", "line 3, score"),
        ("Wer,Wieviel\nana,oops\nbo,5\n", "the header may be line 1 or line 2"),
        ("name,score\nana,1\n\nscore,name\n5,bo\n", "line 4, score"),
        ('[{"key": "a", "score": 1}, {"key": null, "score": 2}]', "item 2, key"),
        ("name,score\nana,$5\nbo,€6\n", "line 2"),
        ("name,kills,deaths\nana,1,2\n", "--score COL; the columns are 'name', 'kills', 'deaths'"),
        ("id,name,score\n1,ana,2\n", "--key COL"),
        ('{"key": "a", "score": 1}\n{"key": "b", "sco', "line 2: not valid JSON"),
        ('{"key": "a", "score": 1}\n{"key": "b", "score": true}', "line 2, score"),
        (
            '{"key": "a", "score": 1}\n{"key": "b", "score": NaN}',
            "line 2, score: a score must be finite",
        ),
        ('{"key": "\\ud800", "score": 1}', "line 1, key"),
        ('// Week 1\n{"key": "a", "score": 1}', "line 1: not valid JSON"),
        ('[{"key": "a", "score": 1},', "cut short"),
        (b"PK\x03\x04 cut short", "not a readable .xlsx"),
        (b"\xd0\xcf\x11\xe0", "save it as .xlsx"),
    ],
)
def test_refusals_name_the_cause(cli, text, cause):
    assert cause in cli.fails("rank -", stdin=text)


def test_random_bytes_never_crash(cli):
    dice = random.Random(1)
    pieces = [*",;\t\"\n\n\r\0:.-'{}[] ", "name", "score", "1", "234", "é", "DNS", "\x1b"]
    for _ in range(60):
        text = "".join(dice.choices(pieces, k=dice.randrange(40)))
        for data in (text, f"name,score\n{text}", dice.randbytes(40)):
            assert cli.run("rank -", stdin=data).code in (0, 1)


def test_naming_columns(cli):
    text = "name,run,run,a:b\nana,1,5,7\nbo,2,4,8\n"
    assert "columns 2 and 3" in cli.fails("rank - --score run", stdin=text)
    assert "no column 'nope'" in cli.fails("rank - --score nope", stdin=text)
    assert ":low or :high" in cli.fails("rank - --score run:asc", stdin=text)
    assert cli.scores("rank - --score 3", stdin=text) == [("ana", 5), ("bo", 4)]
    assert cli.scores("rank - --score a:b", stdin=text) == [("bo", 8), ("ana", 7)]


def test_every_skipped_line_is_reported(cli):
    remarks = cli("rank -", stdin=column("1", *["", "dnf", "n/a"] * 10)).err
    assert "skipped line 4: 'p2' has no score (dnf)" in remarks
    assert f"on lines {', '.join(map(str, range(23, 33)))}\n" in remarks


def test_a_player_may_be_called_total(cli):
    assert len(cli.json("rank -", stdin="name,score\na,1\nb,2\nTotal,9\n")) == 3
    assert len(cli.json("rank -", stdin="name,score\na,1000\nb,2000\nTotal,3001\n")) == 3


def dates(cli, cells, options=""):
    text = "name;score;day\n" + "".join(f"p{n};1;{cell}\n" for n, cell in enumerate(cells))
    outcome = cli.run(f"rank - --at day --format csv {options}", stdin=text)
    rows = sorted(csv.DictReader(io.StringIO(outcome.out)), key=lambda row: row["key"])
    return outcome.err if outcome.code else [row["at"][:16] for row in rows]


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-04-03", "2026/4/3", "2026.04.03", "20260403", "2026年4月3日", "46115"),
        *("3 Apr 2026", "April 3rd, 2026", "Fri Apr 3 2026", "03-Apr-26", "3.4.2026", "03.04.26"),
        *("1775174400", "1775174400000", "2026-04-03T03:00+03:00", "3 Apr 2026 12:00 AM UTC"),
        "Fri Apr 03 2026 03:00:00 GMT+0300 (Turkey Time)",
    ],
)
def test_spellings_of_a_date(cli, cell):
    assert dates(cli, [cell]) == ["2026-04-03T00:00"]


def test_day_and_month(cli):
    assert dates(cli, ["03/04/2026", "13/04/2026"])[0] == "2026-04-03T00:00"
    assert dates(cli, ["03/04/2026 6:30 PM", "04/13/2026"])[0] == "2026-03-04T18:30"
    assert dates(cli, ["03/04/2026"], "--day-first") == ["2026-04-03T00:00"]
    assert dates(cli, ["03/04/2026"], "--month-first") == ["2026-03-04T00:00"]
    assert "--day-first or --month-first" in dates(cli, ["03/04/2026", "2026-04-13"])
    assert "--day-first" in dates(cli, ["03 04 2026"])
    assert "line 3" in dates(cli, ["13/04/2026", "04/13/2026"])
    assert "line 2" in dates(cli, ["13/04/2026"], "--month-first")


def test_zones(cli):
    cells = ["2026-07-01 12:00", "2026-07-01T12:00Z", "1 Jul 2026 12:00 CEST"]
    assert dates(cli, cells, "--tz Europe/Berlin") == [f"2026-07-01T{h}:00" for h in (10, 12, 10)]
    assert "line 4, day: say with --tz" in dates(cli, cells)
    assert "Europe/Berlin" in dates(cli, cells, "--tz Europe/Berlinn")


@pytest.mark.parametrize(
    "cell", ["", "soon", "3 Jan", "10:30", "2026", "31.02.2026", "1500-01-01", "2026-13-01"]
)
def test_a_bad_date_names_its_line(cli, cell):
    assert "line 3, day: " in dates(cli, ["2026-01-01", cell])


def test_one_of_several_lists_in_json(cli):
    text = '{"men": [{"name": "bo", "score": 1}], "women": [{"name": "ana", "score": 2}]}'
    assert "read the list 'men'; --sheet" in cli("rank -", stdin=text).err
    assert cli.scores("rank - --sheet women", stdin=text) == [("ana", 2)]


def test_a_header_with_numbers_in_it(cli):
    text = ";1.2.2021.;;Hall\nNr.;Wer;1.;2.;Final\n1;ana;50;60;60\n2;bo;40;-50;40\n"
    assert "--score COL; the columns are 'Nr.', 'Wer'" in cli.fails("rank -", stdin=text)
    assert cli.scores("rank - --score 5", stdin=text) == [("ana", 60), ("bo", 40)]


def test_a_missing_header_is_reported(cli):
    assert "no header, so line 1 counts" in cli("rank -", stdin="Wer,2026\nana,5\n").err


def test_a_workbook(cli):
    book = Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Heat 1")
    for row in [
        ["Club night"],
        [],
        [None, "Driver", "Time", "Date"],
        [None, "ana", time(0, 1, 32, 90_000), datetime(2026, 1, 3)],
        [None, 7, timedelta(seconds=92.09), datetime(2026, 1, 2)],
        [None, "bo", 59.123, "4 Jan 2026"],
        [None, "cy"],
    ]:
        sheet.append(row)
    sheet["B5"].number_format = "000"
    later = book.create_sheet("Heat 2")
    later.append(["Driver", "Time"])
    later.append(["dee", 1])
    book.save("laps.xlsx")
    assert cli.scores("rank laps.xlsx --at date") == [
        ("bo", 59.123),
        ("007", 92.09),
        ("ana", 92.09),
    ]
    remarks = cli("rank laps.xlsx").err
    assert "'Heat 1'" in remarks
    assert "skipped line 7" in remarks
    assert cli.scores("rank laps.xlsx --sheet 'heat 2'") == [("dee", 1)]
    assert "'Heat 2'" in cli.fails("rank laps.xlsx --sheet final")
