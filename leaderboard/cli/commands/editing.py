"""Commands that change boards and players."""

import json
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Annotated, Any, Literal

import typer

from leaderboard import InvalidInput, Result, Rules
from leaderboard.cli import options, output, stores
from leaderboard.cli.commands.reading import rules_text
from leaderboard.cli.durations import read_duration, usual_step
from leaderboard.cli.sheets.dates import find_zone, read_dates
from leaderboard.cli.sheets.numbers import read_numbers
from leaderboard.cli.sheets.problems import BadCells
from leaderboard.cli.terminal import confirm, counted, note, say
from leaderboard.rules.calendars import CYCLES
from leaderboard.rules.errors import shown
from leaderboard.rules.records import KEEP
from leaderboard.rules.ruleset import FUNCTION
from leaderboard.rules.values import Number, Score, check_board_name

_periodic = partial(typer.Option, rich_help_panel="A board that starts afresh")
_rolling = partial(typer.Option, metavar="LENGTH", rich_help_panel="A board of recent scores")

BoardAndKey = Annotated[
    list[str], typer.Argument(metavar="[BOARD] KEY", help="Without a board: on every board.")
]


def create(
    name: options.BoardName,
    order: Annotated[
        list[str] | None,
        typer.Option(metavar="high|low", help="Which score wins. For several columns: high,low."),
    ] = None,
    update: options.UpdateOption = None,
    ties: options.TiesOption = None,
    ranks: options.RanksOption = None,
    keys: options.KeysOption = None,
    segment: Annotated[
        list[str] | None,
        typer.Option(
            "--segment", "--segments", metavar="NAME", help="Such as country. Repeatable."
        ),
    ] = None,
    cap: Annotated[int | None, typer.Option(metavar="N", help="Keep only the best N.")] = None,
    token_ttl: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="How long tokens last. By default 24h.")
    ] = None,
    cycle: Annotated[
        str | None, _periodic(help=f"{', '.join(CYCLES)}, or a length such as 2w with --start.")
    ] = None,
    tz: Annotated[str | None, _periodic(metavar="ZONE", help="By default UTC.")] = None,
    week_start: Annotated[str | None, _periodic(metavar="DAY", help="By default monday.")] = None,
    start: Annotated[str | None, _periodic(metavar="DATE", help="When a period begins.")] = None,
    keep: Annotated[int | None, _periodic(metavar="N", help="Keep the last N periods.")] = None,
    settles: Annotated[
        bool, _periodic("--settles", help="Keep each period until the game has settled it.")
    ] = False,
    window: Annotated[str | None, _rolling(help="How far back scores count, such as 7d.")] = None,
    step: Annotated[str | None, _rolling(help="How far the window moves at once.")] = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    prefix: options.PrefixOption = options.DEFAULT_PREFIX,
) -> None:
    """Create a board with its rules.

    Examples:
      leaderboard create laps --order low --segment country
      leaderboard create arena:weekly --update add --cycle weekly --keep 12
      leaderboard create arena:7d --update add --window 7d --step 1h
    """
    directions = _listed(order)
    lengths = {
        rule: read_duration(text, f"--{rule.replace('_', '-')}")
        for rule, text in (("token_ttl", token_ttl), ("window", window), ("step", step))
        if text is not None
    }
    if "window" in lengths:
        lengths.setdefault("step", usual_step(lengths["window"]))
    rules: dict[str, Any] = lengths | options.given(
        order=directions[0] if directions and len(directions) == 1 else directions,
        update=update,
        ties=ties,
        ranks=ranks,
        keys=keys,
        segments=_listed(segment),
        cap=cap,
        cycle=_cycle(cycle, start),
        tz=tz,
        week_start=week_start,
        start=_date(start, tz or "UTC", "--start"),
        keep=keep,
        settles=settles or None,
    )
    kind = Rules.of(rules).kind
    with stores.creating(store, prefix) as opened:
        existed = check_board_name(name) in opened
        makers: dict[str, Callable[..., Any]] = {
            "plain": opened.board,
            "periodic": opened.periodic,
            "rolling": opened.rolling,
        }
        made = rules_text(makers[kind](name, **rules).rules)
    say(f"{name!r} exists already: {made}" if existed else f"Created {name!r}: {made}")


