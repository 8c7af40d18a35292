"""`leaderboard import` against `csv.reader` and `submit_many`, each as a process of its own."""

import random
import string
import subprocess
import sys

import pytest

from benchmarks.workload import MILLION, at_scale, race

PEER = """
import csv, sys
from datetime import datetime
from leaderboard import Submission, connect

with open(sys.argv[1], newline="", encoding="utf-8") as file, connect(sys.argv[2]) as store:
    rows = csv.reader(file, delimiter={separator!r})
    next(rows)
    store.board("b").submit_many({item} for row in rows)
"""

# The header, a row from its number and a random score, and what the peer makes of a row.
SHEETS = {
    "plain": ("name,score", lambda n, score: f"player{n},{score}", "(row[0], int(row[1]))"),
    "accents, decimal commas": (
        "name;score",
        lambda n, score: f"Zoë {n};{score // 10},{score % 10}",
        "(row[0], float(row[1].replace(',', '.')))",
    ),
    "thousands": (
        "name\tscore",
        lambda n, score: f"player{n}\t{score:,}.5",
        "(row[0], float(row[1].replace(',', '')))",
    ),
    "dates": (
        "name,score,at",
        lambda n, score: f"player{n},{score},2021-03-28T12:00:{n % 60:02}.{n // 60:06}Z",
        "Submission(row[0], int(row[1]), at=datetime.fromisoformat(row[2]))",
    ),
}


def sides(folder, kind, size, to_file):
    """Our side and the peer's, for `race`. Every run has a new store."""
    header, line, item = SHEETS[kind]
    dice, sheet = random.Random(1), folder / f"{size}.csv"
    with sheet.open("w", encoding="utf-8") as file:
        file.write(f"{header}\n")
        file.writelines(f"{line(n, dice.randrange(MILLION))}\n" for n in range(size))
    store = folder / "store.db" if to_file else "memory://"

    def run(*arguments):
        subprocess.run([sys.executable, *arguments, store], check=True, stdout=subprocess.DEVNULL)
        (folder / "store.db").unlink(missing_ok=True)

    peer = PEER.format(separator=header[4], item=item)
    return {
        "ours": (run, lambda: [("-m", "leaderboard", "import", "b", sheet, "--store")]),
        "peer": (run, lambda: [("-c", peer, sheet)]),
    }


# In memory no disk time hides the cost of reading.
@pytest.mark.parametrize(
    ("kind", "store"), [("plain", "file"), *((kind, "memory") for kind in SHEETS)]
)
def test_a_million_rows(benchmark, target, tmp_path, kind, store):
    took = race(benchmark, 3, **sides(tmp_path, kind, MILLION, store == "file"))
    name = f"import 1M rows ({kind}) to {store} / csv.reader + submit_many"
    target(name, took["ours"] / 1e6, took["peer"] / 1e6, "s", at_most=3)


def test_names_against_ids(benchmark, target, tmp_path):
    """Keys without a digit are indexed by each of their words, and ids are not."""
    dice, size = random.Random(1), 200_000

    def word():
        return "".join(dice.choices(string.ascii_lowercase, k=dice.randint(4, 8))).title()

    def command(kind, *arguments):
        line = [sys.executable, "-m", "leaderboard", *arguments, "--store", f"{kind}.db"]
        subprocess.run(line, check=True, stdout=subprocess.DEVNULL, cwd=tmp_path)

    def import_anew(kind):
        (tmp_path / f"{kind}.db").unlink(missing_ok=True)
        command(kind, "import", "b", f"{kind}.csv")

    runs = {}
    for kind, ending in (("names", ""), ("ids", "7")):
        rows = (f"{word()} {word()}{ending},{dice.randrange(MILLION)}\n" for _ in range(size))
        (tmp_path / f"{kind}.csv").write_text("name,score\n" + "".join(rows), encoding="utf-8")
        runs[f"{kind} import"] = import_anew, [(kind,)].copy
        runs[f"{kind} top"] = command, [(kind, "top", "b")].copy
    took = race(benchmark, 3, **runs)
    for call in ("import", "top"):
        seconds = (took[f"{kind} {call}"] / 1e6 for kind in ("names", "ids"))
        target(f"{call} with 200k names / with ids", *seconds, "s")
    sizes = ((tmp_path / f"{kind}.db").stat().st_size / 1e6 for kind in ("names", "ids"))
    target("a file of 200k names / of ids", *sizes, "MB")


@at_scale
def test_ten_million_rows(benchmark, target, tmp_path):
    small, large = (sides(tmp_path, "plain", size, True) for size in (MILLION, 10 * MILLION))
    took = race(benchmark, 1, small=small["ours"], large=large["ours"], peer=large["peer"])
    ours = took["large"] / 1e6
    target("import 10M rows / 1M rows", ours, took["small"] / 1e6, "s", at_most=12, note="about 10")
    target("import 10M rows / csv.reader + submit_many", ours, took["peer"] / 1e6, "s", at_most=3)
