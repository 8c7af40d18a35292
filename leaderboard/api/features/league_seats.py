"""Reads and writes a league's seats. rules/leagues.py decides who sits where."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from leaderboard.api.session import Session
from leaderboard.backends.contract import Definition, GuardFailed, Scope, Span, Steps
from leaderboard.backends.operations import Operation, PutRecords, RequireRecord, RequireRow
from leaderboard.backends.records import SEAT, Record, cohort_counter
from leaderboard.rules.errors import BoardClosed, shown
from leaderboard.rules.leagues import (
    LastSeat,
    OpenCohort,
    Standing,
    cohort_name,
    in_cohort,
    next_tier,
    take_seat,
)
from leaderboard.rules.rows import COHORT_COLUMN, KEY, SCORE
from leaderboard.rules.ruleset import MAX_COHORT, Rules
from leaderboard.rules.submits import CheckedSubmit
from leaderboard.rules.values import Key


async def _standings(
    session: Session, scope: Scope, cohort: str, keys: Sequence[Key] = ()
) -> dict[Key, Standing]:
    """Of a cohort's visible players; at least of those among `keys`."""
    span = Span(1, around=keys[0]) if len(keys) == 1 else Span(MAX_COHORT)
    found = await session.backend.slice(scope, (COHORT_COLUMN, cohort), span)
    return {
        row[KEY]: Standing(position, found.total, row[SCORE])
        for position, row in enumerate(found.rows, found.position)
    }


async def next_tiers(session: Session, present: Scope, seats: Sequence[Record]) -> dict[Key, str]:
    """The tier of each player's next seat."""
    rules = present.board.rules
    last_seats = {record.key: LastSeat.of(rules, record.value) for record in seats}
    members: defaultdict[tuple[str, str], list[Key]] = defaultdict(list)
    for key, last in last_seats.items():
        if last.depends_on_standing:
            members[last.period, last.cohort].append(key)
    standings: dict[Key, Standing | None] = {}
    for (period, cohort), keys in members.items():
        found = await _standings(session, replace(present, period=period, memo=None), cohort, keys)
        standings |= {key: found.get(key) for key in keys}
    return {key: next_tier(rules, last, standings.get(key)) for key, last in last_seats.items()}


async def seat(
    session: Session,
    scope: Scope,
    submits: Sequence[CheckedSubmit],
    steps: Steps,
    is_late: bool,
) -> dict[Key, str]:
    """The cohorts of those who are not on the board yet. Adds the `steps` that seat them.

    Where it `is_late`, the period is over, and nobody gets a new seat.
    """
    backend, rules, period = session.backend, scope.board.rules, scope.period
    keys = dict.fromkeys(
        key for key, _, options in submits if not options or options.only != "existing"
    )
    for row, _ in (await backend.lookup(scope, None, list(keys), rules.ranks))[0]:
        del keys[row[KEY]]
    if not keys:
        return {}
    wanted = [
        *(Record(SEAT, key) for key in keys),
        *(cohort_counter(period, tier) for tier in rules.tiers),
    ]
    found = (await backend.fetch(scope, wanted)).records
    seats, counters = found[: len(keys)], dict(zip(rules.tiers, found[len(keys) :], strict=True))
    steps += ((scope, RequireRecord(record)) for record in seats)
    steps += ((scope, RequireRow(key, None)) for key in keys)
    # A player who was removed during the period comes back to the same seat.
    last_seats = ((record.key, LastSeat.of(rules, record.value)) for record in seats)
    cohorts = {key: last.cohort for key, last in last_seats if last.period == period}
    records: list[Record] = []
    newest: dict[str, OpenCohort] = {}
    newcomers = [each for each in seats if each.key not in cohorts]
    if is_late and newcomers:
        key, name = newcomers[0].key, scope.board.name
        cause = f"{shown(key)} has no seat in period {period} of board {name!r}, which is over"
        refusal, unseated = BoardClosed(cause, name, period, key), keys.keys() - cohorts.keys()
        refusal.submits = [each for each in submits if each[0] in unseated]
        raise refusal
    for key, tier in (await next_tiers(session, scope, newcomers)).items():
        taken, newest[tier] = take_seat(rules, tier, period, newest.get(tier, counters[tier].value))
        cohorts[key] = taken.cohort
        records.append(Record(SEAT, key, "", tuple(taken)))
    steps += ((scope, RequireRecord(counters[tier])) for tier in newest)
    records += (counters[tier]._replace(value=value) for tier, value in newest.items())
    steps.append((scope, PutRecords(records)))
    return cohorts


def seated(
    rules: Rules, submits: Sequence[CheckedSubmit], cohorts: dict[Key, str]
) -> list[CheckedSubmit]:
    return [
        (key, score, in_cohort(rules, options, cohorts[key]) if key in cohorts else options)
        for key, score, options in submits
    ]


async def fix_moves(session: Session, board: Definition, period: str, limit: int) -> bool:
    """Make final the moves out of a period that is to be deleted, for about `limit` more players.

    Says whether none is left. The last cohort goes first, so its number says how far this has got.
    """
    scope, rules = Scope(board, period), board.rules
    for tier in rules.tiers:
        while (counter := await session.record(scope, cohort_counter(period, tier))).value:
            if limit <= 0:
                return False
            number, _ = counter.value
            standings = await _standings(session, scope, cohort_name(tier, number))
            wanted = [Record(SEAT, key) for key in standings]
            old, new = [counter], [counter._replace(value=(number - 1, 0) if number > 1 else None)]
            for record in (await session.backend.fetch(scope, wanted)).records:
                if (last := LastSeat.of(rules, record.value)).period == period:
                    earned = next_tier(rules, last._replace(placed=None), standings[record.key])
                    old.append(record)
                    new.append(record._replace(value=tuple(LastSeat(earned, placed=last.placed))))
            with suppress(GuardFailed):  # Another process is at it too, or a player took a seat.
                steps: list[Operation] = [*map(RequireRecord, old), PutRecords(new)]
                await session.write([(scope, step) for step in steps])
            limit -= max(len(standings), 10)
    return True
