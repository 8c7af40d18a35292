"""How scripts are assembled, and how large their calls may be."""

import re
from itertools import combinations

import pytest

import leaderboard
from leaderboard import Submission
from leaderboard.backends.redis import scripts
from tests.support.helpers import ROOT
from tests.support.sample import fill, fill_live_game, observe, observe_live_game

LUA = "".join(path.read_text("utf-8") for path in ROOT.glob("leaderboard/backends/redis/lua/*"))
PARTS = sorted({part for mark in re.findall(r" -- \[(.*)\]$", LUA, re.M) for part in mark.split()})
MOST_ARGUMENTS = 3999  # What ElastiCache Serverless takes.


def test_a_plain_submit_carries_no_other_rule():
    plain = scripts.WRITE.having(frozenset({"submits", "best"})).source
    assert not re.findall(rb"team|add_step|page|cohort|add_scores|put_record", plain)


@pytest.mark.slow
def test_any_two_parts_compile(own_server):
    for parts in combinations(PARTS, 2):
        assert own_server.client.script_load(scripts.WRITE.having(frozenset(parts)).source)


@pytest.mark.parametrize(
    ("play", "look"), [(fill, observe), (fill_live_game, observe_live_game)], ids=["boards", "game"]
)
def test_more_parts_change_no_answer(redis_server, prefix, clock, monkeypatch, play, look):
    having, start, seen = scripts.Script.having, clock.now, []

    def having_all(script, parts):
        return having(script, frozenset(PARTS)) if script.writes else having(script, parts)

    for name, assemble in [("few", having), ("all", having_all)]:
        monkeypatch.setattr(scripts.Script, "having", assemble)
        clock.now = start
        with leaderboard.connect(redis_server.url, prefix=prefix + name, clock=clock) as store:
            play(store, clock)
            seen.append(look(store, clock))
    assert seen[0] == seen[1]


def test_no_call_has_more_arguments_than_a_host_takes(proxy, prefix, clock):
    keys = [f"p{n}" for n in range(4500)]
    with leaderboard.connect(proxy.url, prefix=prefix, clock=clock) as store:
        board = store.board("g:all")
        board.submit_many((key, n) for n, key in enumerate(keys))
        assert [entry.rank for entry in board.among(keys)] == [*range(1, 4501)]
        assert [entry.key for entry in board.among(keys, rerank=True)] == keys[::-1]
        match = [Submission(key, 9999, board="g:all") for key in keys[:1000]]
        assert [result.rank for result in store.commit(match, token="m")] == [*range(1, 1001)]
        assert len(board.revise(keys[:1000], lambda old: dict.fromkeys(old, 1), token="r")) == 1000
        league = store.league("xp", cycle="weekly", tiers=("tin", "gold"), size=30)
        league.submit_many(Submission(key, 1, token="t") for key in keys[:1000])
        assert len(league.cohorts()) == 34
        daily = store.periodic("d", cycle="daily")
        daily.submit_many(Submission("a", 1, at=clock.ago(days=n)) for n in range(1000))
        assert len(daily.keys()) == 1000
    assert 2000 < proxy.most_arguments <= MOST_ARGUMENTS


def test_a_player_twice_in_a_large_batch_keeps_both_lines(redis_server, prefix, clock):
    """The first submit is too old to make a row, so only its line marks the player as seen."""
    with leaderboard.connect(redis_server.url, prefix=prefix, clock=clock) as store:
        board = store.rolling("r", window=3600, step=60, history=86_400)
        twice = [Submission("a", 1, at=clock.ago(hours=2)), Submission("a", 2)]
        board.submit_many([*twice, *(Submission(f"p{n}", n) for n in range(10))])
        assert sorted(line.score for line in board.history("a")) == [1, 2]
