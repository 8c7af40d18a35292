"""Replays a workload file on one system, in a process of its own, and prints each call's time.

    python replay.py SYSTEM FILE SECONDS REDIS_PORT

Each line of the file is a name and then triples of call, key and number. The first line loads the
board. Each other line runs for at most SECONDS, and is answered by its name and nanoseconds.
"""

import gc
import sys
import time

import peers


def ours(address, entries):
    from leaderboard import connect

    board = connect(address).board("b", update="replace")
    board.submit_many(entries)
    return board


def sorted_set(entries, port):
    import redis

    return peers.SortedSet(redis.Redis("127.0.0.1", port), "plain", entries)


SYSTEMS = {
    "ours": lambda entries, _: ours("memory://", entries),
    "bare": lambda entries, _: peers.Bare(entries),
    "SQLite": lambda entries, _: peers.Sqlite(entries),
    "ours on Redis": lambda entries, port: ours(f"redis://127.0.0.1:{port}", entries),
    "plain Redis": sorted_set,
    "agoragames": peers.Agoragames,
}


def parse(line):
    name, *words = line.split()
    return name, list(zip(words[::3], words[1::3], map(int, words[2::3]), strict=True))


def replay(board, calls, seconds):
    bound = {name: getattr(board, name) for name in ("submit", "rank", "top", "around")}
    prepared = [
        (bound[call], {"rank": (key,), "top": (number,)}.get(call, (key, number)))
        for call, key, number in calls
    ]
    gc.collect()  # The collector stays on; this only clears what loading left for it.
    clock, times = time.perf_counter_ns, []
    deadline = clock() + seconds * 10**9
    for call, arguments in prepared:
        start = clock()
        call(*arguments)
        stop = clock()
        times.append(stop - start)
        if stop > deadline:
            break
    return times


def main(system, path, seconds, port):
    with open(path, encoding="ascii") as lines:
        board = SYSTEMS[system]([call[1:] for call in parse(next(lines))[1]], int(port))
        for name, calls in map(parse, lines):
            print(name, *replay(board, calls, int(seconds)))


if __name__ == "__main__":
    main(*sys.argv[1:])
