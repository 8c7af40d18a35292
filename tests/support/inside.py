"""What the model's tests know of the library's private names. A rename must fail here, loudly."""

from tests.support.awaited import Awaited


def check_inside(store):
    """Assert that the indexes of a memory or file store, blocking or async, agree with its rows."""
    core = store.inner if isinstance(store, Awaited) else store._core
    boards = core._backend.engine.store.boards
    assert sorted(boards) == store.boards()
    for board in boards.values():
        for table in board.tables.values():
            table.check()


def treat_small_batches_as_large(monkeypatch):
    monkeypatch.setattr("leaderboard.backends.memory.submits.CHUNK", 3)
