"""Published results: F1DB (github.com/f1db/f1db, CC BY 4.0) and football.csv (CC0).

The 47th ICPC World Finals are from github.com/icpc/live-v3 (MIT, © ICPC Live Team),
github.com/xcpcio/board-data (MIT, © XCPCIO) and github.com/pc2ccs/pc2v9 (EPL 2.0).
"""

import random
from collections import Counter, defaultdict
from datetime import UTC, datetime
from itertools import groupby
from operator import itemgetter

from leaderboard import Submission
from tests.support.helpers import scores, shared_rows


def rounds(name):
    return [
        (number, list(rows)) for number, rows in groupby(shared_rows(name), itemgetter("round"))
    ]


def standings():
    tables = defaultdict(dict)
    for row in shared_rows("f1_2021_standings.csv"):
        tables[row["after_round"], row["kind"]][row["id"]] = float(row["points"])
    return tables


def test_formula_one_totals(store):
    published, checked = standings(), 0
    boards = {kind: store.board(kind, update="add") for kind in ("driver", "constructor")}
    for number, results in rounds("f1_2021_results.csv"):
        for kind, board in boards.items():
            for row in results:
                board.submit(row[kind], float(row["points"]))
            for key, points in published[number, kind].items():
                assert board.score(key) == points
                checked += 1
    assert checked == 668
    assert [entry.score for entry in boards["driver"].top(3)] == [395.5, 387.5, 226]


def test_fastest_laps(store):
    checked = 0
    for number, laps in rounds("f1_2021_fastest_laps.csv"):
        board = store.board(f"laps:{number}", order=("low", "low"))
        for row in reversed(laps):
            minutes, seconds = row["time"].split(":")
            board.submit(row["driver"], (60 * int(minutes) + float(seconds), int(row["lap"])))
        assert [board.rank(row["driver"]) for row in laps] == [int(row["position"]) for row in laps]
        checked += len(laps)
    assert checked == 403


def test_english_league_table(store):
    table = store.board("league", order=("high", "high", "high"), update="add")
    for match in shared_rows("england_2011-12_matches.csv"):
        home, away = map(int, match["FT"].split("-"))
        for team, won, lost in [(match["Team 1"], home, away), (match["Team 2"], away, home)]:
            table.submit(team, (3 * (won > lost) + (won == lost), won - lost, won))
    assert scores(table.top(2)) == [
        ("Manchester City FC", (89, 64, 93)),
        ("Manchester United FC", (89, 56, 89)),
    ]


def test_monthly_tables_from_shuffled_results(store):
    results, published = shared_rows("f1_2021_results.csv"), standings()
    last_round = {row["date"][:7]: row["round"] for row in results}
    tables = []
    for seed in (1, 2):
        monthly = store.periodic(f"monthly{seed}", cycle="monthly", update="add")
        random.Random(seed).shuffle(results)
        monthly.submit_many(
            Submission(
                row["driver"],
                float(row["points"]),
                at=datetime.fromisoformat(row["date"]).replace(tzinfo=UTC),
            )
            for row in results
        )
        assert monthly.keys() == list(last_round)
        tables.append([list(monthly.period(month)) for month in last_round])
    assert tables[0] == tables[1]
    before = {}
    for table, number in zip(tables[0], last_round.values(), strict=True):
        after = published[number, "driver"]
        gained = {key: total - before.get(key, 0) for key, total in after.items()}
        assert {e.key: e.score for e in table if e.score} == {k: v for k, v in gained.items() if v}
        before = after


def test_the_best_eleven_rounds_of_1988(store):
    series = store.board("series", parts=11)
    for row in shared_rows("f1_1988_results.csv"):
        series.submit(row["driver"], float(row["points"]), part=row["round"])
    published = {
        row["driver"]: float(row["points"]) for row in shared_rows("f1_1988_standings.csv")
    }
    assert {entry.key: entry.score for entry in series if entry.score} == published
    assert scores(series.top(2)) == [("ayrton-senna", 90), ("alain-prost", 87)]
    assert store.alter("series", parts="all").top(1)[0].key == "alain-prost"


def solves(submissions, verdict):
    """(minute, team, problem, penalty) of each first accepted submission, by that column."""
    rejections, found = Counter(), {}
    for row in submissions:
        slot, minute = (row["team"], row["problem"]), int(row["ms"]) // 60_000
        if row[verdict] == "AC":
            found.setdefault(slot, (minute, *slot, minute + 20 * rejections[slot]))
        rejections[slot] += row[verdict] != "CE"
    return list(found.values())


def test_the_icpc_world_finals_with_a_frozen_last_hour(store):
    contest = store.board("contest", order=("high", "low"), parts="all")
    submissions, public = shared_rows("icpc_wf47_submissions.csv"), None
    for minute, team, problem, penalty in solves(submissions, "final_verdict"):
        if minute >= 240 and public is None:
            public = store.clone("contest", "public")
        contest.submit(team, (1, penalty), part=problem)
    standings = shared_rows("icpc_wf47_standings.csv")
    published = [(row["team"], (int(row["solved"]), int(row["penalty"]))) for row in standings]
    assert len(published) == 130
    assert [(team, contest.score(team) or (0, 0)) for team, _ in published] == published
    assert scores(contest.top(12)) == published[:12]
    shown = defaultdict(dict)
    for _, team, problem, penalty in solves(submissions, "public_verdict"):
        shown[team][problem] = 1, penalty
    assert {entry.key: public.parts(entry.key) for entry in public} == shown
    assert dict(scores(public)) == {
        team: (len(its), sum(penalty for _, penalty in its.values())) for team, its in shown.items()
    }
