"""A few players over many hours, against the model: longer histories than the state machine's."""

import random
from dataclasses import astuple

import pytest

from leaderboard import BoardClosed
from tests.support.fixtures import VARIANTS, combinations, on, quick_on
from tests.support.inside import check_inside
from tests.support.model import HOUR, Model, listed, outcome

KINDS = {
    "board": {},
    "periodic": {"cycle": "hourly", "keep": 2, "settles": True},
    "rolling": {"window": 3 * HOUR, "step": HOUR},
}
UPDATES = ["best", "replace", "add"]

some_games = combinations(
    kind=KINDS,
    update=UPDATES,
    quick=[("board", "add"), ("periodic", "replace"), ("rolling", "best")],
)
# A file applies the rules with the code that memory uses.
on_each_engine = quick_on("memory", "redis")


class RememberingModel(Model):
    """Folding each player's long history anew for every table would be most of a game's time."""

    def __init__(self, rules, clock):
        super().__init__(rules, clock)
        self._folded = {}

    def fold(self, events):
        identity = tuple(map(id, events))
        if identity not in self._folded:  # It keeps the events, so that no id is used again.
            self._folded[identity] = super().fold(events), list(events)
        return self._folded[identity][0]


def rows(board):
    return [tuple(entry.as_dict().values()) for entry in board]


class Game:
    def __init__(self, store, clock, kind, update, **more):
        rules = {"order": "high", "update": update, "ties": "earliest", "ranks": "ordinal"}
        rules |= {"token_ttl": 2 * HOUR, **KINDS[kind], **more}
        self.board = getattr(store, kind)("b", **rules)
        self.model = RememberingModel(rules, clock)
        self.clock, self.rng = clock, random.Random(update)

    def submit(self, **options):
        key, score = self.rng.choice("abc"), self.rng.choice([0, 1, 1, 1, 2, 3, -2, 0.5])
        assert outcome(self.board.submit, key, score, **options) == outcome(
            self.model.submit, key, score, **options
        )

    def submit_many(self):
        batch = [(self.rng.choice("abcd"), self.rng.choice([1, 2, 3, -2]), {}) for _ in range(3)]
        assert outcome(self.board.submit_many, (item[:2] for item in batch)) == outcome(
            self.model.submit_many, batch
        )

    def turn(self, **details):
        rng, key = self.rng, self.rng.choice("abc")
        dated = {"at": self.clock.ago(minutes=rng.choice([-4, 10, 70, 130]))}
        self.submit(**rng.choice([{}] * 5 + [details, dated]))
        if rng.random() < 0.3:
            self.submit_many()
        if rng.random() < 0.25:
            self.clock.advance(minutes=rng.choice([1, 29, 58]))
            self.model.expire()
        if rng.random() < 0.03:
            assert self.board.remove(key) == self.model.remove(key)
        assert rows(self.board) == self.model.table()

    def void(self):
        key = self.rng.choice("abc")
        found, expected = self.board.history(key, 1000), self.model.history(key)
        assert [astuple(past)[1:] for past in found] == list(map(listed, expected))
        if found:
            number = min(self.rng.randrange(len(found)), self.rng.choice([0, 2, 1000]))
            past = found[number]
            got = (self.board.unvoid if past.voided else self.board.void)(key, past.id)
            assert got == self.model.void([expected[number]], not past.voided)
        assert rows(self.board) == self.model.table()

    def moderate(self, turn):
        rng, key = self.rng, self.rng.choice("abc")
        if (draw := rng.random()) < 0.1:
            assert self.board.amend(key, data=-turn) == self.model.amend(key, data=-turn)
        elif draw < 0.15:
            given = rng.choice([{}, {"data": "set"}, {"at": self.clock.ago(minutes=70)}])
            args = key, rng.choice([0, 1, 4])
            assert self.board.set_score(*args, **given) == self.model.set_score(*args, **given)
        elif draw < 0.2:
            scores = {key: rng.choice([0, 1, 4])}
            got = outcome(self.board.revise, [key], lambda _: scores)
            assert got == outcome(self.model.revise, scores)
        elif draw < 0.22:
            self.board.clear()
            for each in "abcd":
                self.model.remove(each)
        elif draw < 0.35:
            self.submit(only=rng.choice(["new", "existing"]), segments={"club": rng.choice("xy")})

    def set_frozen(self, frozen, period):
        board = self.board.period(period) if period else self.board
        (board.freeze if frozen else board.unfreeze)()
        self.model.set_frozen(frozen, period)

    def settle(self):
        due, paid = self.model.due(), []
        assert self.board.settle(lambda _, board: paid.append(rows(board))) == due
        assert paid == [self.model.table(self.model.periods[period]) for period in due]
        for period in due:
            self.model.settle(period)


