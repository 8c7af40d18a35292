"""What one would write without this package. None of them checks its input."""

import sqlite3
import threading
import time
from itertools import count

from sortedcontainers import SortedList


class Bare:
    """A dict, a SortedList and a lock."""

    def __init__(self, entries):
        stamps = count(time.time_ns() // 1000)
        self.adopt({key: (-score, next(stamps), key) for key, score in entries})

    def adopt(self, rows):
        self.rows = rows
        self.order = SortedList(rows.values())
        self.lock = threading.Lock()

    def submit(self, key, score):
        with self.lock:
            if old := self.rows.get(key):
                self.order.remove(old)
            row = self.rows[key] = (-score, time.time_ns() // 1000, key)
            self.order.add(row)
            return self.order.bisect_left(row) + 1

    def rank(self, key):
        with self.lock:
            return self.order.bisect_left(self.rows[key]) + 1

    def top(self, n):
        with self.lock:
            return self.order[:n]

    def around(self, key, n):
        with self.lock:
            start = max(0, self.order.bisect_left(self.rows[key]) - n)
            return self.order[start : start + 2 * n + 1]


class Sqlite:
    """In memory, with a covering index in rank order."""

    def __init__(self, entries):
        db = sqlite3.connect(":memory:", isolation_level=None)
        db.execute("CREATE TABLE scores (key TEXT PRIMARY KEY, worst, at) WITHOUT ROWID")
        rows = (
            (key, -score, at) for at, (key, score) in enumerate(entries, time.time_ns() // 1000)
        )
        db.execute("BEGIN")
        db.executemany("INSERT INTO scores VALUES (?, ?, ?)", rows)
        db.execute("CREATE INDEX ranked ON scores (worst, at)")
        db.execute("COMMIT")
        self.run = db.cursor().execute

    def submit(self, key, score):
        place = (-score, time.time_ns() // 1000)
        self.run("UPDATE scores SET worst = ?, at = ? WHERE key = ?", (*place, key))
        return self._rank(place)

    def rank(self, key):
        return self._rank(self._place(key))

    def _place(self, key):
        return self.run("SELECT worst, at FROM scores WHERE key = ?", (key,)).fetchone()

    def _rank(self, place):
        return self.run(
            "SELECT count(*) + 1 FROM scores WHERE (worst, at) < (?, ?)", place
        ).fetchone()[0]

    def top(self, n):
        return self.run(
            "SELECT key, worst, at FROM scores ORDER BY worst, at LIMIT ?", (n,)
        ).fetchall()

    def around(self, key, n):
        place = self._place(key)
        select = "SELECT key, worst, at FROM scores WHERE (worst, at)"
        above = self.run(
            f"{select} < (?, ?) ORDER BY worst DESC, at DESC LIMIT ?", (*place, n)
        ).fetchall()
        below = self.run(
            f"{select} >= (?, ?) ORDER BY worst, at LIMIT ?", (*place, n + 1)
        ).fetchall()
        return self._rank(place), above[::-1] + below


class SortedSet:
    """One Redis sorted set through redis-py. It breaks ties by key, not by time."""

    def __init__(self, client, name, entries):
        self.client, self.name = client, name
        for start in range(0, len(entries), 10_000):
            client.zadd(name, dict(entries[start : start + 10_000]))

    def submit(self, key, score):
        self.client.zadd(self.name, {key: score})
        return self.client.zrevrank(self.name, key)

    def add(self, key, score):
        self.client.zincrby(self.name, score, key)
        return self.client.zrevrank(self.name, key)

    def rank(self, key):
        return self.client.zrevrank(self.name, key)

    def top(self, n):
        return self.client.zrevrange(self.name, 0, n - 1, withscores=True)

    def around(self, key, n):
        start = max(0, self.rank(key) - n)
        return self.client.zrevrange(self.name, start, start + 2 * n, withscores=True)


class Agoragames:
    """PyPI's `leaderboard`. It has our import name, so it runs in an environment of its own."""

    def __init__(self, entries, port):
        from leaderboard.leaderboard import Leaderboard

        self.board = Leaderboard("agoragames", host="127.0.0.1", port=port)
        for start in range(0, len(entries), 10_000):
            self.board.rank_members(
                [part for pair in entries[start : start + 10_000] for part in pair]
            )

    def submit(self, key, score):
        self.board.rank_member(key, score)
        return self.board.rank_for(key)

    def rank(self, key):
        return self.board.rank_for(key)

    def top(self, n):
        return self.board.top(n)

    def around(self, key, n):
        return self.board.around_me(key, page_size=2 * n + 1)
