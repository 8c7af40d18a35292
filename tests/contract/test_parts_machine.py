"""The state machine, on boards whose scores are made of parts."""

from itertools import cycle

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import invariant, rule, run_state_machine_as_test

from tests.support.fixtures import slow_cases
from tests.support.machine import Machine
from tests.support.model import columns
from tests.support.parts_model import PartsModel
from tests.support.strategies import KEYS, players

PARTS = st.sampled_from("xyz")


class PartsMachine(Machine):
    model_class = PartsModel

    def __init__(self, place, kind):
        super().__init__(place, kind)
        self.next_parts = cycle("xyxzzyx")

    def draw_rules(self, data):
        rules = super().draw_rules(data) | {"cap": None}
        counts = [1, 2, 3, *["all"] * (columns(rules["order"])[0] == "high")]
        return rules | {"parts": data.draw(st.sampled_from(counts))}

    def key(self, player):
        return super().key(player % 5)  # Fewer players have more parts each.

    def fitting(self, given, player=None):
        return super().fitting(given, player) | {"part": next(self.next_parts)}

    @rule(count=st.sampled_from([1, 2, 3, "all"]))
    def count_other_parts(self, count):
        self.alter({"parts": count}, False)

    @rule(player=players, part=PARTS)
    def remove_one_part(self, player, part):
        key = self.key(player)
        assert self.board.remove(key, part=part) == self.model.remove_part(key, part)

    @rule(part=PARTS)
    def remove_part(self, part):
        had_it = [self.model.remove_part(key, part) for key in KEYS[self.rules["keys"]]]
        assert self.board.remove_part(part) == sum(had_it)

    @rule()
    def clone(self):
        clone = self.store.clone(self.board.name, "clone")
        assert list(clone) == list(self.board)
        self.parts_agree_on(clone)
        self.store.drop("clone")

    @invariant()
    def parts_agree(self):
        self.parts_agree_on(self.board)

    def parts_agree_on(self, board):
        for key in map(self.key, range(5)):
            parts, expected = board.parts(key), self.model.parts(key)
            assert parts == expected
            assert list(parts.values()) == list(expected.values())


@pytest.mark.parametrize("kind", [*slow_cases("board"), "periodic"])
def test_matches_the_model(place, kind, monkeypatch):
    monkeypatch.setattr("leaderboard.api.features.parts.AT_ONCE", 3)
    examples = settings().max_examples // (2 if place.kind == "memory" else 8)
    run_state_machine_as_test(
        lambda: PartsMachine(place, kind),
        settings=settings(max_examples=examples, stateful_step_count=40),
    )
