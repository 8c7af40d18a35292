"""Uses an installed package, and each kind of file in it: SQL, Lua and the page."""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import leaderboard

COMMAND = Path(sys.executable).with_name("leaderboard")


def use(address):
    with leaderboard.connect(address) as store:
        board = store.periodic("b", cycle="yearly", tz="Europe/Istanbul")
        assert board.submit("ana", 1).rank == len(board.top()) == 1


def without_extras(folder):
    done = subprocess.run([COMMAND, "demo"], capture_output=True, text=True, check=False)
    assert re.fullmatch(r".*leaderboard-engine\[cli\].*\n", done.stderr), done.stderr
    try:
        use(f"unix://{folder}/redis.sock")
    except leaderboard.StoreError as error:
        message = str(error)
    assert "leaderboard-engine[redis]" in message


def with_all_extras(folder):
    socket = folder / "redis.sock"
    redis = ["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""]
    with subprocess.Popen(redis, stdout=subprocess.DEVNULL) as server:
        try:
            time.sleep(0.5)
            use(f"unix://{socket}")
        finally:
            server.terminate()
    assert b"Top ten" in subprocess.check_output([COMMAND, "demo", "--seconds", "0"])
    assert b"ana" in subprocess.check_output([COMMAND, "rank", "-"], input=b"name;score\nana;1,5\n")
    serve = [COMMAND, "serve", "--port", "0", "--store", folder / "scores.db"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            url, fetch = server.stdout.readline().split()[-1], build_opener(ProxyHandler({})).open
            parts = re.findall(r'(?:src|href)="([^"#]+)"', fetch(url).read().decode())
            assert parts
            assert all(fetch(f"{url}/{part}").read() for part in parts)
            assert b"ana" in fetch(f"{url}/v1/boards/b/entries").read()
        finally:
            server.terminate()


assert "site-packages" in leaderboard.__file__
assert Path(leaderboard.__file__).with_name("py.typed").exists()
with tempfile.TemporaryDirectory() as scratch:
    use("memory://")
    use(Path(scratch, "scores.db"))
    (with_all_extras if sys.argv[1] else without_extras)(Path(scratch))
