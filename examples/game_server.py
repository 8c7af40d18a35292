"""A small asyncio game server with the leaderboard inside it.

    python -m examples.game_server --port 7777 --store game.db
    nc 127.0.0.1 7777

Send a name, then one command a line: `roll` throws two dice and `top` shows the week's best. Each
week's winner is announced once, even if the server was down when the week ended. With a Redis URL
for the store, any number of these processes share the game.
"""

import argparse
import asyncio
import random
from contextlib import closing, suppress

from leaderboard import LeaderboardError, aio


class Game:
    def __init__(self, store: aio.AsyncStore, weekly: aio.AsyncPeriodicBoard) -> None:
        self._store = store
        self._weekly = weekly

    async def talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        name = ""
        with (
            closing(writer),
            suppress(ConnectionError, ValueError),
        ):  # A line too long, or not text.
            async for line in reader:
                words = line.decode().strip()
                if name:
                    reply = await self._answer(name, words)
                elif words.isalnum() and len(words) <= 20:
                    name, reply = words, f"Hello, {words}. Say roll or top."
                else:
                    reply = "Your name, in up to 20 letters and digits?"
                writer.write(f"{reply}\n".encode())
                await writer.drain()

    async def _answer(self, name: str, command: str) -> str:
        try:
            if command == "roll":
                points = random.randint(1, 6) + random.randint(1, 6)
                results = await self._store.submit(name, {"dice:all": points, "dice:week": points})
                week, ever = results["dice:week"], results["dice:all"]
                return f"{points}! Rank {week.rank} this week with {week.score}, {ever.rank} ever."
            if command == "top":
                best = await self._weekly.top(5)
                return ", ".join(f"{e.rank}. {e.key} {e.score}" for e in best) or "Nobody yet."
        except LeaderboardError:
            return "The scores are out of reach. Try again."
        return "Say roll or top."

    async def award_prizes(self) -> None:
        async def announce(week: str, board: aio.AsyncBoard) -> None:
            for winner in await board.top(1):
                print(f"{winner.key} won {week} with {winner.score}", flush=True)

        while True:
            with suppress(LeaderboardError):  # The week is offered again next time.
                await self._weekly.settle(announce)
            await asyncio.sleep(60)


async def main(port: int, url: str) -> None:
    async with await aio.connect(url) as store:
        await store.board("dice:all", update="add")
        weekly = await store.periodic(
            "dice:week", cycle="weekly", update="add", keep=8, settles=True
        )
        game = Game(store, weekly)
        async with await asyncio.start_server(game.talk, "127.0.0.1", port) as server:
            print(f"Listening on port {server.sockets[0].getsockname()[1]}", flush=True)
            await game.award_prizes()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A dice game with live ranks.")
    parser.add_argument("--port", type=int, default=7777)
    parser.add_argument("--store", default="game.db", help="a file or a Redis URL")
    arguments = parser.parse_args()
    with suppress(KeyboardInterrupt):
        asyncio.run(main(arguments.port, arguments.store))
