"""Fixtures and marks for tests that need other processes, or only some of the stores."""

from contextlib import ExitStack

import pytest

from tests.support.remote import Remote


def on(*places):
    """Run a test on these stores alone."""
    return pytest.mark.parametrize("place", places, indirect=True)


blocking = on("memory", "file", "redis", "cluster")
shared = on("file", "redis", "cluster")
local = on("memory", "file")
on_redis = on("redis", "cluster")


@pytest.fixture
def spawn():
    """Starts `Remote` processes, which end with the test."""
    with ExitStack() as stack:
        yield lambda *args: stack.enter_context(Remote(*args))


@pytest.fixture(scope="module")
def victim():
    """A process from which `faults` forks those that it harms."""
    with Remote() as remote:
        yield remote
