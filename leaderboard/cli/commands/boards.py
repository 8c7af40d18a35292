"""Commands that create, list, freeze and drop boards."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from leaderboard import InvalidInput, Rules, View
from leaderboard.cli import options, output, stores
from leaderboard.cli.durations import usual_step
from leaderboard.cli.rule_options import read_rules, rules_text, takes_rules
from leaderboard.cli.stores import StoreLocation
from leaderboard.cli.terminal import confirm, counted, note, say
from leaderboard.rules.values import check_board_name


@takes_rules()
def create(location: StoreLocation, name: options.BoardName, **typed: Any) -> None:
    """Create a board with its rules.

    Examples:
      leaderboard create laps --order low --segment country
      leaderboard create arena:weekly --update add --cycle weekly --keep 12
      leaderboard create arena:season --cycle 2027-01-05,2027-03-09,2027-06-01
      leaderboard create series --parts 11
      leaderboard create arena:7d --update add --window 7d --step 1h
      leaderboard create xp --cycle weekly --tiers bronze,silver --size 30 --promote 7 --demote 5
    """
    rules = read_rules(typed, Rules())
    if isinstance(rules.get("cycle"), int) != ("start" in rules):
        raise InvalidInput("a --cycle such as 2w and --start DATE go together")
    if "window" in rules:
        rules.setdefault("step", usual_step(rules["window"]))
    checked = Rules(**rules)
    kind = "league" if checked.tiers else checked.kind
    with location.open_or_create() as store:
        existed = check_board_name(name) in store
        makers: dict[str, Callable[..., Any]] = {
            "plain": store.board,
            "periodic": store.periodic,
            "league": store.league,
            "rolling": store.rolling,
        }
        made = rules_text(makers[kind](name, **rules).rules)
    say(f"{name!r} exists already: {made}" if existed else f"Created {name!r}: {made}")


def boards(
    location: StoreLocation, start: options.NameStart = "", format: options.FormatOption = "table"
) -> None:
    """List the boards, with their sizes and rules.

    Examples:
      leaderboard boards --store redis://localhost:6379
      leaderboard boards --starting level:
    """
    with location.open_readonly() as store:
        records = [_summary(store[name]) for name in store.boards(start)]
    fields = [
        output.field("name", "Board"),
        output.field("kind", "Kind"),
        output.field("players", "Players", numeric=True),
        output.Field("rules", lambda record: rules_text(Rules(**record["rules"])), "Rules"),
    ]
    output.show(records, fields, format)


def _summary(board: View) -> output.JsonObject:
    players = None
    with suppress(InvalidInput):  # Only the game knows the current period of a cycle function.
        players = len(board)
    rules = board.rules
    return {"name": board.name, "kind": rules.kind, "players": players, "rules": rules.as_dict()}


def freeze(
    location: StoreLocation, name: options.BoardName, period: options.PeriodOption = None
) -> None:
    """Refuse submits to a board, or to one period. Corrections still work.

    Example: leaderboard freeze arena:weekly --period previous
    """
    with location.open_existing() as store:
        stores.find_board(store, name, period).freeze()
    say(f"Froze {_board_or_period(name, period)}.")


def unfreeze(
    location: StoreLocation, name: options.BoardName, period: options.PeriodOption = None
) -> None:
    """Take submits again.

    Example: leaderboard unfreeze arena
    """
    with location.open_existing() as store:
        board = stores.find_board(store, name, period)
        board.unfreeze()
        if period and board.frozen:
            note("It takes no submits yet, as the whole board is frozen.")
    say(f"Unfroze {_board_or_period(name, period)}.")


def _board_or_period(name: str, period: str | None) -> str:
    return f"period {period} of {name!r}" if period else repr(name)


def drop(location: StoreLocation, name: options.BoardName, yes: options.YesOption = False) -> None:
    """Delete a board with all of its scores and periods.

    Example: leaderboard drop arena --yes
    """
    with location.open_existing() as store:
        board = stores.find_board(store, name)
        contents = (
            "all its periods" if board.rules.cycle else f"its {counted(len(board), 'player')}"
        )
        confirm(f"Drop {name!r} and {contents}, for good?", yes)
        store.drop(name)
    say(f"Dropped {name!r}.")
