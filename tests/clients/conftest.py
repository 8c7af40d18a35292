import pytest

from tests.clients.manual import example
from tests.server.running import SECRET, Server

SERVE = """
import socket, uvicorn, game
listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
uvicorn.Server(uvicorn.Config(game.app, log_level="warning")).run([listener])
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The manual's login server."""
    pytest.importorskip("uvicorn")
    folder = tmp_path_factory.mktemp("game")
    (folder / "game.py").write_text(example("python"))
    with Server(folder, "-c", SERVE, token=SECRET) as running:
        yield running
        assert running.errors() == ""
