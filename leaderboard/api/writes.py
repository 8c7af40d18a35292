"""From what a caller submits to checked writes."""

from collections.abc import Iterable, Mapping
from typing import Any

from leaderboard.api.address import Address
from leaderboard.backends.operations import Write
from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.policy import NO_OPTIONS, Options
from leaderboard.rules.results import KEEP, Submission, SubmitOptions
from leaderboard.rules.ruleset import UPDATES
from leaderboard.rules.times import MICROSECOND, check_submit_time
from leaderboard.rules.values import MAX_SCORE, Key, Score, check_choice, check_text, encode_data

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
    options = Options(
        None if update is None else _check_update(address, update),
        None if at is None else check_submit_time(at, address.backend.now()),
        None if data is KEEP else encode_data(data),
        None if segments is None else address.layout.segment_changes(segments),
        None if only is None else check_choice(only, "only", ("new", "existing")),
        None if token is None else check_text(token, "token"),
        0 if token is None else token_ttl(address),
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
    layout = address.layout
    update = update if item.update is None else item.update
    return (
        layout.check_key(item.key),
        layout.sort_score(item.score),
        check_options(address, update, item.at, item.data, item.segments, item.token, item.only),
    )


def rereadable(items: Items) -> Items:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise InvalidInput(f"items must be a mapping, pairs or Submissions, not {shown(items)}")
    return items if isinstance(items, Mapping | list | tuple) else list(items)


def check_batch(address: Address, items: Items, update: object) -> list[Write]:
    check_key, to_sort_score = address.layout.check_key, address.layout.sort_score
    options = check_options(address, update)
    sign = address.layout.scalar and address.layout.sign
    writes: list[Write] = []
    item: Any
    for item in items.items() if isinstance(items, Mapping) else items:
        try:
            if isinstance(item, (tuple, list)) and len(item) == 2:
                key, score = item
                whole = type(score) is int and sign and -MAX_SCORE <= score <= MAX_SCORE
                score = score * sign if whole else to_sort_score(score)
                writes.append((check_key(key), score, options))
            elif isinstance(item, Submission):
                writes.append(check_submission(address, item, update))
            else:
                raise InvalidInput(f"{shown(item)} is not a (key, score) pair or a Submission")
        except InvalidInput as error:
            raise InvalidInput(f"item {len(writes)}: {error}") from None
    return writes


def time_of(write: Write) -> int | None:
    return write[2].at if write[2] else None


def token_ttl(address: Address) -> int:
    ttl = address.rules.token_ttl
    return ttl // MICROSECOND if ttl else address.session.token_ttl
