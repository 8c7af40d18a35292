"""`rank` and `import` with --part and --parts."""

from datetime import date

import pytest
from openpyxl import Workbook

from tests.support.helpers import shared_file, shared_rows

SERIES = "name,round,points\nana,1,4\nana,2,9\nana,3,6\nbo,1,9\nbo,2,7\n"
STAGES = (
    "name,stage,time\nana,a,1:00.5\nana,b,2:00.25\nana,c,3:00\nbo,a,0:59\ncy,b,1:30\ncy,c,1:29\n"
)


def parts_of(cli, arguments):
    return {each["part"]: each["score"] for each in cli.json(f"parts {arguments}")}


def test_formula_1_in_1988(cli, at_store):
    file = shared_file("data/f1_1988_results.csv")
    options = "--key driver --score points --part round"
    published = {row["driver"]: int(row["points"]) for row in shared_rows("f1_1988_standings.csv")}
    ranked = cli.scores(f"rank {options} --parts 11", file)
    assert ranked[:2] == [("ayrton-senna", 90), ("alain-prost", 87)]
    assert {driver: points for driver, points in ranked if points} == published
    assert len(published) == 17
    assert "skipped" not in cli(f"import f1 {options} --parts 11 {at_store}", file).err
    assert cli.scores(f"top f1 -n 99 {at_store}") == ranked
    assert cli.scores(f"rank {options} -n 1", file) == [("alain-prost", 105)]


def test_formula_1_in_2021_with_its_sprints_and_half_points(cli):
    file = shared_file("data/f1_2021_results.csv")
    ranked = cli.scores("rank --key driver --score points --part round --update add -n 3", file)
    assert [points for _, points in ranked] == [395.5, 387.5, 226]


def test_a_contest_of_two_columns(cli):
    lines, rejections, solved = ["team,problem,solved,penalty"], {}, set()
    for row in shared_rows("icpc_wf47_submissions.csv"):
        task, verdict = (row["team"], row["problem"]), row["final_verdict"]
        if task not in solved and verdict == "AC":
            solved.add(task)
            minutes = int(row["ms"]) // 60_000 + 20 * rejections.get(task, 0)
            lines.append(f"{task[0]},{task[1]},1,{minutes}")
        else:
            rejections[task] = rejections.get(task, 0) + (verdict != "CE")
            lines.append(f"{task[0]},{task[1]},0,0")
    options = "--key team --score solved --score penalty --part problem"
    ranked = cli.scores(f"rank - {options}", stdin="\n".join(lines))
    published = shared_rows("icpc_wf47_standings.csv")
    totals = {row["team"]: [int(row["solved"]), int(row["penalty"])] for row in published}
    assert totals.pop("870663") == [0, 0]  # They submitted nothing.
    assert dict(ranked) == totals
    assert ranked[:12] == list(totals.items())[:12]  # Below the medals, places are shared.
    cli(f"import icpc - {options}", stdin="\n".join(lines))
    assert cli.scores("top icpc -n 200") == ranked


@pytest.mark.parametrize(
    ("options", "ranked"),
    [
        ("", [("ana", 19), ("bo", 16)]),
        ("--parts all", [("ana", 19), ("bo", 16)]),
        ("--parts 2", [("bo", 16), ("ana", 15)]),
    ],
)
def test_how_many_parts_count(cli, options, ranked):
    assert cli.scores(f"rank - --part round {options}", stdin=SERIES) == ranked


