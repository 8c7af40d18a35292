"""Samples of each stored format, made by `tests.support.sample`, must keep opening whole.

`python -m tests.support.write_samples` writes those of the present format. Once a format is
released, its samples never change.
"""

import json
import shutil

import pytest

import leaderboard
from tests.support import sample
from tests.support.helpers import ROOT
from tests.support.servers import RedisServer

FIXTURES = ROOT / "tests" / "fixtures"

SAMPLES = {
    "format-1": (sample.fill, sample.observe),
    "format-2": (sample.fill, sample.observe),
    "format-2-live": (sample.fill_live_game, sample.observe_live_game),
    "format-3": (sample.fill, sample.observe),
    "format-3-live": (sample.fill_live_game, sample.observe_live_game),
    "format-3-competitions": (sample.fill_competitions, sample.observe_competitions),
}

pytestmark = pytest.mark.parametrize("name", SAMPLES)


@pytest.fixture
def assert_whole(clock, name):
    fill, observe = SAMPLES[name]
    with leaderboard.connect("memory://", clock=clock) as store:
        fill(store, clock)
        expected = observe(store, clock)

    def compare(store):
        assert observe(store, clock) == expected

    return compare


def assert_opens(target, clock, assert_whole):
    with (
        leaderboard.connect(target, clock=clock, readonly=True) as reader,
        leaderboard.connect("memory://", clock=clock) as copy,
    ):
        reader.copy_to(copy)
        assert_whole(copy)
    with leaderboard.connect(target, clock=clock) as store:
        assert_whole(store)


def test_file(tmp_path, clock, assert_whole, name):
    copy = shutil.copy(FIXTURES / f"{name}.sqlite", tmp_path)
    assert_opens(copy, clock, assert_whole)


def test_dump(clock, assert_whole, name):
    with leaderboard.connect("memory://", clock=clock) as store:
        store.load(FIXTURES / f"{name}.jsonl")
        assert_whole(store)


def test_redis(tmp_path, clock, assert_whole, name, monkeypatch):
    """The sample is the commands that make its keys, with each byte as a Latin-1 character."""
    monkeypatch.setattr("leaderboard.backends.legacy.redis.upgrade.QUIET", 0)
    with RedisServer(tmp_path) as server:
        for line in (FIXTURES / f"{name}.redis.jsonl").read_text(encoding="ascii").splitlines():
            server.run(*(word.encode("latin-1") for word in json.loads(line)))
        assert_opens(server.url, clock, assert_whole)
