"""A game in full swing, with keys, scores and data as untidy as a real one's."""

import csv
import random
import time
import uuid
from functools import cached_property
from itertools import accumulate, count

from leaderboard import Submission, connect

WEEK = 7 * 86400
NAMES = [
    "Ana Vell",
    "bo_tarn",
    "Çağrı Öz",
    "Дмитрий",
    "山田 太郎",
    "xX🔥Zoë🔥Xx",
    "O'Neil, Di",
    "محمد",
]
RACES = ["Spa", "São Paulo", "鈴鹿"]
STRUCK_RACE = "Imola"
COUNTRIES = [a + b for a in "abcdefghij" for b in "klmnopqrstuvwxy"]
_COUNTRY_WEIGHTS = list(accumulate(1 / place for place in range(1, len(COUNTRIES) + 1)))
_random = random.Random(28)
_serial = count()


def key_of(number):
    if number % 3 == 0:
        return f"{NAMES[number % len(NAMES)]}#{number}"
    if number % 3 == 1:
        return f"steam:{76561197960265728 + number * 7919}"
    return str(uuid.UUID(int=number * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128))


def any_score():
    """Most are low and tied, and a third have a fraction."""
    score = _random.lognormvariate(6, 1.5)
    return round(score, 2) if _random.random() < 1 / 3 else int(score)


def any_country():
    return _random.choices(COUNTRIES, cum_weights=_COUNTRY_WEIGHTS)[0]


def data_of(number):
    return {"name": NAMES[number % len(NAMES)], "level": number % 90, "gear": [number % 7, 12]}


def profile_of(number):
    return {"name": f"{NAMES[number % len(NAMES)]} {number}", "avatar": f"/faces/{number}.png"}


class Handles:
    """A store and its boards, blocking or async."""

    def __init__(self, store, board, league, cup, series):
        self.store, self.board, self.league, self.cup = store, board, league, cup
        self.series = series


class Game(Handles):
    """`board` has `size` players. A tenth of them have profiles, and play on the other boards."""

    def __init__(self, where, size, folder):
        self.where, self.size, self.regulars, self.folder = where, size, size // 10, folder
        self.url = "memory://" if where == "memory" else str(folder / "game.db")
        self.keys = list(map(key_of, range(size)))
        self._behind = WEEK
        store = self.connect()
        super().__init__(
            store,
            store.board("game:all", update="replace", segments=("country", "clan"), teams="clan"),
            store.league(
                "game:league", cycle="weekly", tiers=("tin", "gold"), size=30, promote=7, demote=5
            ),
            store.board("game:cup", history=WEEK, attempts=1000),
            store.board("series", parts=2),
        )
        self._submit_regulars(self.league)
        self._behind = 0
        self._submit_regulars(self.league)
        self._submit_regulars(self.cup)
        for race in RACES:
            self._submit_regulars(self.series, race)
        self._submit_regulars(
            store.board("players", update="add", ties="key", segments=["country"])
        )
        for start in range(0, size, 50_000):
            self.board.submit_many(map(self._first_submit, range(start, min(size, start + 50_000))))
        for number in range(self.regulars):
            store.set_profile(self.keys[number], profile_of(number))
        for key in self.keys[-20:]:
            self.board.hide(key)

    def connect(self):
        options = {"sync": False} if self.where == "file" else {}  # The disk's speed is not ours.
        return connect(self.url, clock=lambda: time.time() - self._behind, **options)

    def _first_submit(self, number):
        clan = None if number % 5 else f"Klän {number % (self.size // 25)}"
        segments = {"country": any_country(), "clan": clan}
        data = data_of(number) if number % 2 else None
        return Submission(self.keys[number], any_score(), data=data, segments=segments)

    def _submit_regulars(self, board, part=None):
        has_country = bool(board.rules.segments)
        board.submit_many(
            Submission(
                key,
                any_score(),
                segments={"country": any_country()} if has_country else {},
                part=part,
            )
            for key in self.keys[: self.regulars]
        )

    def fill_scratch(self):
        """For a call that destroys or rebuilds a board."""
        self.store.drop("scratch")
        self._submit_regulars(self.store.board("scratch"))

    @cached_property
    def sheet(self):
        path = self.folder / "sheet.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            rows = ((key, any_country(), any_score()) for key in self.keys)
            csv.writer(file).writerows([("name", "country", "points"), *rows])
        return path

    @cached_property
    def sheet_of_parts(self):
        """As long as `sheet`, with ten rounds for each player."""
        path = self.folder / "rounds.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            rows = ((key, n, any_score()) for n in range(10) for key in self.keys[: self.regulars])
            csv.writer(file).writerows([("name", "round", "points"), *rows])
        return path

    def dump(self):
        if not (path := self.folder / "game.dump").exists():
            self.store.dump(path)
        return path


class Play:
    """Fresh arguments for one call, so that none finds its rows in the processor's cache."""

    def __init__(self, game):
        number, serial = _random.randrange(game.regulars), next(_serial)
        self.game = game
        self.key, self.regular = game.keys[_random.randrange(game.size - 20)], game.keys[number]
        self.friends = _random.sample(game.keys, 50)
        self.regulars = [game.keys[each] for each in _random.sample(range(game.regulars), 50)]
        self.newcomer, self.token = f"Nüwa {serial}", str(uuid.UUID(int=serial))
        self.score, self.country = any_score(), any_country()
        self.race = _random.choice(RACES)
        self.scores = [(key, any_score()) for key in self.friends]
        self.data, self.profile = data_of(serial), profile_of(number)
        self.offset = _random.randrange(game.size - 100)
        self.name, self.path = f"new{serial}", game.folder / f"new{serial}"
        self.cursor = None  # For a row's `before` to set.