@pytest.mark.parametrize(
    ("options", "text", "cause"),
    [
        ("--parts 2", SERIES, "--parts needs --part COL"),
        ("--part race", SERIES, "no column 'race'; the columns are 'name', 'round', 'points'"),
        ("--part name --key name", SERIES, "both key and part"),
        ("--part points --score points", SERIES, "both score and part"),
        *(
            (f"--part round --parts {count}", SERIES, "--parts must be 'all' or a number from 1")
            for count in ("0", "-1", "1001", "1.5", "best", "''")
        ),
        ("--part round", SERIES + "cy, ,3\n", "line 7, round: the row has a score but no part"),
        ("--part round", SERIES + f"cy,{'x' * 300},3\n", "line 7, round: part"),
        ("--part stage", STAGES, "say how many parts count with --parts N"),
        ("--part stage --parts all", STAGES, "stage has 3 parts"),
        pytest.param(
            "--part round",
            "name,round,points\n" + "".join(f"ana,{n},1\n" for n in range(1001)),
            "line 1002, round: 'ana' has over 1,000 parts",
            id="too many",
        ),
    ],
)
def test_a_bad_or_missing_part_changes_nothing(cli, options, text, cause):
    assert cause in cli.fails(f"rank - {options}", stdin=text)
    assert cause in cli.fails(f"import b - {options}", stdin=text)
    assert cli.files() == []


@pytest.mark.parametrize(("update", "total"), [("best", 10), ("replace", 6), ("add", 15)])
def test_the_update_applies_within_a_part_however_that_is_spelled(cli, update, total):
    text = "name,round,points\nana,1,7\nana,1.0,2\nana,01,3\nana,2,3\n"
    ranked = cli(f"rank - --part round --update {update}", stdin=text)
    assert ranked.out.split()[-1] == str(total)
    assert "'ana' has 3 rows for round '1' (lines 2, 3, 4)" in ranked.err
    assert "took '01' as '1'" in ranked.err


def test_parts_that_only_look_alike_stay_apart(cli):
    cli("import b - --part level", stdin="name,level,points\nana,1.1,3\nana,1.10,2\nana,10,1\n")
    assert parts_of(cli, "b ana") == {"1.1": 3, "1.10": 2, "10": 1}


def test_a_workbook_and_json_name_parts_as_text_does(cli):
    book = Workbook()
    for row in ["name", "race", "points"], ["ana", date(1988, 4, 3), 9], ["ana", 2.0, 6]:
        book.active.append(row)
    book.save("races.xlsx")
    cli("import b races.xlsx --part race")
    cli("import b - --part race", stdin='[{"name": "ana", "race": 2.0, "points": 7}]')
    cli("import b - --part race", stdin="name,race,points\nana,1988-04-03,10\n")
    assert parts_of(cli, "b ana") == {"1988-04-03": 10, "2": 7}


def test_a_row_with_a_players_total_is_no_part(cli):
    ranked = cli("rank - --part round -n 1", stdin=SERIES + "ana,Total,19\n")
    assert ranked.out.split()[-2:] == ["ana", "19"]
    assert "skipped line 7: 'ana' sums up other rows" in ranked.err


def test_places_are_of_each_part_in_any_order_of_rows(cli):
    text = "name,race,pos,result\nana,a,2,51\nana,b,1,70\nbo,a,1,50\nbo,b,2,75\ncy,a,3,55\n"
    assert cli.scores("rank - --part race --parts 2", stdin=text) == [("ana", 121), ("bo", 125)]


def test_points_count_without_a_finish(cli):
    text = "name,race,pos,points\nana,a,1,8\nbo,a,2,6\ncy,a,DNF,1\ncy,b,1,8\nbo,b,2,6\nana,b,,7\n"
    assert cli.scores("rank - --part race", stdin=text) == [("ana", 15), ("bo", 12), ("cy", 9)]


def test_a_driver_who_changes_team(cli):
    text = "name,team,round,points\nana,red,1,4\nana,blue,2,1\nbo,blue,1,3\n"
    options = "- --part round --segment team"
    assert cli.scores(f"rank {options}", stdin=text) == [("ana", 4), ("bo", 3), ("ana", 1)]
    assert "team changes for 'ana'" in cli(f"rank {options}", stdin=text).err
    assert "team changes for 'ana'" in cli(f"import b {options}", stdin=text).err
    assert cli.scores("top b --segment blue") == [("ana", 5), ("bo", 3)]


