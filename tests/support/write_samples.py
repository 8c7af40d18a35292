"""Writes the samples of the present format to tests/fixtures."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import leaderboard
from leaderboard.backends.file.log import FORMAT
from tests.support import sample
from tests.support.helpers import ROOT, Clock
from tests.support.servers import RedisServer


def commands(client):
    for key in sorted(client.keys()):
        match client.type(key):
            case b"string":
                yield b"SET", key, client.get(key)
            case b"hash":
                yield b"HSET", key, *(x for pair in client.hgetall(key).items() for x in pair)
            case b"zset":
                yield b"ZADD", key, *(x for each in client.zrange(key, 0, -1) for x in (b"0", each))


def write(stem, fill, folder):
    with leaderboard.connect(folder / "scores.db", clock=(clock := Clock())) as store:
        fill(store, clock)
        store.dump(folder / "dump")
    Path(f"{stem}.sqlite").write_bytes((folder / "scores.db").read_bytes())
    Path(f"{stem}.jsonl").write_bytes((folder / "dump").read_bytes())
    with RedisServer(folder) as server:
        with leaderboard.connect(server.url, clock=(clock := Clock())) as store:
            fill(store, clock)
        lines = [[word.decode("latin-1") for word in each] for each in commands(server.client)]
    Path(f"{stem}.redis.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


if __name__ == "__main__":
    fills = {
        "": sample.fill,
        "-live": sample.fill_live_game,
        "-competitions": sample.fill_competitions,
    }
    for suffix, fill in fills.items():
        with TemporaryDirectory() as folder:
            write(ROOT / "tests" / "fixtures" / f"format-{FORMAT}{suffix}", fill, Path(folder))
