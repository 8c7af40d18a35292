"""A tournament's attempts, counted for each player and period in the write that uses one."""

from collections.abc import Sequence

from leaderboard.api.address import Address
from leaderboard.api.session import Transaction
from leaderboard.api.turns import transact_in_turn
from leaderboard.backends.contract import Batch, Scope, Steps
from leaderboard.backends.operations import PutRecords, RequireRecord
from leaderboard.backends.records import ATTEMPTS, BATCH, FROZEN, Record
from leaderboard.backends.row_steps import require_row
from leaderboard.rules import tournaments
from leaderboard.rules.errors import InvalidInput, OutOfAttempts, shown
from leaderboard.rules.policy import CORRECT
from leaderboard.rules.submits import CheckedSubmit
from leaderboard.rules.values import Key


async def spend_attempts(address: Address, submits: Sequence[tuple[Scope, CheckedSubmit]]) -> Batch:
    """The steps that use an attempt for each submit that is accepted."""
    backend, rules = address.backend, address.rules
    wanted = {
        (key, scope.period): Record(ATTEMPTS, key, scope.period) for scope, (key, _, _) in submits
    }
    frozen = [Record(FROZEN, "", period) for period in {"", *(period for _, period in wanted)}]
    found = (await backend.fetch(address.stored, [*wanted.values(), *frozen])).records
    if frozen_now := [record for record in found[len(wanted) :] if record.value]:
        return [(address.stored, RequireRecord(record)) for record in frozen_now]
    counters = dict(zip(wanted, found, strict=False))
    steps: Steps = [(address.stored, RequireRecord(each)) for each in counters.values()]
    has_row: dict[tuple[Key, str], bool] = {}
    refusal: OutOfAttempts | None = None
    refused = []
    for scope, submit in submits:
        key, _, options = submit
        slot = key, scope.period
        if options and options.only:  # A submit that this keeps off uses no attempt.
            if slot not in has_row:
                row = await address.stored_row(scope, key)
                steps.append((scope, require_row(scope, key, row)))
                has_row[slot] = bool(row)
            if (options.only == "new") == has_row[slot]:
                continue
        has_row[slot] = True
        if not (options and options.update == CORRECT):
            counter, name = counters[slot], address.board.name
            try:
                used = tournaments.with_one_used(rules, counter.value, key, name, scope.period)
                counters[slot] = counter._replace(value=used, time=scope.start)
            except OutOfAttempts as error:
                refusal = refusal or error
                refused.append(submit)
    if refusal:
        refusal.submits = refused
        raise refusal
    return [*steps, (address.stored, PutRecords(list(counters.values())))]


async def _counter(address: Address, key: Key) -> tuple[Scope, Record]:
    scope = await address.readable()
    wanted = Record(ATTEMPTS, address.layout.check_key(key), scope.period)
    counter = await address.session.record(scope, wanted)
    if not address.rules.attempts:
        raise InvalidInput(f"board {address.board.name!r} does not count attempts")
    return scope, counter


async def attempts_left(address: Address, key: Key) -> int:
    _, counter = await _counter(address, key)
    return tournaments.attempts_left(address.rules, counter.value)


async def grant_attempts(address: Address, key: Key, more: int, token: str | None) -> int:
    session, rules = address.session, address.rules

    async def grant(transaction: Transaction) -> int:
        scope, counter = await _counter(address, key)
        granted = tournaments.with_granted(rules, counter.value, more)
        old, new = [counter], [counter._replace(value=granted, time=scope.start)]
        if token:
            now = address.backend.now()
            receipt = await session.record(scope, Record(BATCH, counter.key, token))
            if receipt.is_live(now):
                if receipt.value != ("grant", more):
                    raise InvalidInput(f"token {shown(token)} was used for something else")
                return tournaments.attempts_left(rules, counter.value)
            old.append(receipt)
            new.append(receipt._replace(value=("grant", more), time=now + address.token_ttl))
        await transaction.replace(scope, old, new)
        return tournaments.attempts_left(rules, granted)

    if token:
        await address.expiry.run_if_due(1)
    return await transact_in_turn({address: [key]}, grant)
