"""Random operations under random rules, against the model, on every back end."""

import pytest
from hypothesis import settings
from hypothesis.stateful import run_state_machine_as_test

from tests.support.inside import treat_small_batches_as_large
from tests.support.machine import Machine


@pytest.mark.parametrize("kind", ["board", "periodic", "rolling"])
@pytest.mark.usefixtures("tiny_sublists")
def test_matches_the_model(place, kind, monkeypatch):
    treat_small_batches_as_large(monkeypatch)
    examples = settings().max_examples // (1 if place.kind == "memory" else 4)
    run_state_machine_as_test(
        lambda: Machine(place, kind),
        settings=settings(max_examples=examples, stateful_step_count=40),
    )
