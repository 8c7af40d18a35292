"""Changes to a board that are not submits: corrections, amendments, removals and its display."""

from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

from leaderboard.api import submit
from leaderboard.api.address import Address
from leaderboard.api.features import history, name_index, parts
from leaderboard.api.session import Transaction
from leaderboard.api.turns import transact_in_turn
from leaderboard.backends.contract import (
    HIDDEN_PLAYERS,
    Batch,
    GuardFailed,
    Runs,
    Scope,
    Steps,
    board_closed,
)
from leaderboard.backends.operations import PutRows, RemoveRange, RequireRow, Submit
from leaderboard.backends.records import DISPLAY, Record
from leaderboard.backends.row_steps import put_rows, require_row
from leaderboard.rules import policy
from leaderboard.rules.display import Display
from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.history import AMENDED, ROW_BECAME, noted_segments
from leaderboard.rules.results import Result
from leaderboard.rules.rows import Range
from leaderboard.rules.submits import CheckedSubmit, time_of
from leaderboard.rules.values import Key


async def require_season(address: Address, scope: Scope) -> None:
    """For the writes that a closed board takes."""
    if closure := address.closure(scope):
        await address.backend.fetch(scope)  # Fails if the seasons or the time are others by now.
        raise board_closed(replace(scope, closed=closure))


async def set_score(address: Address, checked: CheckedSubmit) -> Result:
    scope, (key, _, _) = address.scope(time_of(checked)), checked
    await require_season(address, scope)
    if scope.expired:
        scope = await address.if_kept(scope.period)
    elif address.rules.tiers and scope.is_present:  # It may have to seat them.
        return (await submit.submit(address.session, [submit.BoardSubmits(address, [checked])]))[0]

    async def write(transaction: Transaction) -> Result:
        steps: Steps = []
        sent = checked
        if transaction.conflicts or (address.rules.parts and address.rules.tiers):
            if address.rules.history:
                (sent,) = await history.with_kept_segments(address, scope, [checked], steps)
            _, _, options = sent
            is_seated = options and options.kept_segments
            if address.rules.tiers and not (is_seated or await address.stored_row(scope, key)):
                raise InvalidInput(f"{shown(key)} has no seat in period {scope.period}")
        else:
            transaction.has_guessed = bool(address.rules.tiers or address.rules.history)
        runs: Runs = [(scope, [sent])]
        if address.rules.parts:
            runs = await parts.as_totals(address, runs, () if scope.expired else (0,), steps)
        results: list[Result] = await transaction.write([*steps, (scope, Submit(runs[0][1]))], True)
        return results[0]

    return await transact_in_turn({address: [key]}, write)


async def amend(address: Address, key: Key, options: policy.Options) -> bool:
    rules, segments = address.rules, noted_segments(address.layout, options)

    async def write(transaction: Transaction) -> bool:
        scope = await address.readable()
        if (old := await address.stored_row(scope, key)) is None:
            return False
        new = policy.amend(address.layout, rules.update, old, options)
        note: Batch = []
        if rules.history and (options.data is not None or segments):
            fields: list[Any] = [options.data, segments] if segments else [options.data]
            note = await history.note_edit(address, scope, key, old, AMENDED, fields)
        edits = [(scope, step) for step in put_rows(scope, {key: new})]
        await transaction.write([(scope, require_row(scope, key, old)), *note, *edits])
        return True

    return await transact_in_turn({address: [key]}, write)


async def remove(address: Address, key: Key) -> bool:
    if address.rules.parts:
        return await parts.remove(address, key, None)

    async def write(transaction: Transaction) -> bool:
        scope = await address.readable()
        removed = await transaction.write_to(scope, PutRows(removed=[key])) == [1]
        # A replay notices a row that is missing, unless a void or the window explains that.
        if address.rules.history and (address.rules.window or not removed):
            note = await history.note_edit(address, scope, key, None, ROW_BECAME, [None])
            with suppress(GuardFailed) if removed else nullcontext():
                await transaction.write([(scope, RequireRow(key, None)), *note])
        return removed

    return await address.session.transact([address.board], write)


async def remove_range(address: Address, within: Range) -> int:
    removing = parts.remove_range if address.rules.parts else _remove_rows
    removed = await removing(address, within)
    if within == Range():
        await name_index.clear(address)
    return removed


async def _remove_rows(address: Address, within: Range) -> int:
    session, limit = address.session, address.backend.batch_limit
    scope = await address.readable()
    note = history.note_clear(address, scope) if within == Range() else ()
    removed: int = (await session.write([(scope, RemoveRange(within)), *note]))[0]
    if removed != limit or within == Range():
        return removed
    # It finishes in the same period, and does not chase the rows that writers go on adding.
    scope = Scope(scope.board, scope.period)
    left = sum(
        [await address.backend.count(scope, each, within) for each in (None, HIDDEN_PLAYERS)]
    )
    for _ in range(0, 2 * left, limit):
        (count,) = await session.write([(scope, RemoveRange(within))])
        removed += count
        if count < limit:
            break
    return removed


async def describe(address: Address, changes: dict[str, Any]) -> None:
    async def write(transaction: Transaction) -> None:
        old = await address.session.record(address.stored, Record(DISPLAY))
        new = old._replace(value=replace(Display.from_stored(old.value), **changes).stored())
        await transaction.replace(address.stored, [old], [new])

    await address.session.transact([address.board], write)