def _listed(texts: list[str] | None) -> list[str] | None:
    return [part.strip() for text in texts for part in text.split(",")] if texts else None


def _cycle(cycle: str | None, start: str | None) -> str | int | None:
    is_length = cycle is not None and cycle[:1].isdigit()
    if cycle is not None and not is_length and cycle not in CYCLES:
        raise InvalidInput(f"--cycle takes {', '.join(CYCLES)} or a length, not {shown(cycle)}")
    if is_length != (start is not None):
        raise InvalidInput("a --cycle such as 2w and --start DATE go together")
    return read_duration(cycle, "--cycle") if cycle and is_length else cycle


def _date(text: str | None, tz: str, option: str) -> datetime | None:
    try:
        return None if text is None else read_dates([text], find_zone(tz), None)[0]
    except BadCells as error:
        reason = str(error).partition("; ")[0]
        raise InvalidInput(f"{option}: {reason}; write it as 2026-01-31T18:30+03:00") from None


def _number(text: str) -> Number:
    if text.startswith("--"):
        raise typer.BadParameter(f"no such option: {text}")
    try:
        return read_numbers([text], None, ",")[0]
    except BadCells as error:
        reason = str(error).partition("; ")[0]
        raise InvalidInput(f"{reason}; write a score as 1234.5") from None


def submit(
    name: options.BoardName,
    key: options.PlayerKey,
    score: Annotated[
        list[str],
        typer.Argument(metavar="SCORE...", help="A number or a time; one for each column."),
    ],
    update: options.UpdateOption = None,
    at: Annotated[str | None, typer.Option(metavar="DATE", help="When. By default now.")] = None,
    tz: Annotated[str | None, typer.Option(metavar="ZONE", help="The zone of --at.")] = None,
    segment: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Repeatable. NAME= removes one.")
    ] = None,
    data: Annotated[str | None, typer.Option(metavar="JSON", help="Kept with the score.")] = None,
    token: Annotated[str | None, typer.Option(help="Makes a repeat apply only once.")] = None,
    only: Annotated[
        Literal["new", "existing"] | None, typer.Option(help="Apply to such players alone.")
    ] = None,
    format: options.FormatOption = "table",
    store: options.StoreOption = options.DEFAULT_STORE,
    prefix: options.PrefixOption = options.DEFAULT_PREFIX,
) -> None:
    """Submit one score, creating the board if need be.

    Examples:
      leaderboard submit arena ana 120 --segment country=tr
      leaderboard submit laps bo 1:32.090 --at '2026-01-31 18:30'
    """
    values = tuple(map(_number, score))
    segments = {each: value or None for each, value in options.pairs(segment or ()).items()}
    try:
        attached = KEEP if data is None else json.loads(data)
    except (ValueError, RecursionError):
        raise InvalidInput(f'--data takes JSON such as {{"level": 3}}, not {shown(data)}') from None
    with stores.creating(store, prefix) as opened, stores.undoing_creation(opened, name):
        is_new = name not in opened
        if is_new and len(values) > 1:
            raise InvalidInput(f"for several columns, first create {name!r} with --order high,low")
        if is_new:
            opened.board(name, update=update or "best", segments=tuple(segments))
        board = opened[name]
        rules = board.rules
        if len(values) != len(rules.layout.signs):
            needed = counted(len(rules.layout.signs), "number")
            raise InvalidInput(f"a score on {name!r} is {needed}, not {len(values)}")
        player = stores.key_on(board, key)
        result = board.submit(
            player,
            values if isinstance(rules.order, tuple) else values[0],
            update=update,
            at=_date(at, tz or rules.tz, "--at"),
            segments=segments or None,
            data=attached,
            token=token,
            only=only,
        )
    if is_new:
        note(f"Created {name!r}: {rules_text(rules)}")
    if format == "table":
        say(f"{player} {_outcome(result)}")
        return
    columns = output.entry_columns(rules)[: 2 + len(values)]
    columns += map(output.field, ("previous_rank", "changed", "period"))
    output.show([{"rank": result.rank, "key": player} | result._asdict()], columns, format)


