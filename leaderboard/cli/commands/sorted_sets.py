"""`import-zset`: takes over a plain Redis sorted set. The source is only read."""

import json
import os
from contextlib import closing, suppress
from functools import partial
from operator import methodcaller
from typing import Annotated, Any

import typer

from leaderboard import Board, InvalidInput, Rules, StoreError, Submission
from leaderboard.api.tooling import build_whole, has_entries, replace_whole
from leaderboard.backends.opening import missing_extra
from leaderboard.backends.urls import REDIS_SCHEMES, redacted
from leaderboard.cli import options, stores
from leaderboard.cli.rule_options import rules_text
from leaderboard.cli.stores import StoreLocation
from leaderboard.cli.terminal import counted, progress, say
from leaderboard.rules.errors import shown
from leaderboard.rules.keywords import Direction
from leaderboard.rules.results import KEEP
from leaderboard.rules.values import check_board_name, check_number, encode_data

TIMEOUT = 10


def import_zset(
    location: StoreLocation,
    source: Annotated[
        str, typer.Argument(metavar="URL", help="The Redis that has the sorted set.")
    ],
    key: Annotated[str, typer.Argument(metavar="KEY", help="The sorted set's key.")],
    name: options.BoardName,
    order: Annotated[
        Direction | None, typer.Option(help="Which score wins there. By default high.")
    ] = None,
    update: options.UpdateOption = None,
    ranks: options.RanksOption = None,
    keys: options.KeysOption = None,
    member_data: Annotated[
        str | None,
        typer.Option(metavar="KEY", help="A hash of members' data. By default KEY:member_data."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", "--yes", "-y", help="Replace the board's scores.")
    ] = False,
) -> None:
    """Take over a Redis sorted set in its present order, ties too.

    Examples:
      leaderboard import-zset redis://localhost:6379 highscores arena
      leaderboard import-zset redis://localhost:6379 laps laps --order low
    """
    scores, data = _read(source, key, member_data)
    rules: dict[str, Any] = options.given(order=order, update=update, ranks=ranks, keys=keys)
    with location.open_or_create() as store:
        existing = store.board(name, **rules) if check_board_name(name) in store else None
        board_rules = Rules.of(rules) if existing is None else existing.rules
        items = _in_order(name, board_rules, scores, data)
        fill = methodcaller("submit_many", items)
        with progress("Writing"):
            if existing is None:
                build_whole(store, name, board_rules, fill)
            else:
                check = partial(_require_replaceable, existing, overwrite)
                check()
                replace_whole(store, name, board_rules, fill, check)
    say(f"Imported {counted(len(items), 'player')} into {name!r}: {rules_text(board_rules)}")


def _require_replaceable(board: Board, overwrite: bool) -> None:
    if not overwrite and has_entries(board):
        raise InvalidInput(f"board {board.name!r} has scores; pass --overwrite to replace them")
    if board.frozen:
        raise InvalidInput(f"board {board.name!r} is frozen")


def _read(
    url: str, key: str, data_key: str | None
) -> tuple[dict[bytes, float], dict[bytes, bytes]]:
    if url.partition("://")[0].lower() not in REDIS_SCHEMES:
        raise InvalidInput(f"{redacted(url)!r} is not a Redis URL such as redis://localhost:6379")
    try:
        from leaderboard.backends.redis.net.clients import make_client
        from leaderboard.backends.redis.net.link import failed
        from leaderboard.backends.redis.net.wire import FAILURES
        from leaderboard.cli.sorted_set_reader import read_keys
    except ModuleNotFoundError:
        raise StoreError(missing_extra("import-zset", "redis")) from None
    zset, data_hash = os.fsencode(key), os.fsencode(data_key or f"{key}:member_data")
    try:
        with closing(make_client(url, TIMEOUT)) as client:
            _require(client, zset, "zset")
            if data_key:
                _require(client, data_hash, "hash")
            kinds = {zset: "zset"}
            if _bytes(client.type(data_hash)) == b"hash":
                kinds[data_hash] = "hash"
            found = read_keys(client, kinds)
            scores = {_bytes(member): score for member, score in found[zset]}
            return scores, {
                _bytes(member): _bytes(text) for member, text in found.get(data_hash, ())
            }
    except FAILURES as error:
        raise failed(redacted(url), error) from None


def _bytes(reply: bytes | str) -> bytes:
    return reply.encode() if isinstance(reply, str) else reply  # A URL may ask for decoded replies.


def _require(client: Any, key: bytes, kind: str) -> None:
    found, name = _bytes(client.type(key)).decode(), shown(os.fsdecode(key))
    if found == "none":
        raise InvalidInput(f"there is no key {name} in that Redis database")
    if found != kind:
        raise InvalidInput(f"{name} is a {found}, not a {'sorted set' if kind == 'zset' else kind}")


def _in_order(
    name: str, rules: Rules, scores: dict[bytes, float], data: dict[bytes, bytes]
) -> list[Submission]:
    """Checked submissions whose arrival order makes the board break ties as Redis does."""
    if rules.parts:
        raise InvalidInput(f"the scores of board {name!r} are made of parts; a sorted set has none")
    if isinstance(rules.order, tuple) or rules.ties == "key":
        raise InvalidInput(
            f"board {name!r} cannot keep a sorted set's order: "
            "it needs one score column, and ties by earliest or latest"
        )
    # ZRANGE lists equal scores by their members' bytes, and ZREVRANGE is its exact reverse.
    backwards = (rules.order == "high") == (rules.ties == "earliest")
    items = []
    for member in sorted(scores, reverse=backwards):
        try:
            key = rules.layout.check_key(stores.key_on(rules, member.decode()))
            attached = _data(data[member].decode()) if member in data else KEEP
            items.append(Submission(key, check_number(scores[member]), data=attached))
        except (InvalidInput, UnicodeDecodeError) as error:
            cause = error if isinstance(error, InvalidInput) else "it or its data is not UTF-8 text"
            raise InvalidInput(
                f"member {shown(member)[1:]}: {cause}; nothing was imported"
            ) from None
    return items


def _data(text: str) -> Any:
    """A JSON object or array as such; anything else as the text that it is."""
    data: Any = text
    if text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            data = json.loads(text)
    encode_data(data)
    return data
