"""The commands where an extra is not installed. `make test-wheel` tries real installations."""

import subprocess
import sys

import pytest
from openpyxl import Workbook

from tests.support.helpers import ROOT

SHEET_READERS = ["chardet", "openpyxl", "dateutil"]


def run_without(packages, command):
    code = (
        f"import sys; sys.path.insert(0, {str(ROOT)!r}); "
        f"sys.modules.update(dict.fromkeys({packages})); "
        "from leaderboard.__main__ import main; main()"
    )
    return subprocess.run(
        [sys.executable, "-c", code, *command.split()], capture_output=True, text=True, timeout=60
    )


@pytest.mark.parametrize(
    ("absent", "command", "extra"),
    [
        (SHEET_READERS, "rank scores.csv", "cli"),
        (SHEET_READERS, "import arena scores.xlsx", "cli"),
        (SHEET_READERS, "submit arena ana 1 --at 3-Jan-2026", "cli"),
        (["typer"], "top arena", "cli"),
        (["typer"], "serve --port 0", "server"),
        (["typer"], "demo --web --port 0", "server"),
        (["granian"], "serve --port 0", "server"),
    ],
)
def test_a_command_names_the_extra_that_it_lacks(cli, absent, command, extra):
    cli("create arena")
    cli.write("scores.csv", "name,score\nana,1\n")
    Workbook().save("scores.xlsx")
    done = run_without(absent, command)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert line.endswith(f"needs an extra: pip install 'leaderboard-engine[{extra}]'")


def test_other_commands_need_no_sheet_readers(cli):
    cli("create arena")
    done = run_without(SHEET_READERS, "submit arena ana 1.5 --at 2026-01-03T10:00Z")
    assert (done.returncode, done.stderr) == (0, "")
    assert cli.scores("top arena") == [("ana", 1.5)]
