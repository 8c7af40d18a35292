"""Types from openapi-typescript compile as they are, and work against a real server."""

import json
import re
import shutil

import pytest

from tests.clients.manual import HERE, PAGE, example, generate, npm_install, run
from tests.server.running import SECRET
from tests.support.servers import require

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def call(tmp_path_factory, server):
    """Calls a function of a compiled module, and gives what it prints."""
    node = require("node", "nodejs")
    folder = tmp_path_factory.mktemp("typescript")
    npm_install(folder, *re.search(r"`npm install (.*?)`", PAGE)[1].split())
    generate(folder, server, example("sh", "openapi-typescript"))
    (folder / "game.ts").write_text(example("ts"))
    shutil.copy(HERE / "checks.ts", folder)
    options = ("--strict", "--target", "es2022", "--module", "nodenext")
    run(folder, "npx", "tsc", *options, "game.ts", "checks.ts")

    def call(module, function, *arguments):
        script = f"import('./{module}.js').then((it) => it.{function}(...{json.dumps(arguments)}))"
        return run(folder, node, "--eval", script)

    return call


def test_the_manuals_game(call, server):
    assert call("game", "play", server.url) == "You are number 1, with 3000000000\n"


def test_a_steam_id_stays_one_player(call, server):
    assert call("checks", "aSteamIdStaysOnePlayer", server.url, SECRET) == ""
