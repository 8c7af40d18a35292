"""A few players over many hours, against the model: longer histories than the state machine's."""

import random

import pytest

from tests.support.model import HOUR, Model


@pytest.mark.parametrize("update", ["best", "replace", "add"])
@pytest.mark.parametrize("kind", ["board", "rolling"])
def test_long_games_match_the_model(store, clock, kind, update):
    rules = {"order": "high", "update": update, "ties": "earliest", "ranks": "ordinal"}
    if kind == "rolling":
        rules |= {"window": 3 * HOUR, "step": HOUR}
    board, model = getattr(store, kind)("b", **rules), Model(rules, clock)
    rng = random.Random(update)
    for turn in range(400):
        key, score = rng.choice("abc"), rng.choice([0, 1, 1, 1, 2, 3, -2, 0.5])
        options = rng.choice(
            [{}] * 5 + [{"data": turn}, {"at": clock.ago(minutes=rng.choice([-4, 10, 70, 130]))}]
        )
        if turn < 150:
            options.pop("data", None)  # Once a row has data, the tuned paths leave it.
        assert board.submit(key, score, **options) == model.submit(key, score, **options)
        if rng.random() < 0.3:
            batch = [(rng.choice("abcd"), rng.choice([1, 2, 3, -2]), {}) for _ in range(3)]
            assert board.submit_many(item[:2] for item in batch) == model.submit_many(batch)
        if rng.random() < 0.25:
            clock.advance(minutes=rng.choice([1, 29, 58]))
            model.expire()
        if rng.random() < 0.03 and model.players.pop(key, None):
            board.remove(key)
        assert [tuple(entry.as_dict().values()) for entry in board] == model.table()
