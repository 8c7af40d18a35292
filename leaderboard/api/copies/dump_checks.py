"""Checks the rows and records that a dump brings, so that no later call trips over them.

Each function returns the value in its stored form, or raises one of DAMAGE.
"""

from collections.abc import Callable
from typing import Any

from leaderboard.api.features.history import REPEAT
from leaderboard.backends import records
from leaderboard.backends.records import Record
from leaderboard.rules import history
from leaderboard.rules.alter import as_earlier
from leaderboard.rules.display import Display, check_columns
from leaderboard.rules.errors import shown
from leaderboard.rules.feed import item_of
from leaderboard.rules.history import HistoryPage, Line
from leaderboard.rules.leagues import LastSeat, tier_of
from leaderboard.rules.parts import MAX_PARTS
from leaderboard.rules.rows import COHORT_COLUMN, KEY, Layout, Row
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import EARLIEST, FOREVER, LATEST
from leaderboard.rules.values import (
    MAX_TEXT_BYTES,
    check_any_key,
    check_choice,
    check_text,
    decode_data,
    encode_data,
    tupled,
)

DAMAGE = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


def whole(value: Any, least: int = -FOREVER, most: int = FOREVER) -> int:
    if type(value) is not int or not least <= value <= most:
        raise ValueError(f"{shown(value)} is not a whole number from {least} to {most}")
    return value


def name(text: Any) -> str:
    return "" if text == "" else check_text(text, "a name")