def test_where_the_lowest_wins_those_with_too_few_parts_are_named(cli, at_store):
    remark = "'bo' is not ranked: they have 1 of the 2 parts needed"
    ranked = cli("rank - --part stage --parts 2", stdin=STAGES)
    assert ranked.out.split()[3:] == ["1", "cy", "2:59.00", "2", "ana", "3:00.75"]
    assert remark in ranked.err
    assert remark in cli(f"import b - --part stage --parts 2 {at_store}", stdin=STAGES).err
    later = cli(f"import b - --part stage {at_store}", stdin="name,stage,time\nbo,b,60\ndi,b,1\n")
    assert "'bo'" not in later.err
    assert "'di' is not ranked" in later.err
    assert cli.scores(f"top b -n 1 {at_store}") == [("bo", 119)]


def test_every_unranked_player_is_named(cli):
    text = "name,stage,time\n" + "".join(f"p{n},a,1:00\n" for n in range(25))
    said = cli("rank - --part stage --parts 2", stdin=text).err
    assert all(f"'p{n}'" in said for n in range(25))


def test_parts_are_counted_in_each_period(cli):
    cli("create b --order low --parts 2 --cycle yearly")
    text = "name,stage,time,date\nana,a,5,2020-05-01\nana,b,6,2021-05-01\nana,c,7,2021-06-01\n"
    said = cli("import b - --part stage --score time", stdin=text).err
    assert said.count("not ranked") == said.count("'ana' is not ranked in 2020") == 1
    assert cli.scores("top b --period 2021") == [("ana", 13)]


@pytest.mark.parametrize(("rules", "options"), [("--parts all", "--part round"), ("", "")])
def test_rows_of_different_periods_are_not_said_to_merge(cli, rules, options):
    cli(f"create b --cycle 2020-01-01,2021-01-01,2022-01-01 {rules}")
    rows = ["ana,1,4,2020-05-01", "ana,1,6,2021-05-01", "bo,1,1,2021-05-01", "bo,1,2,2021-05-02"]
    text = "\n".join(["name,round,points,date", *rows])
    said = cli(f"import b - --score points {options}", stdin=text).err
    assert "'bo' has 2 rows" in said
    assert "'ana'" not in said


def test_parts_that_merge_are_not_counted_as_keys(cli):
    text = "name,round,points\n" + "".join(f"ana,{number},1\n" for number in range(8)) * 2
    assert "3 more cases" in cli("rank - --part round", stdin=text).err


def test_a_board_that_exists_keeps_its_parts(cli, at_store):
    cli(f"import b - --part round --parts 2 {at_store}", stdin=SERIES)
    cli(f"create plain {at_store}")
    more = "name,round,points\nana,2,1\nana,4,8\n"
    assert "need --part COL" in cli.fails(f"import b - {at_store}", stdin=more)
    assert "parts=2" in cli.fails(f"import b - --part round --parts 3 {at_store}", stdin=more)
    assert "no parts" in cli.fails(f"import plain - --part round {at_store}", stdin=more)
    assert cli.scores(f"top b {at_store}") == [("bo", 16), ("ana", 15)]
    cli(f"import b - --part round {at_store}", stdin=more)
    assert cli.scores(f"top b {at_store}") == [("ana", 17), ("bo", 16)]
    cli(f"import b - --part round --update replace {at_store}", stdin=more)
    assert parts_of(cli, f"b ana {at_store}") == {"4": 8, "3": 6, "1": 4, "2": 1}


def test_an_export_has_the_totals_and_says_so(cli, at_store):
    cli(f"import b - --part round --parts 2 {at_store}", stdin=SERIES)
    exported = cli(f"export b {at_store}")
    assert "totals" in exported.err
    assert cli.scores("rank -", stdin=exported.out) == [("bo", 16), ("ana", 15)]
    assert "need --part COL" in cli.fails(f"import b - {at_store}", stdin=exported.out)
