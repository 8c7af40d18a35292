import compileall
import gc
import os
import signal
from contextlib import ExitStack
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, Phase, settings

import leaderboard
from leaderboard.backends import keymap
from leaderboard.backends.memory.index import RowIndex
from tests.support import servers
from tests.support.awaited import connect_awaited
from tests.support.faults import SHORT_SILENCE
from tests.support.fixtures import BACKENDS, PLACES, slow_cases, spawn, victim  # noqa: F401
from tests.support.helpers import ROOT, Clock
from tests.support.inside import turn_off_fast_paths

pytest.register_assert_rewrite(
    "tests.support.group_machine", "tests.support.machine", "tests.support.read_checks"
)

settings.register_profile(
    "full", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("quick", settings.get_profile("full"), max_examples=25)
settings.register_profile(
    "deep", settings.get_profile("full"), derandomize=False, max_examples=2000
)
settings.register_profile("no-shrinking", settings.get_profile("quick"), phases=[Phase.generate])
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

# A shell's background job ignores Ctrl-C, and so would the processes that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_sessionstart():
    """Under PYTHONDONTWRITEBYTECODE, each process that a test starts would compile all anew."""
    for folder in ("leaderboard", "tests/support"):
        compileall.compile_dir(ROOT / folder, quiet=2)


def pytest_collection_finish():
    """Spares each full garbage collection the walk through thousands of collected tests."""
    gc.freeze()


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with servers.RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def redis_cluster(tmp_path_factory):
    with servers.cluster(tmp_path_factory.mktemp("cluster")) as nodes:
        yield nodes


@pytest.fixture
def clock():
    return Clock()


class Place:
    """Makes stores on one back end."""

    def __init__(self, name, request, stack):
        self.name = name
        self.kind = name.rpartition("-")[2]
        if name.startswith("general-"):
            turn_off_fast_paths(request.getfixturevalue("monkeypatch"))
        self._connect = connect_awaited if name.startswith("aio-") else leaderboard.connect
        self._stack = stack
        self._folder = request.getfixturevalue("tmp_path")
        fixture = {"redis": "redis_server", "cluster": "redis_cluster"}.get(self.kind)
        running = request.getfixturevalue(fixture) if fixture else []
        self.servers = running if isinstance(running, list) else [running]
        self._url = running.url if fixture else "memory://"

    def address(self):
        """The target and options of a new, empty store."""
        if self.kind == "file":
            return self._folder / f"{uuid4().hex}.db", {"sync": False}
        return self._url, {"prefix": f"{uuid4().hex}:"}

    def open(self, address=None, **options):
        target, own = address or self.address()
        return self._stack.enter_context(self._connect(target, **own, **options))


@pytest.fixture(params=BACKENDS + slow_cases(*PLACES[len(BACKENDS) :]))
def place(request):
    with ExitStack() as stack:
        yield Place(request.param, request, stack)


@pytest.fixture(params=BACKENDS)
def other_place(request):
    with ExitStack() as stack:
        yield Place(request.param, request, stack)


@pytest.fixture
def store(place, clock):
    return place.open(clock=clock)


@pytest.fixture
def holders_are_dead(monkeypatch):
    """Shortens the wait for a Redis hold, which a live holder on a busy machine could miss."""
    monkeypatch.setattr("leaderboard.backends.redis.holds.SILENCE", SHORT_SILENCE)


@pytest.fixture
def tiny_sublists(monkeypatch):
    """Makes a handful of rows enough for every split, join and spread."""
    monkeypatch.setattr(RowIndex, "DEFAULT_LOAD_FACTOR", 2)
    monkeypatch.setattr(RowIndex, "LEAST_SHIFT", 1)
    monkeypatch.setattr(keymap, "SPREAD_AT", 4)
    monkeypatch.setattr(keymap, "SHARDS", 3)