def _time(value: Any) -> int:
    return whole(value, EARLIEST, LATEST + (LATEST - EARLIEST) // 10)


def _data(text: Any) -> str:
    if not isinstance(text, str):
        raise ValueError(f"{shown(text)} is not JSON text")
    return encode_data(decode_data(text))


def _optional(check: Callable[[Any], Any], value: Any) -> Any:
    return None if value is None else check(value)


def row(rules: Rules, key: Any, score: Any, at: Any, *extras: Any) -> Row:
    layout = rules.layout
    checked = _any_row(layout, key, score, at, *extras)
    score, at, data, segments, only_zeros, steps = layout.fields(checked)
    if rules.tiers:
        _cohort(rules, segments[COHORT_COLUMN])
    if len(segments) <= len(layout.segment_names):
        return checked
    # In format 2, a void could leave the value of a segment that the board no longer had.
    segments = segments[: len(layout.segment_names)]
    return layout.row(checked[KEY], score, at, data, segments * any(segments), only_zeros, steps)


def _any_row(layout: Layout, key: Any, score: Any, at: Any, *extras: Any) -> Row:
    """Also one in a player's history, whose segments may be those of earlier rules."""
    data, segments, only_zeros, steps = tupled(list(extras))
    if type(segments) is not tuple or type(steps) is not tuple or bool(steps) != bool(layout.step):
        raise ValueError("an entry does not fit the board's rules")
    checked_steps = sorted(
        (whole(number), layout.check_stored(part), _time(when), bool(zero), _data(text))
        for number, part, when, zero, text in steps
    )
    fields = layout.check_stored(score), _time(at), _data(data), tuple(map(name, segments))
    return layout.row(layout.check_key(key), *fields, bool(only_zeros), tuple(checked_steps))


def _past_row(layout: Layout, key: Any, fields: Any) -> Row:
    """One in a history, or where scores have parts any full row."""
    if not layout.counted_parts:
        return _any_row(layout, key, *fields)
    *others, held = fields
    score, at, data, segments, _, _ = layout.fields(_any_row(layout, key, *others, ()))
    parts: Any = tuple(
        sorted(
            (layout.check_stored(part), _time(when), bool(zero), check_text(text, "a part"))
            for part, when, zero, text in held
        )
    )
    whole(len({text for _, _, _, text in parts}), max(1, len(parts)), MAX_PARTS)
    return layout.row(key, score, at, data, segments, False, parts)


def _parts(rules: Rules, found: Record) -> Any:
    if not rules.parts or (found.time is None) == bool(rules.cycle):
        raise ValueError("a player's parts do not fit the board's rules")
    _period(rules, Record(records.PERIOD, "", found.item, time=found.time))
    *ranked, parts = rules.layout.fields(_past_row(rules.layout, found.key, found.value))
    return *rules.layout.fields(row(rules, found.key, *ranked, ()))[:-1], parts


def _cohort(rules: Rules, cohort: Any) -> None:
    check_choice(tier_of(cohort), "a cohort's tier", rules.tiers)


def store_record(kind: Any, key: Any, item: Any, value: Any, time: Any) -> Record:
    if kind not in (records.HIDDEN, records.PROFILE) or item != "":
        raise ValueError(f"a record of kind {shown(kind)} needs a board")
    if value is not None:
        value = _data(value) or None if kind == records.PROFILE else _mark(value)
    return Record(kind, check_any_key(key), "", value)


def record(rules: Rules, kind: Any, key: Any, item: Any, value: Any, time: Any) -> Record:
    if len(kind) != 1 or not "A" <= kind <= "Z" or kind == records.PAUSE:
        raise ValueError(f"{shown(kind)} is no kind of record")
    if kind in _OF_A_PLAYER or (key != "" and kind not in _OF_THE_BOARD):
        key = rules.layout.check_key(key)
    elif key != "":
        raise ValueError(f"a record of kind {kind!r} belongs to no player")
    # An item is a period or a token, perhaps with a few characters after it.
    if not isinstance(item, str) or "\0" in item or len(item.encode()) > 2 * MAX_TEXT_BYTES:
        raise ValueError(f"{shown(item)} cannot name a record")
    if kind == records.FEED and item != item_of(whole(int(item), 1)):
        raise ValueError(f"{shown(item)} is no place in a feed")
    found = Record(kind, key, item, tupled(value), _optional(whole, time))
    if value is None or kind not in _VALUES:
        return found
    if kind in _TIMED:
        whole(time)
    return found._replace(value=_VALUES[kind](rules, found))


def _mark(value: Any) -> bool:
    return check_choice(value, "a mark", (True,))


def _period(rules: Rules, found: Record) -> bool:
    if bool(found.item) != bool(rules.cycle):
        raise ValueError(f"{shown(found.item)} is no period of this board")
    if rules.cycle and not rules.has_cycle_function:
        rules.calendar().named(found.item, _time(found.time))
    return _mark(found.value)


def _token(rules: Rules, found: Record) -> Any:
    sent, result = found.value
    return rules.layout.check_stored(sent), _result(rules, result)


def _link(rules: Rules, found: Record) -> Any:
    whole(_time(found.time), 0)
    if found.key == "":
        before, restarts = found.value
        return whole(before, 0), bool(restarts)
    before, result, token = found.value
    return whole(before, 0), _result(rules, result), _optional(name, token) or None


def _feed_end(_: Rules, found: Record) -> Any:
    time, serial = found.value
    return whole(_time(time), 0), whole(serial, 0, FOREVER // 2)


def _result(rules: Rules, fields: Any) -> Any:
    rank, score, previous_rank, previous, changed, period = fields
    check = rules.layout.check_stored
    rank, previous_rank = (each and whole(each, 1, 2**32 - 1) for each in (rank, previous_rank))
    score, previous = _optional(check, score), _optional(check, previous)
    period = _optional(name, period) or None
    return rank or None, score, previous_rank or None, previous, bool(changed), period


def _batch(rules: Rules, found: Record) -> Any:
    if found.key == "" and found.item.startswith(REPEAT) and found.value is True:
        return True
    if found.key != "" and found.value == "revise":
        return found.value
    if type(found.value) is not tuple:
        raise ValueError(f"{shown(found.value)} is not a receipt")
    digest, count = found.value
    return name(digest), whole(count, 0)


def _two_counts(rules: Rules, found: Record) -> tuple[int, int]:
    first, second = found.value
    return whole(first, 0), whole(second, 0)


def _display(rules: Rules, found: Record) -> Any:
    display = Display.from_stored(found.value)
    columns = check_columns(display.columns, len(rules.layout.signs))
    return Display(_optional(name, display.title), columns).stored()


def _seat(rules: Rules, found: Record) -> Any:
    tier, period, cohort, placed = seat = LastSeat(*found.value)
    for each in (tier,) if placed is None else (tier, placed):
        check_choice(each, "a seat's tier", rules.tiers)
    if name(period) or name(cohort):
        _cohort(rules, cohort)
    return tuple(seat)


def _windows(rules: Rules, found: Record) -> Any:
    for until, window in found.value:
        _time(until)
        rules.altered({"window": whole(window) / 1e6})
    return tuple(found.value)


def _history(rules: Rules, found: Record) -> Any:
    layout, (number, base, text) = rules.layout, found.value
    period = history.period_of(found.item)
    if found.item not in (history.page_name(period), history.page_name(period, number)):
        raise ValueError(f"{shown(found.item)} does not name page {shown(number)} of a history")
    _period(rules, Record(records.PERIOD, "", period, time=found.time))
    base = None if base is None else layout.fields(_past_row(layout, found.key, base))
    for line in HistoryPage(found.item, (number, base, text)).lines:
        _line(rules, found, line)
    history.last_arrival(text)
    return whole(number, 0), base, text


def _line(rules: Rules, page: Record, line: Line) -> None:
    _time(line.came)
    segments = None
    if line.kind in history.POLICIES:
        score, at, token, data, only, segments, part = line.submit()
        rules.layout.sort_score(score)
        if rules.parts:
            check_text(part, "a part")
        for check, value in (_time, at), (str.encode, token), (_data, data), (name, only):
            _optional(check, value)
    elif line.kind == history.AMENDED:
        data, segments, *_ = *line.fields, None
        _optional(_data, data)
    elif line.kind == history.ROW_BECAME:
        _optional(lambda fields: _past_row(rules.layout, page.key, fields), *line.fields)
    elif line.kind == history.SEGMENTS_WERE:
        segments = dict.copy(*line.fields)
    elif line.kind == history.PART_REMOVED and rules.parts:
        part, segments, *_ = *line.fields, None
        check_text(part, "a part")
    elif line.kind == history.STEPS_EXPIRED:
        whole(*line.fields)
    elif line.kind == history.RULES_WERE:
        order, update = line.fields
        rules.altered(as_earlier(rules, order) | {"update": update})
    elif line.kind == history.CLEAR_MARK_WAS:
        _optional(name, *line.fields)
    elif line.kind != history.CLOCK_READ:
        raise ValueError(f"{shown(line.kind)} is no kind of line in a history")
    for value in () if segments is None else segments.values():
        name(value)


_OF_A_PLAYER = {
    records.HIDDEN,
    records.TOKEN,
    records.HISTORY,
    records.ATTEMPTS,
    records.SEAT,
    records.NAME,
    records.PARTS,
}
_OF_THE_BOARD = {
    records.PERIOD,
    records.FROZEN,
    records.SETTLED,
    records.DISPLAY,
    records.COHORTS,
    records.FEED_END,
}
_TIMED = {records.PERIOD, records.TOKEN, records.HISTORY, records.BATCH, records.NAME}
_VALUES: dict[str, Callable[[Rules, Record], Any]] = {
    records.PERIOD: _period,
    records.HIDDEN: lambda _, found: found.value is not False and _mark(found.value),
    records.FROZEN: lambda _, found: _mark(found.value),
    records.SETTLED: lambda _, found: _mark(found.value),
    records.NAME: lambda _, found: _mark(found.value),
    records.TOKEN: _token,
    records.HISTORY: _history,
    records.FEED: _link,
    records.FEED_END: _feed_end,
    records.BATCH: _batch,
    records.CLOCK: lambda _, found: _time(found.value),
    records.DISPLAY: _display,
    records.ATTEMPTS: _two_counts,
    records.SEAT: _seat,
    records.PARTS: _parts,
    records.CLEARED: lambda _, found: name(found.value),
    records.WINDOWS: _windows,
    records.COHORTS: _two_counts,
}
