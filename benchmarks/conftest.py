"""Benchmarks report ratios against peers from the same run. A missed target fails nothing."""

import gc
from pathlib import Path

import pytest

from benchmarks.workload import LIVE_SIZES
from leaderboard import connect
from tests.support import servers

RESULTS = Path(".benchmarks")
_targets = []


@pytest.fixture
def target():
    """Records `ours / peer` beside its limit. With no peer, the figure itself is held to it.

    target("rank at 1M / bare", 4.1, 7.7, "µs", at_most=0.8, note="p99 9 µs")
    """

    def record(name, ours, peer, unit, *, at_most=None, at_least=None, note=""):
        value = ours if peer is None else ours / peer
        limit = f"≤ {at_most:g}" if at_most else f"≥ {at_least:g}" if at_least else ""
        met = (not at_most or value <= at_most) and (not at_least or value >= at_least)
        _targets.append(
            {
                "measure": name,
                "ours": f"{_figure(ours)} {unit}",
                "peer": "" if peer is None else f"{_figure(peer)} {unit}",
                "ratio": "" if peer is None else _figure(value),
                "target": limit if met else f"{limit} **missed**",
                "note": note,
            }
        )

    return record


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with servers.RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


class LiveGame:
    """An empty store whose clock is `now`, with the number of players, and of calls a round."""

    def __init__(self, where, server):
        self.where, self.server, self.size = where, server, LIVE_SIZES[where]
        self.calls = self.size // (200 if server else 100)
        self.now = 1_800_000_000
        self.store = connect(server.url if server else "memory://", clock=lambda: self.now)

    def filled(self, board, items):
        gc.disable()  # Collections would only slow the loading.
        try:
            for start in range(0, len(items), 250_000):
                board.submit_many(items[start : start + 250_000])
        finally:
            gc.enable()
        gc.collect()
        return board


@pytest.fixture(params=LIVE_SIZES)
def game(request):
    server = request.getfixturevalue("redis_server") if request.param == "Redis" else None
    live = LiveGame(request.param, server)
    with live.store:
        yield live
    if server:
        server.client.flushall()


def _figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def pytest_terminal_summary(terminalreporter):
    if _targets:
        rows = [_targets[0], ["---"] * len(_targets[0]), *(row.values() for row in _targets)]
        table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        RESULTS.mkdir(exist_ok=True)
        (RESULTS / "targets.md").write_text(table + "\n", encoding="utf-8")
        terminalreporter.section("targets")
        terminalreporter.write_line(table)
