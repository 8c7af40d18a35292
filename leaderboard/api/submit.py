"""Sends checked submits, with the guards and records that the board's features add to them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from leaderboard.api import expiry
from leaderboard.api.address import Address
from leaderboard.api.features import history, league_seats, parts, tournaments
from leaderboard.api.session import Session, Transaction
from leaderboard.api.turns import takes_turns, transact_in_turn
from leaderboard.backends.contract import Batch, GuardFailed, Runs, Scope, Steps
from leaderboard.backends.operations import PutRecords, RequireRecord, Submit
from leaderboard.backends.records import TOKEN, Record
from leaderboard.rules.policy import CORRECT
from leaderboard.rules.results import Result
from leaderboard.rules.submits import CheckedSubmit, time_of
from leaderboard.rules.times import FOREVER
from leaderboard.rules.values import Key


class BoardSubmits(NamedTuple):
    address: Address
    submits: Sequence[CheckedSubmit]


async def submit(session: Session, groups: Sequence[BoardSubmits]) -> list[Result]:
    """One atomic write to boards of one family."""
    now, in_turn = session.backend.now(), False
    for address, submits in groups:
        with_token = has_token(submits)
        if not address.expiry_not_due(with_token).holds(now):
            await expire_if_due(address, len(submits), with_token)
        in_turn = in_turn or takes_turns(address)
    if in_turn:
        players = {address: keys_of(submits) for address, submits in groups}
        return await transact_in_turn(players, partial(send, groups=groups))
    try:  # Nearly every first try succeeds, and so needs nothing of what `transact` sets up.
        return await send(first := Transaction(session, 0, None), groups)
    except GuardFailed:
        boards = [address.board for address, _ in groups]
    return await session.transact(boards, partial(send, groups=groups), failed=first)


async def expire_if_due(address: Address, submits: int, with_token: bool) -> None:
    """Call this ahead of a transaction: inside one, its write would wait for that one's pause."""
    if address.expires or with_token:
        await address.expiry.run_if_due(submits)
    await expiry.sweep_if_due(address.session)


def keys_of(submits: Iterable[CheckedSubmit]) -> Iterable[Key]:
    return (key for key, _, _ in submits)


def has_token(submits: Sequence[CheckedSubmit]) -> bool:
    for _, _, options in submits:  # noqa: SIM110
        if options and options.token:
            return True
    return False


async def send(
    transaction: Transaction,
    groups: Sequence[BoardSubmits],
    first: Batch = (),
    *,
    ranked: bool = True,
    has_newcomers: bool = False,
) -> list[Result]:
    """One try of `submit`, with the caller's own steps `first`.

    Most submits are by players who have a row. So unless the caller knows that it `has_newcomers`,
    the first try looks up nothing for them, and the Submit fails as a guard if it had to.
    """
    has_newcomers = has_newcomers or transaction.conflicts > 0
    steps: Steps = list(first)
    sent: Steps = []
    for address, submits in groups:
        rules, runs = address.rules, _by_period(address, submits)
        if not has_newcomers and (rules.tiers or rules.history):
            transaction.has_guessed = True
        counting: dict[int, tuple[Scope, CheckedSubmit]] = {}
        if rules.attempts or rules.parts or (rules.tiers and (has_newcomers or not ranked)):
            counting = await _without_replays(address, runs, steps)
            runs = await _with_attempts_and_seats(address, runs, list(counting.values()), steps)
        if has_newcomers and rules.history:
            runs = [
                (s, await history.with_kept_segments(address, s, run, steps)) for s, run in runs
            ]
        if rules.parts:
            runs = await parts.as_totals(address, runs, counting, steps)
        for scope, run in runs:
            sent.append((scope, Submit(run)))
    return await transaction.write(steps + sent, ranked)


def _by_period(address: Address, submits: Sequence[CheckedSubmit]) -> Runs:
    rules = address.rules
    if len(submits) == 1 or not (rules.cycle or rules.late):
        at = time_of(submits[0])
        return [(address.admitting(address.scope(at), at), submits)]
    times = list(map(time_of, submits))
    scopes = address.scopes(times)
    latest = dict.fromkeys(scopes, -FOREVER)
    for scope, at in zip(scopes, times, strict=True) if rules.late else ():
        latest[scope] = max(latest[scope], FOREVER if at is None else at)
    # One object for each period, as Redis plans a player's submits scope by scope.
    admitting = {scope: address.admitting(scope, at) for scope, at in latest.items()}
    runs = groupby(zip(scopes, submits, strict=True), itemgetter(0))
    return [(admitting[scope], [each for _, each in run]) for scope, run in runs]


async def _with_attempts_and_seats(
    address: Address, runs: Runs, counting: list[tuple[Scope, CheckedSubmit]], steps: Steps
) -> Runs:
    """Add the guards and records that these submits need, and give new players their cohorts."""
    if address.rules.attempts:
        steps += await tournaments.spend_attempts(address, counting)
    if not address.rules.tiers:
        return runs
    by_period: dict[Scope, list[CheckedSubmit]] = {scope: [] for scope, _ in counting}
    for scope, each in counting:
        by_period[scope].append(each)
    present, cohorts = address.present(), {}
    for scope, submits in by_period.items():
        if is_late := scope.period != present.period:
            submits = await _without_former_seats(address, scope, submits, steps)
        cohorts[scope] = await league_seats.seat(address.session, scope, submits, steps, is_late)
    return [
        (scope, league_seats.seated(address.rules, run, cohorts.get(scope, {})))
        for scope, run in runs
    ]


async def _without_former_seats(
    address: Address, scope: Scope, submits: list[CheckedSubmit], steps: Steps
) -> list[CheckedSubmit]:
    """In a past period, a player without a row may still have their cohort in parts or history."""
    looked_up: Sequence[CheckedSubmit] = submits
    if address.rules.history:
        looked_up = await history.with_kept_segments(address, scope, submits, steps)
    return [
        each
        for each, (key, _, options) in zip(submits, looked_up, strict=True)
        if not (options and options.kept_segments)
        and not (address.rules.parts and await address.stored_row(scope, key))
    ]


def _is_correction(checked: CheckedSubmit) -> bool:
    _, _, options = checked
    return bool(options and options.update == CORRECT)


async def _without_replays(
    address: Address, runs: Runs, steps: Steps
) -> dict[int, tuple[Scope, CheckedSubmit]]:
    """By position, the submits that can change something. Guards them against being replays."""
    numbered = enumerate((scope, each) for scope, run in runs for each in run)
    admitted = {
        number: (scope, each)
        for number, (scope, each) in numbered
        if not scope.expired and (not scope.closed or _is_correction(each))
    }
    tokens = [
        Record(TOKEN, key, options.token)
        for _, (key, _, options) in admitted.values()
        if options and options.token
    ]
    spent = set()
    if tokens:
        now, first_expiry = address.backend.now(), FOREVER
        for record in (await address.backend.fetch(address.stored, tokens)).records:
            if record.is_live(now):
                spent.add((record.key, record.item))
                first_expiry = min(first_expiry, record.time or 0)
            else:
                steps.append((address.stored, RequireRecord(record.absent())))
        if spent:  # Once its token has expired, a repeat counts.
            until_then = replace(address.stored, valid_until=first_expiry, memo=None)
            steps.append((until_then, PutRecords([])))
    for number, (_, (key, _, options)) in list(admitted.items()) if tokens else ():
        if options and options.token:
            if (key, options.token) in spent:
                del admitted[number]
            spent.add((key, options.token))
    return admitted
