"""Both checkers must refuse each line that is marked wrong, and no other."""

import leaderboard
from leaderboard import Board, Entry, Leaderboard, Store, aio


def blocking(store: Store, board: Board, entry: Entry) -> None:
    leaderboard.connect(42)  # wrong
    leaderboard.connect(None)  # wrong
    leaderboard.connect(("localhost", 6379))  # wrong
    leaderboard.connect("scores.db", read_only=True)  # wrong
    store.periodic("a", cycle="weekly")
    store.periodic("a", cycle="weeky")  # wrong
    store.periodic("a", cycle=7)  # wrong
    store.periodic("a", cycle="weekly", week_start="sun")  # wrong
    store.league("a", cycle="week")  # wrong
    store.league("a", tiers="gold")  # wrong
    store.board("a", cycle="weekly")  # wrong
    store.board("a", segments="country")  # wrong
    store.alter("a", ranks="sparse")  # wrong
    Leaderboard(update="sum")  # wrong
    Leaderboard(order="desc")  # wrong
    Leaderboard(order=("high", "asc"))  # wrong
    Leaderboard(ranks="standard")  # wrong
    Leaderboard(ties="first")  # wrong
    board.submit("ana", "120")  # wrong
    board.submit("ana", 120, update="sum")  # wrong
    board.submit("ana", 120, tokn="m1")  # wrong
    board.bottom("3")  # wrong
    board.previous()  # wrong
    print(board.get("ana").score)  # wrong
    entry.score = 1  # wrong


async def awaited(store: aio.AsyncStore, board: aio.AsyncBoard) -> None:
    await aio.connect(42)  # wrong
    await store.periodic("a", cycle="weeky")  # wrong
    await board.bottom("3")  # wrong
    print(board.submit("ana", 120).rank)  # wrong