def _outcome(result: Result) -> str:
    def standing(rank: int | None, score: Score | None) -> str:
        return f"{'no rank (hidden)' if rank is None else f'rank {rank}'} with {score}"

    period = f" in {result.period}" if result.period else ""
    if result.score is None:
        return f"is not on the board{period}: the score did not qualify"
    now = standing(result.rank, result.score) + period
    if not result.changed:
        return f"still has {now}"
    if result.previous_score is None:
        return f"has {now}"
    return f"has {now}, after {standing(result.previous_rank, result.previous_score)}"


def remove(
    name: options.BoardName,
    key: options.PlayerKey,
    period: options.PeriodOption = None,
    yes: options.YesOption = False,
    store: options.StoreOption = options.DEFAULT_STORE,
    prefix: options.PrefixOption = options.DEFAULT_PREFIX,
) -> None:
    """Take a player's score off a board.

    Example: leaderboard remove arena ana --yes
    """
    with stores.editing(store, prefix) as opened:
        board = stores.find_board(opened, name, period)
        player = stores.key_on(board, key)
        if (score := board.score(player)) is None:
            raise InvalidInput(f"{player!r} has no score on {name!r}")
        confirm(f"Remove {player!r}, who has {score}, from {name!r}?", yes)
        board.remove(player)
    say(f"Removed {player!r} from {name!r}.")


def hide(
    target: BoardAndKey,
    store: options.StoreOption = options.DEFAULT_STORE,
    prefix: options.PrefixOption = options.DEFAULT_PREFIX,
) -> None:
    """Keep a player out of all lists and ranks. Their scores stay.

    Examples:
      leaderboard hide arena cheater
      leaderboard hide cheater
    """
    _mark("hide", target, store, prefix)


def unhide(
    target: BoardAndKey,
    store: options.StoreOption = options.DEFAULT_STORE,
    prefix: options.PrefixOption = options.DEFAULT_PREFIX,
) -> None:
    """Give a hidden player their place back.

    Example: leaderboard unhide arena ana
    """
    _mark("unhide", target, store, prefix)


def _mark(mark: Literal["hide", "unhide"], target: list[str], url: str, prefix: str) -> None:
    *names, key = target
    if len(names) > 1:
        raise typer.BadParameter("give one KEY, or a BOARD and a KEY")
    with stores.editing(url, prefix) as opened:
        if names:
            board = stores.find_board(opened, names[0])
            getattr(board, mark)(stores.key_on(board, key))
            if board.rules.cycle != FUNCTION and stores.key_on(board, key) not in board:
                note(f"{key!r} has no score there now.")
        else:
            if key in opened:
                note(f"{key!r} is also a board. For one of its players: {mark} BOARD KEY")
            for player in stores.keys_spelled(key):
                getattr(opened, mark)(player)
    state = "hidden" if mark == "hide" else "not hidden"
    say(f"The player {key!r} is {state} on {repr(names[0]) if names else 'all boards'}.")


def erase(
    key: options.PlayerKey,
    yes: options.YesOption = False,
    store: options.StoreOption = options.DEFAULT_STORE,
    prefix: options.PrefixOption = options.DEFAULT_PREFIX,
) -> None:
    """Delete every trace of a player from all boards and periods.

    Example: leaderboard erase ana --yes
    """
    with stores.editing(store, prefix) as opened:
        confirm(f"Erase every score, mark and profile of {key!r}, for good?", yes)
        for player in stores.keys_spelled(key):
            opened.erase(player)
    say(f"Erased every trace of {key!r}.")


def drop(
    name: options.BoardName,
    yes: options.YesOption = False,
    store: options.StoreOption = options.DEFAULT_STORE,
    prefix: options.PrefixOption = options.DEFAULT_PREFIX,
) -> None:
    """Delete a board with all of its scores and periods.

    Example: leaderboard drop arena --yes
    """
    with stores.editing(store, prefix) as opened:
        board = stores.find_board(opened, name)
        contents = (
            "all its periods" if board.rules.cycle else f"its {counted(len(board), 'player')}"
        )
        confirm(f"Drop {name!r} and {contents}, for good?", yes)
        opened.drop(name)
    say(f"Dropped {name!r}.")
