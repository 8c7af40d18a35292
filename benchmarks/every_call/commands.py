"""Every command, as a process of its own. A row's call gives the arguments after its name."""

import os
import subprocess
import sys

from benchmarks.every_call import rows
from benchmarks.every_call.game import STRUCK_RACE, any_score
from benchmarks.every_call.rows import Row

ALL, CUP = "game:all", "game:cup"
EMPTY_COMMAND = "--version"
NEED_NO_STORE = {EMPTY_COMMAND, "rank", "demo"}


def run(game, command, arguments):
    """A server is stopped once it has printed its link."""
    line = [sys.executable, "-m", "leaderboard", command, *map(str, arguments)]
    environment = {**os.environ, "LEADERBOARD_STORE": game.url}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(line, env=environment, cwd=game.folder, **pipes) as process:
        is_serving = command == "serve" and any(b"http://" in each for each in process.stdout)
        if is_serving:
            process.terminate()
        output = process.stdout.read()
    assert is_serving or process.returncode == 0, (line, output[-500:])


def _sorted_set_exists(play):
    play.game.redis.client.delete("old")
    play.game.redis.client.zadd("old", {key: any_score() for key in play.game.keys})


def _bulk(name, call, **options):
    return Row(name, call, "Board.submit_many", lambda game: game.size / 50, True, **options)


COMMANDS = [
    Row(EMPTY_COMMAND, lambda p: []),
    Row("boards", lambda p: [], "Store.boards"),
    Row("top", lambda p: [ALL], "View.top"),
    Row("top of a small board", lambda p: [CUP], "View.top"),
    Row("show", lambda p: [ALL, p.key], "View.around"),
    Row("find", lambda p: [ALL, p.profile["name"]], "View.find", linear=True),
    Row("changes", lambda p: ["scratch"], "Board.changes", before=rows.scratch_has_a_feed),
    Row("history", lambda p: [CUP, p.regular], "Board.history"),
    Row("submit", lambda p: [ALL, p.key, p.score], "Board.submit"),
    Row("set", lambda p: [ALL, p.key, p.score], "Board.set_score"),
    Row(
        "void",
        lambda p: [CUP, p.regular, "--token", p.token],
        "Board.void",
        before=rows.regular_submits,
    ),
    Row(
        "unvoid",
        lambda p: [CUP, p.regular, "--token", p.token],
        "Board.unvoid",
        before=rows.regular_is_voided,
    ),
    Row("remove", lambda p: [ALL, p.newcomer, "--yes"], "Board.remove", before=rows.newcomer_joins),
    Row(
        "submit with a part",
        lambda p: ["series", p.regular, p.score, "--part", p.race],
        "Board.submit with a part",
    ),
    Row("parts", lambda p: ["series", p.regular], "Board.parts"),
    Row(
        "remove-part",
        lambda p: ["series", STRUCK_RACE, "--yes"],
        "Board.remove_part",
        linear=True,
        before=rows.regulars_race,
    ),
    Row("entries", lambda p: [p.regular], "Store.entries"),
    Row("export-player", lambda p: [p.regular], "Store.export_player"),
    Row("merge", lambda p: [p.newcomer, p.key, "--yes"], "Store.merge", before=rows.guest_plays),
    Row("hidden", lambda p: [], "Store.hidden"),
    Row("hide", lambda p: [CUP, p.regular], "Board.hide"),
    Row("unhide", lambda p: [p.newcomer], "Store.unhide", before=rows.newcomer_is_hidden),
    Row(
        "erase",
        lambda p: [p.newcomer, "--yes"],
        "Store.erase",
        linear=True,
        before=rows.newcomer_joins,
    ),
    Row("create", lambda p: [p.name], "Store.board"),
    Row("describe", lambda p: [ALL, "--title", p.newcomer], "Board.describe"),
    Row("freeze", lambda p: ["scratch"], "Board.freeze", before=rows.scratch_exists),
    Row("unfreeze", lambda p: ["scratch"], "Board.unfreeze", before=rows.scratch_exists),
    Row(
        "alter",
        lambda p: ["scratch", "--order", "low"],
        "Store.alter",
        linear=True,
        before=rows.scratch_is_filled,
    ),
    Row(
        "drop",
        lambda p: ["scratch", "--yes"],
        "Store.drop",
        linear=True,
        before=rows.scratch_is_filled,
    ),
    Row("export", lambda p: [ALL], "View.scan all", linear=True),
    Row("dump", lambda p: [p.path], "Store.dump", linear=True),
    Row("clone", lambda p: ["game:cup", "scratch", "--overwrite"], "Store.clone", linear=True),
    Row("backup", lambda p: [p.path], "Store.backup", linear=True),
    Row(
        "move",
        lambda p: [f"{p.path}.source", p.path],
        "Store.copy_to",
        linear=True,
        before=lambda p: p.game.store.backup(f"{p.path}.source"),
    ),
    Row("copy", lambda p: [p.game.url, p.path], "Store.backup", linear=True),
    Row(
        "load",
        lambda p: [p.game.dump(), "--store", p.path],
        "Store.load",
        linear=True,
        before=rows.dump_exists,
    ),
    _bulk("rank", lambda p: [p.game.sheet]),
    _bulk("rank with parts", lambda p: [p.game.sheet_of_parts, "--part", "round", "--parts", 7]),
    _bulk("import", lambda p: ["new", p.game.sheet, "--store", p.path]),
    _bulk(
        "import-zset",
        lambda p: [p.game.redis.url, "old", "new", "--store", p.path],
        before=_sorted_set_exists,
    ),
    _bulk("demo", lambda p: ["--players", p.game.size, "--seconds", 0]),
    Row("serve", lambda p: ["--port", 0]),
]