@pytest.fixture
def game(place, store, clock, kind, update):
    yield Game(store, clock, kind, update)
    if place.kind in ("memory", "file"):
        check_inside(store)


@on_each_engine
@some_games
def test_long_games_match_the_model(game, kind):
    for turn in range(400):
        if turn < 150:  # Once a row has data, the tuned paths leave it.
            game.turn()
        else:
            game.turn(data=turn)
        if kind == "periodic" and game.rng.random() < 0.05:
            game.settle()


def play_with_voids(store, clock, kind, update, hours, turns):
    game = Game(store, clock, kind, update, history=hours * HOUR, segments=("club",))
    for turn in range(turns):
        game.turn(data=turn)
        game.moderate(turn)
        game.void()
        if game.rng.random() < 0.08:
            pair = game.rng.sample("abc", 2)
            store.merge(*pair)
            game.model.merge(*pair)
        if game.rng.random() < 0.04:
            changes = {"order": game.rng.choice(["high", "low"])}
            store.alter("b", **changes)
            game.model.alter(**changes)
        if kind == "periodic" and game.rng.random() < 0.05:
            game.settle()


@on_each_engine
@combinations(
    kind=KINDS,
    update=UPDATES,
    hours=[1, 8],
    quick=[
        ("board", "add", 1),
        ("board", "best", 8),
        ("periodic", "replace", 1),
        ("rolling", "best", 1),
        ("rolling", "add", 8),
    ],
)
def test_a_void_is_the_game_without_that_submit(store, clock, kind, update, hours):
    play_with_voids(store, clock, kind, update, hours, turns=120)


@on("file", *VARIANTS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_short_game_matches_the_model(store, clock, kind):
    play_with_voids(store, clock, kind, "add", hours=1, turns=25)


@on_each_engine
@some_games
def test_amended_data_stays_with_its_score(game):
    for turn in range(200):
        game.turn(data=turn)
        key, data = game.rng.choice("abc"), game.rng.choice([None, f"amended {turn}"])
        if game.rng.random() < 0.4 and game.model.amend(key, data=data):
            assert game.board.amend(key, data=data)


@on_each_engine
@some_games
def test_freezing_stops_a_run_of_plain_submits(game, kind):
    for _ in range(20):
        game.submit()
        game.submit_many()
        game.submit()
        period = game.rng.choice([None, game.model.period_of(game.clock.now)])
        game.set_frozen(True, period)
        game.submit()
        game.submit_many()
        game.turn()
        game.turn()
        game.set_frozen(False, period)
        game.turn()


@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize("frozen", ["plain board", "all periods", "one period"])
def test_freezing_stops_writes_of_every_size_under_default_rules(store, frozen, update):
    if frozen == "plain board":
        board = store.board("b", update=update)
    else:
        board = store.periodic("b", cycle="hourly", update=update)
    writes = [
        lambda score: board.submit("a", score),
        lambda score: board.submit("a", score, token=f"t{score}"),
        lambda score: store.submit("a", {"b": score}),
        lambda score: board.submit_many({"a": score, "b": score}),
        lambda score: board.submit_many({f"p{n}": score for n in range(1100)}),
    ]
    switch = board.current() if frozen == "one period" else board
    for number, write in enumerate(writes):
        write(10 * number + 1)
        write(10 * number + 2)
        before = rows(board)
        switch.freeze()
        assert [outcome(write, 10 * number + n) for n in (3, 4)] == [BoardClosed] * 2
        assert rows(board) == before
        switch.unfreeze()


@quick_on("memory")
@some_games
def test_rules_change_in_the_middle_of_a_game(game, store, kind):
    choices = [
        *({"order": order} for order in ("high", "low")),
        *({"ties": ties} for ties in ("earliest", "latest", "key")),
        *({"ranks": ranks} for ranks in ("ordinal", "competition", "dense")),
        *({"update": update} for update in ("best", "replace", "add") if kind != "rolling"),
    ]
    for turn in range(200):
        game.turn(token=f"t{turn % 3}")
        if turn % 5 == 4:
            changes = game.rng.choice(choices)
            store.alter("b", **changes)
            game.model.alter(**changes)
            assert rows(game.board) == game.model.table()
