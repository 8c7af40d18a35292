"""Which way a score runs, and what the file's own places have to say."""

import random

import pytest


def text(rows):
    return rows.replace(" / ", "\n")


def order(cli, rows, options=""):
    return "".join(key for key, _ in cli.scores(f"rank - {options}", stdin=text(rows)))


def remarks(cli, rows, options=""):
    return cli(f"rank - {options}", stdin=text(rows)).err


@pytest.mark.parametrize(
    ("rows", "expected", "remark"),
    [
        ("name,x / a,5 / b,9 / c,7", "bca", "highest x wins, as nothing in the file"),
        ("name,points / a,5 / b,7 / c,9", "cba", "highest points wins, as its name"),
        ("name,strokes / a,72 / b,70", "ba", "lowest strokes wins, as its name"),
        ("name,x / a,1:05 / b,59", "ba", "as it holds times"),
        ("name,score / a,+2 / b,E / c,-1", "cba", "as it counts from par"),
        ("name,place / a,3 / b,T1 / c,T1", "bca", "as it holds places"),
        ("Pos,name,points / 1,a,5 / 2,b,7", "ab", "lowest points wins, as the places in Pos"),
        ("Pos,name,time / 1,a,1:05 / 2,b,59", "ab", "highest time wins, as the places in Pos"),
        ("Sija,name,score / 1,a,5 / T2,b,7 / T2,c,7", "abc", "as the places in Sija"),
        ("name,overall / a,1 / b,7", "ba", "highest overall wins, as nothing"),
        ("name,attempts / a,1 / b,7", "ba", "highest attempts wins, as nothing"),
        ("Pos,name,x / Gold,a,5 / Silver,b,6 / 3,c,7 / 4,d,8", "abcd", "lowest x wins"),
        ("Pos,name,x / C,a,3 / 1B,b,1 / 2B,c,7", "cab", "highest x wins, as nothing"),
        ("Position,name,x / Keeper,a,1 / Striker,b,7", "ba", "highest x wins"),
    ],
)
def test_the_same_evidence_whether_or_not_the_score_is_named(cli, rows, expected, remark):
    score = rows.partition(" / ")[0].rpartition(",")[2]
    for options in ("", f"--score {score}"):
        assert order(cli, rows, options) == expected
        said = remarks(cli, rows, options)
        assert remark in said
        assert said.count(" wins, as ") == 1


@pytest.mark.parametrize(
    "places",
    [
        *("1 T2 T2 4", "1. 2. 2. 4.", "1st 2nd 2nd 4th", "1 =2 =2 4", "1 2= 2= 4", "1 2-3 2-3 4"),
        *("1 2  4", "1 2 = 4", "#1 #2 #2 #4", "1.0 2.5 2.5 4.0", "1º 2º 2º 4º", "0 1 1 3"),
    ],
)
def test_places_however_written(cli, places):
    rows = zip(places.split(" "), "abcd", (68, 70, 70, 75), strict=True)
    sheet = "Pl.,name,x" + "".join(f" / {place},{key},{x}" for place, key, x in rows)
    assert order(cli, sheet) == "abcd"
    assert len(remarks(cli, sheet).splitlines()) == 1


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ("name,x / a,51.4 / b,51.8 / c,52.6", "lists the lowest first"),
        ("name,score / a,-9 / b,-3 / c,2", "lists the lowest first"),
        ("Player,Score / a,68 / b,70 / c,71", "lists the lowest first"),
        ("Team,Points / a,28 / b,55 / c,71 / d,102 / e,130", "lists the lowest first"),
        ("name,score / a,68 / b,70 / Women / c,69 / d,72", "lists the lowest first"),
        ("name,score / a,-3 / b,-9 / c,+2", "may count strokes"),
        ("name,To Par,Total / a,-3,141 / b,-9,135 / c,2,146", "may count strokes"),
        ("name,x,Total / a,-3,141 / b,-9,135 / c,E,144", "may count strokes"),
        ("name,overall / a,2 / b,1 / c,3", "may hold places"),
        ("name,Cat Pos / a,2 / b,1 / c,7", "its name leaves that open"),
        ("Clt,name,Result / 3,a,53.3 / 2,b,52.0 / 1,c,51.2", "Clt numbers the lowest first"),
        ("Pos,name,x / 2,a,55 / 1,b,54 / 2,c,52 / 1,d,51 / 1,e,49 / 2,f,50", "do not follow it"),
        ("Sija,name,score / 1,a,68 / 2,b,70 / 3,c,75", "Sija numbers the lowest first"),
        ("#,name,score / 1,a,0.11 / 2,b,0.12", "# numbers the lowest first"),
        ("name,play time / a,5 / b,9 / c,7", "its name leaves that open"),
        ("Pos,name,x / 1,a,5 / 2,b,9 / 3,c,7", "do not follow it"),
        ("rank,name,score / 40,a,900 / 12,b,300", "favour the lowest"),
    ],
)
def test_weak_or_conflicting_evidence_stops_until_told(cli, rows, reason):
    score = rows.partition(" / ")[0].rpartition(",")[2]
    for command in ("rank -", f"rank - --score '{score}'", "import b -"):
        message = cli.fails(command, stdin=text(rows))
        assert all(part in message for part in (reason, f"{score}:low", f"{score}:high"))
    assert cli.files() == []
    low, high = (order(cli, rows, f"--score '{score}:{way}'") for way in ("low", "high"))
    assert low == high[::-1]


