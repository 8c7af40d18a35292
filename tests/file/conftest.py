import pytest


@pytest.fixture
def path(tmp_path):
    return tmp_path / "scores.db"


@pytest.fixture
def game(spawn, path):
    remote = spawn().connect(path, sync=False)
    remote("board = store.board('b', update='add')\nboard.submit('a', 1)")
    return remote
