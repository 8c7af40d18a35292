"""All that is stored about one player, as JSON. docs/players.md describes the fields."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from leaderboard.api.address import Address
from leaderboard.api.directory import Directory
from leaderboard.api.features import across_boards, feed, hiding
from leaderboard.api.features.history import submit_id, token_as_sent
from leaderboard.api.session import Session
from leaderboard.backends.contract import STORE, Scope
from leaderboard.backends.records import (
    ATTEMPTS,
    BATCH,
    FEED,
    HISTORY,
    NAME,
    PROFILE,
    SEAT,
    TOKEN,
    Record,
)
from leaderboard.rules import history, policy
from leaderboard.rules.alter import as_earlier
from leaderboard.rules.history import HistoryPage, Line
from leaderboard.rules.leagues import LastSeat
from leaderboard.rules.names import WHOLE
from leaderboard.rules.parts import parts_of
from leaderboard.rules.results import Result
from leaderboard.rules.rows import COHORT, Layout, Row, segments_of, steps_of
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import to_datetime
from leaderboard.rules.values import Key, decode_data, tupled

Json = dict[str, Any]


async def export(session: Session, directory: Directory, key: Key) -> Json:
    profile = await session.record(Scope(STORE), Record(PROFILE, key))
    is_banned = await hiding.is_banned(session, key)

    async def read(key: Key, address: Address) -> Json | None:
        rows = await across_boards.stored_rows(address, [key])
        held = await _held_by(address, key, rows)
        hidden = await across_boards.is_hidden(address, key, rows)
        return {"hidden": hidden, **held} if any(held.values()) or hidden != is_banned else None

    names = await session.backend.boards_of(key)
    return {
        "key": key,
        "profile": decode_data(profile.value or ""),
        "hidden": is_banned,
        "boards": await across_boards.read_each(directory, names, key, read),
    }


async def _held_by(address: Address, key: Key, rows: across_boards.StoredRows) -> Json:
    rules, layout = address.rules, address.layout
    entries, steps = [], []
    for scope, held in rows.by_period.items():
        row = held.get(key)
        if row and rules.window:
            steps = _steps(layout, row)
            row = policy.retire(
                layout, rules.update, row, layout.oldest_step(address.backend.now())
            )
        if row:
            entries.append({"period": scope.period or None, **_entry(layout, row)})
    records = sorted(await across_boards.own_records(address, key), key=lambda each: each.item)
    changes = await address.session.records(address.stored, FEED, key) if rules.feed else []

    def of_kind(*kinds: str) -> list[Record]:
        return [each for each in records if each.kind in kinds]

    pages = [HistoryPage(each.item, each.value) for each in of_kind(HISTORY)]
    pages.sort(key=lambda page: (page.period, page.number))
    return {
        "entries": entries,
        "steps": steps,
        "history": list(_submits(pages)),
        "earlier": list(_earlier(rules, key, pages)),
        "attempts": list(map(_attempts, of_kind(ATTEMPTS))),
        "seat": next(map(_seat, of_kind(SEAT)), None),
        "names": [each.item for each in of_kind(NAME) if each.time == WHOLE],
        "tokens": [_token(rules, each) for each in of_kind(TOKEN, BATCH)],
        "changes": list(map(_change, sorted(changes, key=lambda each: each.item))),
    }


def _time(microseconds: int) -> str:
    return to_datetime(microseconds).isoformat()


def _listed(value: Any) -> Any:
    """A score as JSON gives it back."""
    return list(value) if isinstance(value, tuple) else value


def _score(layout: Layout, sort_score: Any, at: int, data: str) -> Json:
    return {"score": _listed(layout.score(sort_score)), "at": _time(at), "data": decode_data(data)}


def _entry(layout: Layout, row: Row) -> Json:
    score, at, data, segments, _, _ = layout.fields(row)
    named = {
        name: value for name, value in zip(layout.segment_names, segments, strict=False) if value
    }
    cohort = named.pop(COHORT, None)
    return (
        _score(layout, score, at, data)
        | {"segments": named, "cohort": cohort}
        | _parts(layout, row)
    )


def _parts(layout: Layout, row: Row) -> Json:
    if not layout.counted_parts:
        return {}
    parts = {
        name: {"score": _listed(layout.score(score)), "at": _time(at)}
        for score, at, _, name in parts_of(row)
    }
    return {"parts": parts}


def _steps(layout: Layout, row: Row) -> list[Json]:
    steps = steps_of(row) if layout.step else ()
    return [_score(layout, score, at, data) for _, score, at, _, data in steps]


def _submits(pages: list[HistoryPage]) -> Iterator[Json]:
    for page in pages:
        for index, line in enumerate(page.lines):
            if line.kind in history.POLICIES:
                sent = line.submit()
                yield {
                    "id": submit_id(page, index, line),
                    "period": page.period or None,
                    "received": _time(line.came),
                    "update": history.POLICIES[line.kind],
                    "score": sent.score,
                    "part": sent.part,
                    "at": _time(line.came if sent.at is None else sent.at),
                    "data": decode_data(sent.data or ""),
                    "segments": sent.segments or {},
                    "only": sent.only,
                    "token": sent.token and token_as_sent(sent.token),
                    "voided": line.voided,
                }


def _earlier(rules: Rules, key: Key, pages: list[HistoryPage]) -> Iterator[Json]:
    """What history holds beside submits: the entry as it once was, and edits of it."""
    for period in dict.fromkeys(page.period for page in pages):
        own = [page for page in pages if page.period == period]
        # A row is in the order that the board had then, which the next change of rules notes.
        orders = [
            line.fields[0] for page in own for line in page.lines if line.kind == history.RULES_WERE
        ]
        for page in own:
            for line in [Line(page.lines[0].came, history.ROW_BECAME, [page.base]), *page.lines]:
                if line.kind == history.RULES_WERE:
                    del orders[0]
                elif noted := _noted(rules, orders[:1], key, line):
                    yield {"period": period or None, "noted": _time(line.came), **noted}


def _noted(rules: Rules, earlier_order: list[Any], key: Key, line: Line) -> Json | None:
    if line.kind == history.AMENDED:
        data, segments, *_ = *line.fields, None
        return {"data": decode_data(data or ""), "segments": segments or {}}
    if line.kind == history.PART_REMOVED:
        part, segments, *_ = *line.fields, {}
        return {"removed_part": part, "segments": segments}
    if line.kind == history.SEGMENTS_WERE:
        return {"segments": {name or "cohort": value for name, value in line.fields[0].items()}}
    if line.kind != history.ROW_BECAME or not line.fields[0]:
        return None
    for order in earlier_order:
        rules = rules.altered(as_earlier(rules, order))
    layout = rules.layout
    row = layout.row(key, *tupled(line.fields[0]))
    # The segments' names may have changed since, so these are the values alone.
    values = {"segment_values": list(filter(None, segments_of(row))), "steps": _steps(layout, row)}
    return _score(layout, *layout.fields(row)[:3]) | values | _parts(layout, row)


def _attempts(record: Record) -> Json:
    used, granted = record.value
    return {"period": record.item or None, "used": used, "granted": granted}


def _seat(record: Record) -> Json:
    return {name: value or None for name, value in LastSeat(*record.value)._asdict().items()}


def _change(record: Record) -> Json:
    fields = asdict(feed.change_of(record))
    del fields["key"], fields["cursor"]
    return {name: _listed(value) for name, value in fields.items()} | {
        "at": _time(record.time or 0)
    }


def _token(rules: Rules, record: Record) -> Json:
    found: Json = {"token": token_as_sent(record.item), "expires": _time(record.time or 0)}
    if record.kind == TOKEN:
        score, result = record.value
        answer = dict(zip(Result._fields, map(_listed, result), strict=True))
        sent = None if rules.parts else _listed(score)  # There it is only a fingerprint.
        return found | {"call": "submit", "score": sent, "result": answer}
    if record.value == "revise":
        return found | {"call": "revise"}
    _, count = record.value
    return found | {"call": "grant_attempts", "count": count}