@pytest.mark.parametrize("word", ["CUT", "MC", "DQ", "Ret", "\\N", "-", "aufgegeben"])
def test_a_row_that_did_not_finish_is_skipped(cli, word):
    rows = f"Pos,name,strokes / 1,a,280 / 2,b,284 / {word},c,152"
    assert order(cli, rows, "--score strokes:low") == "ab"
    assert f"skipped line 4: 'c' has no place (Pos is {word})" in remarks(cli, rows)
    assert order(cli, rows, "--score strokes --place none") == "cab"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("name,score / a,10 / b,20 / c,30", "cba"),
        ("name,score / a,70 / b,68 / c,71", "cab"),
        ("name,score / a,1 / b,2 / c,3 / d,4 / e,5 / f,6", "fedcba"),
        ("name,score / a,100 / b,101 / a,105 / b,110", "ba"),
        (",name,score / 0,a,9 / 1,b,3 / 2,c,5", "acb"),
        ("No.,name,score / 1,a,5 / 2,b,6", "ba"),
    ],
)
def test_an_ordinary_list_of_scores_needs_no_option(cli, rows, expected):
    assert order(cli, rows) == expected


@pytest.mark.parametrize("row", [",c,49.0", "0,c,0", "DSQ1,c,49.0", ",c,50.5"])
@pytest.mark.parametrize("options", ["", "--score time", "--score time:low"])
def test_a_score_that_earned_no_place_does_not_count(cli, row, options):
    rows = f"Pos,name,time / 1,a,50.1 / 2,b,50.9 / {row}"
    assert order(cli, rows, options) == "ab"
    assert "skipped line 4: 'c' has no place in Pos" in remarks(cli, rows, options)
    assert "c" in order(cli, rows, "--score time --place none")


def test_each_heat_has_its_own_rows_without_a_place(cli):
    assert order(cli, "Pos,name,time / 1,a,52 / 2,b,53 / ,x,49 / 1,c,50 / 2,d,51") == "cdab"


def test_places_that_are_only_given_to_the_best(cli):
    assert order(cli, "Pos,name,time / 1,a,50 / 2,b,51 / ,d,59 / ,c,51") == "abcd"


def test_a_status_beside_a_time(cli):
    rows = "name,time,Status / a,2:20:10,Finished / b,2:30:11,- / c,1:02:00,DNF"
    assert order(cli, rows) == "ab"
    assert "skipped line 4: 'c' did not finish (Status is DNF)" in remarks(cli, rows)
    assert order(cli, rows, "--place none") == "cab"
    assert order(cli, "Pos,name,laps,Status / 1,a,57, / 2,b,55,DNF") == "ab"


def test_the_places_settle_a_play_off(cli):
    rows = "Pos,name,Total / 3,c,279 / 2,b,276 / 1,a,276"
    assert order(cli, rows) == "abc"
    cli("create golf --order low")
    cli("import golf -", stdin=text(rows))
    assert [key for key, _ in cli.scores("top golf")] == ["a", "b", "c"]


def test_groups_that_are_listed_from_last_to_first(cli):
    assert order(cli, "Place,name,kg / 2,d,250 / 1,c,300 / 2,b,500 / 1,a,600") == "abcd"


