"""Submits that belong together: to several boards, of several players, or by what they have now."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial
from hashlib import blake2b
from typing import Any

from leaderboard.api import submit
from leaderboard.api.address import Address
from leaderboard.api.features.history import REPEAT
from leaderboard.api.features.skip_closed import send_the_rest
from leaderboard.api.session import Transaction
from leaderboard.api.submit import BoardSubmits
from leaderboard.api.turns import transact_in_turn
from leaderboard.backends.contract import CHUNK, NO_FAST_PATH, Steps
from leaderboard.backends.operations import PutRecords, RequireRecord, RequireRow
from leaderboard.backends.records import BATCH, TOKEN, Record
from leaderboard.rules.errors import InvalidInput, reason_of, refused, shown
from leaderboard.rules.policy import SET, remembered
from leaderboard.rules.results import (
    KEEP,
    Entry,
    Result,
    RowEntry,
    Submission,
    SubmitOptions,
    replay_of,
)
from leaderboard.rules.rows import KEY
from leaderboard.rules.submits import CheckedSubmit, with_options
from leaderboard.rules.values import Key, Score

Revision = Callable[[dict[Any, Entry | None]], Any]

_ERASED = (None, None, None, None, False, None)  # The result of a repeat for an erased player.


def _fast_addresses(known: Mapping[str, Address], names: Iterable[Any]) -> list[Address] | None:
    """Of boards of one family, if all have a fast path."""
    try:
        addresses = [known[name] for name in names]
    except (KeyError, TypeError):
        return None
    for address in addresses:
        if address.for_matches is NO_FAST_PATH or address.family != addresses[0].family:
            return None
    return addresses if len(addresses) <= CHUNK else None


def submit_fast(
    known: Mapping[str, Address], key: Key, scores: object, shared: SubmitOptions
) -> dict[str, Result] | None:
    """A `store.submit` by the fast paths, unless one of them declines."""
    if type(scores) is not dict or not (addresses := _fast_addresses(known, scores)):
        return None
    try:
        submits = _checked_for_boards(addresses, key, scores.values(), shared)
    except InvalidInput:  # Perhaps only by rules that have changed since.
        return None
    paths = [address.for_matches for address in addresses]
    results = paths[0].submit_together(list(zip(paths, submits)))  # noqa: B905
    return dict(zip(scores, results)) if results else None  # noqa: B905


async def submit_to_boards(
    addresses: Sequence[Address],
    key: Key,
    scores: Sequence[Score | Submission],
    shared: SubmitOptions,
    skip_closed: bool,
) -> Sequence[Result | None]:
    submits = _checked_for_boards(addresses, key, scores, shared)
    if skip_closed:  # As a commit, whose receipts keep a repeat from adding what was left out.
        return await _commit(addresses, submits, skip_closed)
    pairs = zip(addresses, submits, strict=True)
    groups = [BoardSubmits(address, [checked]) for address, checked in pairs]
    results = await submit.submit(addresses[0].session, groups)
    _renew_fast_paths(addresses)
    return results


def _renew_fast_paths(addresses: Iterable[Address]) -> None:
    for address in addresses:
        if address.backend.has_fast_paths:
            address.for_matches = address.fast_path(address.for_matches)


def _checked_for_boards(
    addresses: Sequence[Address],
    key: Key,
    scores: Iterable[Score | Submission],
    shared: SubmitOptions,
) -> list[CheckedSubmit]:
    """Each board takes those of the shared segments that it has, and a part if it has parts."""
    segments = shared.get("segments")
    if not (type(segments) is dict or isinstance(segments, Mapping)):
        segments = {}
    for name in segments:
        for address in addresses:
            if name in address.rules.segments:
                break
        else:
            raise InvalidInput(f"none of these boards has the segment {shown(name)}")
    has_part = "part" in shared and any(address.rules.parts for address in addresses)
    submits: list[CheckedSubmit] = []
    last, checked_key, checked = None, key, None  # Boards that are alike share these checks.
    for address, score in zip(addresses, scores):  # noqa: B905
        checker = address.checker
        if not isinstance(score, Submission) and last and checker.checks_like(last, shared):
            submits.append((checked_key, checker.score(score), checked))
            continue
        own, names = shared, address.rules.segments
        if segments and tuple(segments) != names:
            own = shared | {"segments": {n: segments[n] for n in names if n in segments} or None}
        if has_part and not address.rules.parts:
            own = own | {"part": None}
        submits.append(_checked_for(address, key, score, own))
        if not isinstance(score, Submission):
            last, (checked_key, _, checked) = checker, submits[-1]
    return submits


def _checked_for(
    address: Address, key: Key, value: Score | Submission, options: SubmitOptions
) -> CheckedSubmit:
    if not isinstance(value, Submission):
        return address.checker.submit(key, value, options)
    if value.key not in (None, key):
        raise InvalidInput(f"the Submission for {address.board.name!r} is for another player")
    return address.checker.submission(replace(value, key=key), options)


def commit_fast(
    known: Mapping[str, Address], submissions: object, token: str | None
) -> list[Result] | None:
    """A `commit` by the fast paths, unless one of them declines."""
    if type(submissions) is not list or set(map(type, submissions)) != {Submission}:
        return None
    if not (addresses := _fast_addresses(known, [each.board for each in submissions])):
        return None
    try:
        submits = _checked_commit(addresses, submissions, token)
    except InvalidInput:
        return None
    receipts = []
    if submit.has_token(submits):
        for address, its in _by_board(addresses, submits).items():
            if sent := _with_tokens(address, its):
                receipts.append((address.for_matches, _receipt(address, sent.values())))
    paths = [address.for_matches for address in addresses]
    return paths[0].submit_together(list(zip(paths, submits, strict=True)), receipts)


def _by_board(
    addresses: Sequence[Address], submits: Sequence[CheckedSubmit]
) -> dict[Address, dict[int, CheckedSubmit]]:
    by_board: dict[Address, dict[int, CheckedSubmit]] = {address: {} for address in addresses}
    for number, checked in enumerate(submits):
        by_board[addresses[number]][number] = checked
    return by_board


async def commit(
    addresses: Sequence[Address],
    submissions: Sequence[Submission],
    token: str | None,
    skip_closed: bool,
) -> Sequence[Result | None]:
    """The results come in the order of the submissions."""
    return await _commit(addresses, _checked_commit(addresses, submissions, token), skip_closed)


async def _commit(
    addresses: Sequence[Address], checked: Sequence[CheckedSubmit], skip_closed: bool
) -> list[Result | None]:
    by_board = _by_board(addresses, checked)

    async def send(skipped: Set[int], transaction: Transaction) -> list[Result | None]:
        results: dict[int, Result | None] = {}
        steps: Steps = []
        look = transaction.conflicts > 0 or len(skipped) == len(checked)
        for address, submits in by_board.items():
            results |= await _replays(address, submits, steps, look)
        if not skip_closed:  # With it, a submit without a first result may have been left out.
            results = {number: result or replay_of(_ERASED) for number, result in results.items()}
        results = dict.fromkeys(skipped) | results
        transaction.has_guessed = bool(steps) and not look  # That it is no repeat.
        unsent = {
            address: fresh
            for address, submits in by_board.items()
            if (fresh := {n: each for n, each in submits.items() if n not in results})
        }
        if groups := [BoardSubmits(each, list(its.values())) for each, its in unsent.items()]:
            numbers = (number for its in unsent.values() for number in its)
            results.update(zip(numbers, await submit.send(transaction, groups, steps), strict=True))
        return [results[number] for number in range(len(checked))]

    def transact(skipped: Set[int]) -> Awaitable[list[Result | None]]:
        players = {address: submit.keys_of(its.values()) for address, its in by_board.items()}
        return transact_in_turn(players, partial(send, skipped))

    for address, submits in by_board.items():
        await submit.expire_if_due(address, len(submits), submit.has_token([*submits.values()]))
    results = await (
        send_the_rest(transact, addresses, checked) if skip_closed else transact(set())
    )
    _renew_fast_paths(by_board)
    return results


def _checked_commit(
    addresses: Sequence[Address], submissions: Sequence[Submission], token: str | None
) -> list[CheckedSubmit]:
    submits: list[CheckedSubmit] = []
    seen: dict[tuple[Address, Key, str], int] = {}
    shared = {} if token is None else {"token": token}
    for address, submission in zip(addresses, submissions, strict=True):
        try:
            key, _, options = checked = address.checker.submission(submission, shared)
        except InvalidInput as error:
            raise refused(reason_of(error), f"submission {len(submits)}: {error}") from None
        if options and options.token:
            slot = address, key, options.token
            seen[slot] = seen.get(slot, 0) + 1
            if seen[slot] > 1:  # Or it would pass for a replay of the first.
                checked = with_options(checked, token=f"{options.token}{REPEAT}{seen[slot]}")
        submits.append(checked)
    return submits


def _with_tokens(
    address: Address, submits: dict[int, CheckedSubmit]
) -> dict[int, tuple[Key, str, Score]]:
    return {
        number: (key, options.token, address.layout.score(remembered(score, options)))
        for number, (key, score, options) in submits.items()
        if options and options.token
    }


def _receipt(address: Address, sent: Iterable[object]) -> Record:
    """Marks a call as applied. It names nobody, so it outlasts the tokens of an erased player."""
    digest = blake2b("".join(sorted(map(ascii, sent))).encode(), digest_size=16).hexdigest()
    return Record(BATCH, "", REPEAT + digest, True, address.backend.now() + address.token_ttl)


async def _replays(
    address: Address, submits: dict[int, CheckedSubmit], steps: Steps, look: bool
) -> dict[int, Result | None]:
    """The first results that are left, if this board has had the commit. If not, it notes that."""
    if not (sent := _with_tokens(address, submits)):
        return {}
    new = _receipt(address, sent.values())
    old, now = new.absent(), address.backend.now()
    if look:
        wanted = [old, *(Record(TOKEN, key, token) for key, token, _ in sent.values())]
        old, *tokens = (await address.backend.fetch(address.stored, wanted)).records
        if old.is_live(now):
            firsts = (replay_of(each.value[1]) if each.is_live(now) else None for each in tokens)
            return dict(zip(sent, firsts, strict=True))
    # Only a window needs `stored`. A plain board's submits use `whole`, so it is opened once.
    scope = address.stored if address.rules.window else address.whole
    steps += (scope, RequireRecord(old)), (scope, PutRecords([new]))
    return {}


async def revise(
    address: Address, keys: list[Key], fn: Revision, token: str | None
) -> dict[Key, Result]:
    if address.rules.parts:
        raise InvalidInput(
            f"revise cannot set the scores of {address.board.name!r}: they have parts"
        )

    async def read_and_send(transaction: Transaction) -> dict[Key, Result]:
        scope, backend = address.scope(), address.backend
        steps: Steps = []
        if token:
            receipt = _receipt(address, [(key, token) for key in keys])
            if (replays := await _revised_before(address, keys, token, receipt)) is not None:
                return replays
            steps.append((scope, PutRecords([receipt])))
            steps[:0] = ((scope, RequireRecord(Record(TOKEN, key, token, None))) for key in keys)
        found, _ = await backend.lookup(scope, None, keys, address.rules.ranks)
        if address.rules.window:  # A guard needs the steps too.
            found, _ = await backend.lookup(address.stored, None, keys, address.rules.ranks)
        rows = {row[KEY]: row for row, _ in found}
        steps[:0] = ((scope, RequireRow(key, rows.get(key))) for key in keys)
        entries: dict[Key, Entry | None] = dict.fromkeys(keys)
        entries.update((row[KEY], RowEntry(rank, row, address.layout)) for row, rank in found)
        if inspect.isawaitable(scores := fn(entries)):
            scores = await scores
        if not (submits := _checked_revision(address, keys, scores, token)):
            return {}
        results = await submit.send(
            transaction,
            [BoardSubmits(address, submits)],
            steps,
            has_newcomers=len(rows) < len(keys),
        )
        return {key: result for (key, _, _), result in zip(submits, results, strict=True)}

    await submit.expire_if_due(address, len(keys), bool(token))
    return await address.session.transact([address.board], read_and_send)


async def _revised_before(
    address: Address, keys: list[Key], token: str, receipt: Record
) -> dict[Key, Result] | None:
    """The first results, if the token has been used. Those of erased players are gone."""
    # In format 2 there was no receipt, but a "revise" mark for each player left unchanged.
    wanted = [receipt, *(Record(kind, key, token) for kind in (TOKEN, BATCH) for key in keys)]
    receipt, *records = (await address.backend.fetch(address.stored, wanted)).records
    now = address.backend.now()
    live = [
        each
        for each in records
        if each.is_live(now) and (each.kind == TOKEN or each.value == "revise")
    ]
    replays = {each.key: replay_of(each.value[1]) for each in live if each.kind == TOKEN}
    if receipt.is_live(now):
        return replays
    if replays and len({each.key for each in live}) < len(keys):
        raise InvalidInput(f"token {shown(token)} was used for other players")
    return replays or None


def _checked_revision(
    address: Address, keys: list[Key], scores: object, token: str | None
) -> list[CheckedSubmit]:
    if not isinstance(scores, Mapping):
        raise InvalidInput(f"fn must return a mapping from keys to scores, not {shown(scores)}")
    submits = []
    for key, value in scores.items():
        own = value if isinstance(value, Submission) else Submission(score=value)
        if key not in keys or own.key not in (None, key):
            raise InvalidInput(
                f"fn returned a score for {shown(own.key or key)}, whom it was not given"
            )
        if own.update or own.token or own.expect is not KEEP:
            raise InvalidInput("revise sets a score outright: it takes no update, token or expect")
        submits.append(address.checker.submission(replace(own, key=key), {"token": token}, SET))
    return submits
