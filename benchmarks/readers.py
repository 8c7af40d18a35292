"""Ranks a second from several threads at 100k entries, with and without a writer at full speed."""

import json
import random
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor

from leaderboard import Leaderboard

SIZE, SECONDS = 100_000, 2


def rate(call, arguments, end):
    done = 0
    while time.monotonic() < end:
        start = done % len(arguments)
        for each in arguments[start : start + 100]:
            call(*each)
        done += 100
    return done / SECONDS


def run(board, readers, writing):
    def keys():
        return [f"player{random.randrange(SIZE)}" for _ in range(50_000)]

    jobs = [(board.rank, [(key,) for key in keys()]) for _ in range(readers)]
    if writing:
        # More than the writer gets through, so that it never replays scores that are stored.
        jobs.append((board.submit, [(key, random.randrange(SIZE // 10)) for key in keys() * 20]))
    end = time.monotonic() + SECONDS
    with ThreadPoolExecutor(len(jobs)) as pool:
        rates = list(pool.map(lambda job: rate(*job, end), jobs))
    return readers, writing, sum(rates[:readers]), sum(rates[readers:])


def main():
    board = Leaderboard(update="replace")
    board.submit_many((f"player{n}", random.randrange(SIZE // 10)) for n in range(SIZE))
    version = "{}.{}".format(*sys.version_info) + "t" * bool(
        sysconfig.get_config_var("Py_GIL_DISABLED")
    )
    runs = [run(board, readers, writing) for writing in (False, True) for readers in (1, 2, 4)]
    print(json.dumps([version, runs]))


if __name__ == "__main__":
    main()