def test_heats_that_are_listed_by_lane(cli):
    rows = "Pos,name,time / 2,e,55 / 1,d,54 / 3,f,56 / 2,b,52 / 1,a,51 / 3,c,53"
    assert order(cli, rows) == "abcdef"


def test_a_missing_round_is_pointed_out_where_the_lowest_total_wins(cli):
    rows = "name,strokes / a,70 / b,78 / a,70"
    assert "fewer rows, such as 'b'" in remarks(cli, rows, "--update add")
    assert "fewer rows" not in remarks(cli, rows, "--update add --score strokes:high")


def test_naming_the_places(cli):
    rows = "name,overall,x / a,2,140.5 / b,1,130.5"
    assert order(cli, rows, "--place overall") == "ba"


def test_words_for_a_score_are_skipped_only_without_a_place(cli):
    rows = "Pos,name,time / 1,a,1:00 / {},b,Aufgegeben"
    assert "skipped line 3: 'b' has no score (Aufgegeben)" in remarks(
        cli, rows.format(""), "--score time"
    )
    assert "line 3, time" in cli.fails("rank - --score time", stdin=text(rows.format(2)))


def test_awarded_points_count_towards_a_total(cli):
    rows = "Pos,name,points / 1,a,8 / 2,b,6 / 1,b,8 / 2,a,6 / DNF,b,1"
    assert order(cli, rows, "--update add") == "ba"


@pytest.mark.parametrize(
    ("rows", "options", "pair"),
    [
        ("Pos,name,x / 1,a,5 / 2,b,7", "--score x:high", "'a' (line 2) ahead of 'b' (line 3)"),
        (
            "Pos,name,x / 2,a,5 / 1,b,5",
            "--score x:low --ties earliest",
            "'b' (line 3) ahead of 'a' (line 2)",
        ),
        ("Pos,name,x / 1,a,5 / 2,b,5", "--score x --ties latest", "'a' (line 2) ahead of 'b'"),
    ],
)
def test_a_contradiction_is_reported(cli, rows, options, pair):
    assert f"unlike this ranking, the file's Pos puts {pair}" in remarks(cli, rows, options)


def test_a_guessed_score_must_give_the_file_s_winner(cli):
    rows = "Pos,name,points,x / 1,a,90,9 / 2,b,95,8 / 3,c,80,7 / 4,d,70,6"
    assert "--score COL" in cli.fails("rank -", stdin=text(rows))
    assert order(cli, rows, "--score x") == "abcd"


def test_a_tie_breaker_has_evidence_of_its_own(cli):
    rows = "Pos,name,total,kg / 1,a,150,80 / 2,b,140,60 / 3,c,140,70"
    assert order(cli, rows, "--score total --score kg") == "abc"
    assert "; then the lowest kg, as" in remarks(cli, rows, "--score total --score kg")


def test_places_that_start_again(cli):
    rows = "Pos,name,class,x / 1,a,M,50 / 2,b,M,52 / 1,c,W,45 / 2,d,W,51"
    assert order(cli, rows) == "cadb"
    assert "also has 'c' (line 4) first" in remarks(cli, rows)
    assert len(remarks(cli, rows, "--segment class").splitlines()) == 1


def test_a_board_s_rule_is_checked_against_the_places(cli):
    cli("create b")
    sheet = text("Pos,name,x / 1,a,5 / 2,b,7")
    assert "puts 'a' (line 2) ahead of 'b'" in cli.fails("import b -", stdin=sheet)
    said = cli("import b - --score x", stdin=sheet).err
    assert "highest x wins, as that is the board's rule" in said
    assert "puts 'a' (line 2) ahead of 'b'" in said


def test_a_time_of_zero_is_pointed_out(cli):
    assert "line 3: a time of 0" in remarks(cli, "name,time / a,2:50:10 / b,0:00:00")


def test_the_file_s_winner_wins_in_any_order_of_rows(cli):
    dice = random.Random(2)
    for _ in range(60):
        values = sorted(dice.sample(range(99), dice.randint(2, 9)), reverse=dice.random() < 0.5)
        rows = [f"{place},p{place},{value}" for place, value in enumerate(values, 1)]
        rows += ["DNF,x,-1", "WD,y,100"]
        dice.shuffle(rows)
        name = dice.choice(["score", "time", "Result"])
        found = cli.scores("rank -", stdin="\n".join([f"Place,name,{name}", *rows]))
        assert [value for _, value in found] == values
