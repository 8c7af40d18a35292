"""A made-up busy game, for `leaderboard demo`."""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import accumulate, product

from leaderboard import BoardClosed, Column, aio
from leaderboard.aio import AsyncStore
from leaderboard.rules.results import Submission
from leaderboard.rules.values import Score

COUNTRIES = ("BR", "DE", "FR", "IN", "JP", "KR", "NG", "SE", "TR", "US")
CLANS = ("Anvils", "Comets", "Drifters", "Embers", "Nomads", "Sparks", "Tides", "Wardens")
TIERS = ("bronze", "silver", "gold")
_MOODS = ("Brave", "Calm", "Eager", "Frosty", "Lucky", "Misty", "Neon", "Quiet", "Rapid", "Sly")
_BEASTS = ("Badger", "Crane", "Falcon", "Gecko", "Heron", "Lynx", "Moth", "Otter", "Raven", "Wolf")
_MATCH_BOARDS = ("arena", "arena:daily", "arena:last-minute", "arena:league")
_POINTS = (Column("Points"),)
_DISPLAYS = {
    "arena": ("Arena", _POINTS),
    "arena:daily": ("Daily race", _POINTS),
    "arena:last-minute": ("Hot streak", _POINTS),
    "arena:league": ("League", (Column("XP"),)),
    "cup": ("Sprint cup", (Column("Targets"), Column("Time", format="time", decimals=1))),
    "time-trial": ("Time trial", (Column("Best lap", format="time", decimals=3),)),
}

TICK_SECONDS = 0.5
CUP_SECONDS = 600
REGULARS = 2000  # The players who are also on the smaller boards.
ENTRANTS = 300  # Those of them who are in the cup and the league from the start.


class Game:
    """Players who win points. A few play far more often than the rest."""

    def __init__(self, players: int, seed: int = 7) -> None:
        self._random = random.Random(seed)
        names = ["".join(parts) for parts in product(_MOODS, _BEASTS)]
        self._random.shuffle(names)
        self.players = [f"{names[n % len(names)]}{n // len(names) or ''}" for n in range(players)]
        self.countries = {player: self._random.choice(COUNTRIES) for player in self.players}
        self.clans = {player: self._random.choice(CLANS) for player in self.players}
        self._activity = list(accumulate(1 / (place + 40) for place in range(players)))

    def opening_scores(self) -> list[tuple[str, int]]:
        return [(player, self._random.randrange(2000)) for player in self.players]

    def play(self, matches: int) -> list[tuple[str, int]]:
        """The winner of each match, with the points to add."""
        winners = self._random.choices(self.players, cum_weights=self._activity, k=matches)
        return [(winner, int(self._random.expovariate(1 / 30)) + 1) for winner in winners]


class Tournament:
    """The game on a board of each kind, at a pace that the eye can follow."""

    def __init__(self, store: AsyncStore, players: int, seed: int = 7) -> None:
        self._store = store
        self._game = Game(players, seed)
        self._random = random.Random(seed)

    async def open(self) -> None:
        """Create the boards, with a week of history."""
        store, players, draw = self._store, self._game.players, self._random.gammavariate
        segments = ("country",)
        overall = await store.board(
            "arena", update="add", segments=("country", "clan"), teams="clan", team_best=20
        )
        league = await store.league(
            "arena:league", cycle="minute", keep=10, tiers=TIERS, size=30, promote=7, demote=5
        )
        daily = await store.periodic("arena:daily", cycle="daily", update="add", segments=segments)
        await store.rolling("arena:last-minute", window=60, step=1, update="add", segments=segments)
        laps = await store.board("time-trial", order="low", ranks="competition", segments=segments)
        closes = time.time() + CUP_SECONDS
        cup = await store.board("cup", order=("high", "low"), closes=closes, segments=segments)
        for name, (title, columns) in _DISPLAYS.items():
            await (await store[name]).describe(title=title, columns=columns)

        # The most active players start in front, so that the top moves.
        points = sorted(
            (round(9000 * self._random.betavariate(3, 5)) for _ in players), reverse=True
        )
        await overall.submit_many(
            Submission(player, score, segments=self._segments(player))
            for player, score in zip(players, points, strict=True)
        )
        regulars = players[:REGULARS]
        for player in regulars:
            await league.place(player, self._random.choice(TIERS))
        await league.submit_many((p, round(draw(2, 20))) for p in regulars[:ENTRANTS])
        await cup.submit_many(self._submission(p, self._run()) for p in regulars[:ENTRANTS])
        await laps.submit_many(self._submission(player, self._lap()) for player in regulars)
        for days_ago in range(7):
            at = time.time() - days_ago * 86_400
            await daily.submit_many(self._submission(p, round(draw(3, 90)), at) for p in regulars)

    async def tick(self) -> None:
        """Some ordinary matches, and one among the leaders in which those behind win more."""
        store, game = self._store, self._game
        leader = self._random.choice(await (await store["arena"]).top(12))
        featured = (str(leader.key), self._random.randint(2, 8) * (leader.rank or 1))
        for player, points in [featured, *game.play(20)]:
            scores = dict.fromkeys(_MATCH_BOARDS, points)
            await store.submit(player, scores, segments=self._segments(player))
        racers = self._random.choices(game.players[:REGULARS], k=20)
        await (await store["time-trial"]).submit_many([(player, self._lap()) for player in racers])
        runners = self._random.choices(game.players[:ENTRANTS], k=5)
        with suppress(BoardClosed):  # The page then names the winner.
            await (await store["cup"]).submit_many([(player, self._run()) for player in runners])

    async def play_on(self) -> None:
        while True:
            await self.tick()
            await asyncio.sleep(TICK_SECONDS)

    def _segments(self, player: str) -> dict[str, str]:
        return {"country": self._game.countries[player], "clan": self._game.clans[player]}

    def _submission(self, player: str, score: Score, at: float | None = None) -> Submission:
        return Submission(player, score, at=at, segments={"country": self._game.countries[player]})

    def _lap(self) -> float:
        return round(71 + self._random.gammavariate(5, 1.5), 3)

    def _run(self) -> tuple[int, float]:
        """The targets that were hit, out of 50, and the seconds that it took."""
        return round(50 * self._random.betavariate(8, 4)), round(self._random.uniform(95, 180), 1)


@asynccontextmanager
async def tournament(players: int) -> AsyncIterator[AsyncStore]:
    """A store in memory on which the game goes on until the context ends."""
    async with await aio.connect("memory://") as store:
        event = Tournament(store, players)
        await event.open()
        playing = asyncio.create_task(event.play_on())
        try:
            yield store
        finally:
            playing.cancel()
