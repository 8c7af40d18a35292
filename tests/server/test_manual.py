"""The server's manual is true: its examples run, and it names every route and limit."""

import json
import re
import subprocess

import pytest

from leaderboard.server import limits, player_token
from leaderboard.server.routes import ROUTES, players_api
from leaderboard.server.routing import BOARD
from tests.server.running import SECRET, Board, Server, environment, serve
from tests.support.helpers import ROOT
from tests.support.servers import require

PAGES = ("http", "serving", "player-tokens", "other-protocols")
MANUAL = "\n".join((ROOT / f"docs/{page}.md").read_text(encoding="utf-8") for page in PAGES)


def without_times(text):
    return json.loads(re.sub(r'"at": ?"[^"]+"', '"at": ""', text))


def test_the_curl_examples_give_the_answers_shown(tmp_path):
    require("curl", "curl")
    blocks = re.findall(r"```sh\n((?:(?!```).)*curl.*?)```(?:\s*```json\n(.*?)```)?", MANUAL, re.S)
    assert len(blocks) >= 6
    with (
        serve(tmp_path, store=None, token=None) as server,
        Server(tmp_path, "-m", "examples.ad_service", "--port", 0) as ads,
    ):
        prelude = 'curl() { command curl -q --noproxy "*" -sS --fail-with-body "$@"; }\n'
        prelude += re.search(r"^AUTH=.*\n", MANUAL, re.M)[0]
        for commands, shown in blocks:
            script = commands.replace("localhost:8000", server.url).replace(
                "localhost:8080", ads.url
            )
            done = subprocess.run(
                ["bash", "-ec", prelude + script],
                cwd=tmp_path,
                env=environment(None),
                capture_output=True,
                text=True,
                timeout=60,
            )
            assert done.returncode == 0, commands + done.stdout + done.stderr
            if shown:
                assert without_times(done.stdout) == without_times(shown)


@pytest.mark.slow
def test_the_browser_client_submits_and_reads(tmp_path):
    sync_api = pytest.importorskip("playwright.sync_api")
    (script,) = re.findall(r"```js\n(const me.*?)```", MANUAL, re.S)
    given = {"token": player_token(SECRET, "ana", submit=["cup"])}
    with (
        serve(tmp_path) as game,
        serve(tmp_path, "--cors", game.url, token=SECRET) as server,
        sync_api.sync_playwright() as playwright,
    ):
        Board(server, "cup", {"bo": 200})
        browser = playwright.chromium.launch(executable_path=require("chromium", "chromium"))
        page = browser.new_page()
        page.goto(f"{game.url}/healthz")
        with page.expect_console_message(lambda message: message.type == "log") as logged:
            given["server"] = server.url
            page.evaluate(f"async ({{ server, token }}) => {{ {script} }}", given)
        assert logged.value.text == "You are number 2, with 120"


def test_every_route_and_limit_is_named():
    for route in (route for route in ROUTES if route.tag or route in players_api.routes):
        path = route.path.replace(BOARD + "/", "…/")
        assert re.search(rf"`[A-Z, ]*{route.method}[A-Z, ]* {re.escape(path)}[`?]", MANUAL), path
    table = MANUAL.partition("## Limits")[2].partition("\n#")[0]
    for limit in (
        "BATCH",
        "PAGE",
        "BINS",
        "STREAMS",
        "STREAM_ENTRIES",
        "CONNECTIONS",
        "PLAYER_RATE",
        "PLAYER_BURST",
        "PLAYER_STREAMS",
        "PLAYER_BYTE_RATE",
        "PLAYER_BYTE_BURST",
    ):
        assert f"{getattr(limits, limit):,}" in table
