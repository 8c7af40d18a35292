"""Samples of each stored format, made by `tests.support.sample.fill`, must keep opening whole.

A new format adds its samples. Those that are here never change.
"""

import json
import shutil

import pytest

import leaderboard
from tests.support.helpers import ROOT
from tests.support.sample import fill, observe
from tests.support.servers import RedisServer

FIXTURES = ROOT / "tests" / "fixtures"

pytestmark = pytest.mark.parametrize("version", [1, 2])


@pytest.fixture
def expected(clock):
    with leaderboard.connect("memory://", clock=clock) as store:
        fill(store, clock)
        return observe(store, clock)


def test_file(tmp_path, clock, expected, version):
    with leaderboard.connect(
        shutil.copy(FIXTURES / f"format-{version}.sqlite", tmp_path), clock=clock
    ) as store:
        assert observe(store, clock) == expected


def test_dump(clock, expected, version):
    with leaderboard.connect("memory://", clock=clock) as store:
        store.load(FIXTURES / f"format-{version}.jsonl")
        assert observe(store, clock) == expected


def test_redis(tmp_path, clock, expected, version):
    """The sample is the commands that make its keys, with each byte as a Latin-1 character."""
    with RedisServer(tmp_path) as server:
        for line in (
            (FIXTURES / f"format-{version}.redis.jsonl").read_text(encoding="ascii").splitlines()
        ):
            server.run(*(word.encode("latin-1") for word in json.loads(line)))
        with leaderboard.connect(server.url, clock=clock) as store:
            assert observe(store, clock) == expected
