"""From what a caller submits to checked writes, and from outcomes back to results."""

from collections.abc import Iterable, Mapping
from typing import Any

from leaderboard.api.address import Address
from leaderboard.backends.contract import Outcome, Write
from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.policy import NO_OPTIONS, Options
from leaderboard.rules.records import KEEP, Result, Submission, SubmitOptions
from leaderboard.rules.rows import Layout
from leaderboard.rules.ruleset import UPDATES
from leaderboard.rules.times import MICROSECOND, check_submit_time
from leaderboard.rules.values import Key, Score, check_choice, check_text, encode_data

Items = Mapping[Any, Score] | Iterable[tuple[Key, Score] | Submission]


def check_options(
    address: Address,
    update: object = None,
    at: object = None,
    data: object = KEEP,
    segments: object = None,
    token: object = None,
    only: object = None,
    **unknown: object,
) -> Options | None:
    if unknown:
        names = ", ".join(SubmitOptions.__annotations__)
        raise TypeError(f"submit has no option {min(unknown)!r}; it has {names}")
    rules, session = address.rules, address.session
    ttl = 0
    if token is not None:
        ttl = rules.token_ttl // MICROSECOND if rules.token_ttl else session.token_ttl
    options = Options(
        None if update is None else _check_update(address, update),
        None if at is None else check_submit_time(at, session.backend.now()),
        None if data is KEEP else encode_data(data),
        None if segments is None else rules.layout.segment_changes(segments),
        None if only is None else check_choice(only, "only", ("new", "existing")),
        None if token is None else check_text(token, "token"),
        ttl,
    )
    return None if options == NO_OPTIONS else options


def _check_update(address: Address, update: object) -> str | None:
    rules = address.rules
    policy = check_choice(update, "update", UPDATES)
    if policy == rules.update:
        return None
    if rules.window:
        raise InvalidInput(f"a rolling board folds its steps by update={rules.update!r} alone")
    if rules.cap and policy == "add":
        raise InvalidInput("a board with a cap cannot add: it forgets the players that it drops")
    return policy


def check_submission(address: Address, item: Submission, update: object = None) -> Write:
    layout = address.rules.layout
    update = update if item.update is None else item.update
    return (
        layout.check_key(item.key),
        layout.head(item.score),
        check_options(address, update, item.at, item.data, item.segments, item.token, item.only),
    )


def check_batch(address: Address, items: Items, update: object) -> list[Write]:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise InvalidInput(f"items must be a mapping, pairs or Submissions, not {shown(items)}")
    check_key, to_head = address.rules.layout.check_key, address.rules.layout.head
    options = check_options(address, update)
    writes: list[Write] = []
    item: Any
    for item in items.items() if isinstance(items, Mapping) else items:
        try:
            if isinstance(item, (tuple, list)) and len(item) == 2:
                writes.append((check_key(item[0]), to_head(item[1]), options))
            elif isinstance(item, Submission):
                writes.append(check_submission(address, item, update))
            else:
                raise InvalidInput(f"{shown(item)} is not a (key, score) pair or a Submission")
        except InvalidInput as error:
            raise InvalidInput(f"item {len(writes)}: {error}") from None
    return writes


def time_of(write: Write) -> int | None:
    return write[2].at if write[2] else None


def to_result(layout: Layout, outcome: Outcome) -> Result:
    rank, head, previous_rank, previous_head, changed, period = outcome
    score = None if head is None else layout.score(head)
    previous_score = None if previous_head is None else layout.score(previous_head)
    return Result(rank, score, previous_rank, previous_score, changed, period or None)
