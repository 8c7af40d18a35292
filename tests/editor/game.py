"""A program as a user would write it. It runs, and passes both checkers at their strictest."""

import asyncio
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import assert_type

import redis
import redis.asyncio

import leaderboard
from leaderboard import Board, Entry, Leaderboard, Page, Result, Store, Submission, aio

NAMES = {"ana": "Ana", "bo": "Bo"}
NAMES_BY_ID = {7: "Ana"}


def podium(board: Board) -> list[str]:
    return [f"{entry.rank + 1} {NAMES[entry.key]} {entry.score + 1}" for entry in board.top(3)]


def play() -> int:
    board = Leaderboard(update="add", ties="latest", ranks="dense", segments=["country"])
    result = board.submit("ana", 120, token="m1", segments={"country": "tr"})
    assert_type(result, Result)
    rank, score, previous_rank, _, changed, _ = result
    print(rank + 1, score + 1, previous_rank, changed, result.as_dict()["rank"])
    points: dict[str, int] = {"bo": 5}
    board.submit_many(points)
    board.submit_many(points.items())
    entries, after, _ = board.page(1)
    assert_type(board.page(1, after), Page)
    assert_type(board.segment(country="tr").around("ana"), list[Entry])
    print(entries[0].key, podium(board), [NAMES[key] for key in board.hidden()])
    if entry := board.get("bo"):
        print(entry.at.year, entry.segments.get("country"), board.score("bo") + 1)
    for key, revised in board.revise(["bo"], lambda now: dict.fromkeys(now, 1)).items():
        print(NAMES[key], revised.score * 2)
    return result.rank + 1


def race() -> float:
    board = Leaderboard(order=("high", "low"), keys=int)
    board.submit(7, (100, 39.5))
    seconds = 0.0
    for entry in board:
        print(NAMES_BY_ID[entry.key], entry.score[0] + 1)
        seconds += entry.score[1]
    return seconds


def seasons(store: Store) -> None:
    weekly = store.periodic("arena:weekly", cycle="weekly", week_start="sunday", settles=True)
    store.periodic("arena:season", cycle=timedelta(days=14), start=datetime(2026, 1, 1, tzinfo=UTC))
    store.periodic("arena:month", cycle=lambda local: str(local.month))
    store.rolling("arena:7d", window=timedelta(days=7), step=3600)
    league = store.league("arena:league", cycle="daily", tiers=("tin", "gold"), size=30)
    results = store.submit("ana", {"arena:weekly": 5, "arena:league": Submission(score=5)})
    print(results["arena:weekly"].rank + 1, podium(weekly.previous()), podium(store["arena:7d"]))
    print([NAMES[key] for key in weekly.previous_ranks(weekly.top())])
    print(league.current().cohort("ana").tier.upper(), store.profiles(weekly.top()))
    print([NAMES[key] for key in store.find("an")])
    weekly.settle(lambda key, board: print(key, podium(board)))


async def on_a_loop() -> None:
    async with await aio.connect("memory://") as store:
        board = await store.periodic("arena", cycle="daily")
        result = await board.submit("ana", 1, update="add")
        print(result.rank + 1, [NAMES[entry.key] async for entry in board])
        assert_type(await board.previous().bottom(n=3), list[Entry])
        assert_type(await board.version, int)


async def other_addresses() -> None:
    leaderboard.connect(Path("scores.db"), sync=False)
    leaderboard.connect(redis.Redis(), timeout=timedelta(seconds=1))
    leaderboard.connect(redis.RedisCluster())
    await aio.connect(redis.asyncio.Redis())
    await aio.connect(redis.asyncio.RedisCluster())


if __name__ == "__main__":
    with leaderboard.connect("memory://") as opened:
        seasons(opened)
    asyncio.run(on_a_loop())
    print(play(), race())
