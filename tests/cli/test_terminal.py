"""The command as a process: terminals, pipes, signals and help."""

import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

from leaderboard import connect
from leaderboard.cli.app import app

COMMAND = [sys.executable, "-m", "leaderboard"]
HOSTILE = "[red]x[/red][/b]\x1b]0;title\x07\x9b2J\u202e"


@contextmanager
def started(command, **streams):
    with subprocess.Popen([*COMMAND, *command.split()], **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(descriptor, wanted=None):
    seen = b""
    with suppress(OSError):  # A terminal's way of saying that the other end has closed.
        while not (wanted and wanted in seen):
            assert select.select([descriptor], [], [], 60)[0], seen
            if not (part := os.read(descriptor, 65536)):
                break
            seen += part
    return seen.decode(errors="replace")


@contextmanager
def on_terminal(command, stream="stdout", **streams):
    screen, device = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200", "PYTHONUTF8": "1"}
    with started(command, env=environment, **{stream: device}, **streams) as process:
        os.close(device)
        yield screen, process
    os.close(screen)


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_a_name_does_nothing_in_a_terminal(cli, form):
    cli("submit a", HOSTILE, 1, "--segment", f"team={HOSTILE}")
    with on_terminal(f"top a --format {form}") as (screen, _):
        shown = read_until(screen)
    assert "[red]x[/red][/b]" in shown
    assert not re.search("\x1b]|\x07|\x9b|\u202e", shown)


def test_nor_in_messages(cli):
    outcomes = [
        cli.run("submit a", HOSTILE, 1),
        cli.run("show a", HOSTILE),
        cli.run("remove a", HOSTILE),
        cli.run("rank", HOSTILE),
        cli.run("boards", HOSTILE),
        cli.run("rank -", stdin=f"name,{HOSTILE}\n{HOSTILE},\nbo,{HOSTILE}\ncy,1\ndee,2\n"),
    ]
    for _, out, err in outcomes:
        assert "[red]x[/red]" in out + err
        assert not re.search("\x1b|\x07|\x9b|\u202e", out + err)


def test_progress_goes_to_a_terminal_s_standard_error(cli):
    cli.write("s.csv", "name,score\nana,1\n")
    with on_terminal("rank s.csv -f json", "stderr", stdout=subprocess.PIPE) as (screen, process):
        assert "Reading" in read_until(screen)
        assert json.load(process.stdout) == [{"rank": 1, "key": "ana", "score": 1}]


@pytest.mark.parametrize("kind", ["file", "redis"])
def test_watch_sees_the_owner_s_writes(cli, request, kind):
    url = "game.db" if kind == "file" else request.getfixturevalue("redis_url")
    command = f"top a --watch --interval 0.02 --format json --store {url}"
    with connect(url, prefix=os.environ.get("LEADERBOARD_PREFIX", "")) as game:
        board = game.board("a")
        with started(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            for score in range(4):
                frame = json.loads(read_until(process.stdout.fileno(), b"\n"))
                assert [row["score"] for row in frame] == ([score] if score else [])
                board.submit("ana", score + 1)
            process.send_signal(signal.SIGINT)
            assert (process.wait(60), process.stderr.read()) == (130, b"")


def test_watch_redraws_a_terminal(cli):
    cli("submit a first 1")
    with on_terminal("top a --watch --interval 0.02") as (screen, _):
        read_until(screen, b"first")
        cli("submit a [b]second 2")
        assert "[b]second" in read_until(screen, b"second")


def test_a_closed_pipe_is_no_error_to_report(cli):
    cli.write("s.csv", "name,score\n" + "".join(f"p{n},{n}\n" for n in range(20_000)))
    with started("rank s.csv", stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b" Rank")
        process.stdout.close()
        assert process.stderr.read().count(b"\n") == 1  # Which way the score ran.


def test_an_ascii_locale(cli):
    cli.write("s.csv", "name,score\nZoë,1\n")
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for form, name in {"table": rb"Zo\xeb", "csv": "Zoë".encode()}.items():
        assert name in subprocess.check_output([*COMMAND, "rank", "s.csv", "-f", form], env=plain)


def test_starting_loads_no_heavy_library():
    code = "import sys, leaderboard.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"chardet", "clevercsv", "dateutil", "openpyxl", "redis", "starlette", "sqlite3"}
    assert heavy.isdisjoint(loaded)


@pytest.mark.parametrize("name", ["", *(command.name for command in app.registered_commands)])
def test_help_has_an_example(cli, name):
    assert re.search(rf"Examples?:\s+leaderboard {name}", cli(f"{name} --help").out)


@pytest.mark.parametrize(
    "command",
    ["nope", "top", "top a -n -1", "top a -f xml", "submit a b 1 --nope", "rank - --separator ab"],
)
def test_wrong_usage_exits_with_2(cli, command):
    assert cli.fails(command, code=2).startswith("Error: ")
