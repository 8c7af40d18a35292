import re
import socket
import subprocess
import sys

import leaderboard
from tests.support.helpers import ROOT, utc


def test_a_player_rolls_and_a_missed_week_is_announced(tmp_path):
    path = tmp_path / "game.db"
    with leaderboard.connect(path, clock=utc(2021, 3, 3).timestamp) as store:
        store.periodic("dice:week", cycle="weekly", update="add", keep=8, settles=True).submit(
            "bo", 9
        )
    command = [sys.executable, "-m", "examples.game_server", "--port", "0", "--store", path]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stdout.readline().split()[-1])
            assert server.stdout.readline() == "bo won 2021-W09 with 9\n"
            with socket.create_connection(("127.0.0.1", port), 30) as connection:
                connection.sendall(b"\x1b[2J\nana\nroll\ntop\n")
                connection.shutdown(socket.SHUT_WR)
                again, hello, rolled, top = connection.makefile().read().splitlines()
        finally:
            server.kill()
    assert (again[:9], hello[:10]) == ("Your name", "Hello, ana")
    points = re.fullmatch(r"(\d+)! Rank 1 this week with \1, 1 ever\.", rolled)[1]
    assert top == f"1. ana {points}"
