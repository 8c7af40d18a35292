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


@pytest.fixture
def expected(clock):
    with leaderboard.connect("memory://", clock=clock) as store:
        fill(store, clock)
        return observe(store, clock)


def test_file_format_1(tmp_path, clock, expected):
    with leaderboard.connect(
        shutil.copy(FIXTURES / "format-1.sqlite", tmp_path), clock=clock
    ) as store:
        assert observe(store, clock) == expected


def test_dump_format_1(clock, expected):
    with leaderboard.connect("memory://", clock=clock) as store:
        store.load(FIXTURES / "format-1.jsonl")
        assert observe(store, clock) == expected


def test_redis_format_1(tmp_path, clock, expected):
    """The sample is the commands that make its keys, with each byte as a Latin-1 character."""
    with RedisServer(tmp_path) as server:
        for line in (FIXTURES / "format-1.redis.jsonl").read_text(encoding="ascii").splitlines():
            server.run(*(word.encode("latin-1") for word in json.loads(line)))
        with leaderboard.connect(server.url, clock=clock) as store:
            assert observe(store, clock) == expected
