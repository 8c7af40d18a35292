"""A made-up busy game, for `leaderboard demo`."""

import random
from itertools import accumulate, product

COUNTRIES = ("br", "de", "fr", "in", "jp", "kr", "ng", "se", "tr", "us")
_MOODS = ("Brave", "Calm", "Eager", "Frosty", "Lucky", "Misty", "Neon", "Quiet", "Rapid", "Sly")
_BEASTS = ("Badger", "Crane", "Falcon", "Gecko", "Heron", "Lynx", "Moth", "Otter", "Raven", "Wolf")


class Game:
    """Players who win points. A few play far more often than the rest, and their form changes."""

    def __init__(self, players: int, seed: int = 7) -> None:
        self._random = random.Random(seed)
        names = ["".join(parts) for parts in product(_MOODS, _BEASTS)]
        self._random.shuffle(names)
        self.players = [f"{names[n % len(names)]}{n // len(names) or ''}" for n in range(players)]
        self.countries = {player: self._random.choice(COUNTRIES) for player in self.players}
        self._activity = list(accumulate(1 / (place + 40) for place in range(players)))

    def opening_scores(self) -> list[tuple[str, int]]:
        return [(player, self._random.randrange(2000)) for player in self.players]

    def play(self, matches: int) -> list[tuple[str, int]]:
        """The winner of each match, with the points to add."""
        winners = self._random.choices(self.players, cum_weights=self._activity, k=matches)
        return [(winner, int(self._random.expovariate(1 / 30)) + 1) for winner in winners]
