"""Calendars cut time into periods, with no gaps and no overlaps, in any time zone."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.times import EARLIEST, EPOCH, LATEST, MICROSECOND, SECOND, to_datetime
from leaderboard.rules.values import check_text

FUNCTION = "function"  # What is stored in place of a cycle function.
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
CYCLES = ("minute", "hourly", "daily", "weekly", "monthly", "yearly")
BEFORE_SEASONS, AFTER_SEASONS = "pre-season", "post-season"  # The keys of the times outside them.
DAY = 86_400 * SECOND

# zoneinfo does not list a zone's changes, so they are found by looking at its offset now and then.
# In the IANA data, no offset was left and taken up again within three days, and no place
# crossed the date line twice within ten years.
_OFFSET_HOLDS = 3 * DAY
_DATE_LINE_HOLDS_DAYS = 3650

KeyFunction = Callable[[datetime], str]


class Period(NamedTuple):
    key: str
    start: int
    end: int  # exclusive


def _first_second(low: int, high: int, reached: Callable[[int], bool]) -> int:
    """The first whole second from `low` on at which `reached` holds, or else `high`."""
    return low + SECOND * bisect_left(range(low, high, SECOND), True, key=reached)


def _micros(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


class Calendar(ABC):
    def __init__(self, zone: tzinfo) -> None:
        self.zone = zone

    @abstractmethod
    def at(self, instant: int) -> Period:
        """The period that holds `instant`."""

    @abstractmethod
    def _instants_in(self, key: str) -> tuple[int, ...]:
        """Instants of which one lies in the period `key`, if there is such a period."""

    def closure(self, key: str) -> str:
        """Why nothing can ever be written to the period `key`, if that is so."""
        return ""

    def before(self, period: Period) -> Period:
        return self.at(period.start - 1)

    def back(self, period: Period, count: int) -> Period:
        """What `count` calls of `before` give, but no earlier than the period holding EARLIEST."""
        while count > 0 and period.start > EARLIEST:
            period, passed = self._leap(period, count) or (self.before(period), 1)
            count -= passed
        return period

    def _leap(self, period: Period, most: int) -> tuple[Period, int] | None:
        """An earlier period and how far back it is, if arithmetic can tell."""
        return None

    def named(self, key: str, now: int) -> Period:
        try:
            for instant in self._instants_in(key):
                if EARLIEST <= instant < LATEST and (period := self.at(instant)).key == key:
                    return period
        except (ValueError, TypeError, OverflowError):
            pass
        raise InvalidInput(
            f"{shown(key)} is not a period of this board; the current one is {self.at(now).key!r}"
        )

    def _local(self, instant: int) -> datetime:
        return to_datetime(instant).astimezone(self.zone)

    def _wall(self, instant: int) -> datetime:
        return self._local(instant).replace(tzinfo=None)

    def _offset(self, instant: int) -> timedelta:
        return self._local(instant).utcoffset() or timedelta()


class ClockCalendar(Calendar):
    """Minutes or hours. A change of UTC offset ends the period, so a repeated hour is two."""

    def __init__(self, zone: tzinfo, *, hours: bool) -> None:
        super().__init__(zone)
        self._length = (3600 if hours else 60) * SECOND
        self._timespec = "hours" if hours else "minutes"

    def at(self, instant: int) -> Period:
        instant -= instant % SECOND
        local = self._local(instant)
        start = instant - (local.minute * 60 + local.second) * SECOND % self._length
        end = start + self._length

        def same_offset(other: int) -> bool:
            return self._local(other).utcoffset() == local.utcoffset()

        if not same_offset(start):
            start = _first_second(start, instant, same_offset)
        if not same_offset(end - 1):
            end = _first_second(instant, end, lambda other: not same_offset(other))
        return Period(local.isoformat(timespec=self._timespec), start, end)

    def _leap(self, period: Period, most: int) -> tuple[Period, int] | None:
        """Periods are equally long as far back as the offset stays the same."""
        offset = self._offset(period.start)
        most = min(most, (period.start - EARLIEST) // self._length)

        def changed(count: int) -> bool:
            return self._offset(period.start - count * self._length) != offset

        if not most or changed(1):
            return None
        count, stride = 1, _OFFSET_HOLDS // self._length
        while count < most:
            further = min(count + stride, most)
            if changed(further):
                count += bisect_left(range(count + 1, further), True, key=changed)
                break
            count = further
        return self.at(period.start - count * self._length), count

    def _instants_in(self, key: str) -> tuple[int, ...]:
        start = _micros(datetime.fromisoformat(key))
        return start, start + self._length - 1


class WallCalendar(Calendar):
    """Numbered periods that each begin when the local clock first shows a given date and time."""

    @abstractmethod
    def _number(self, wall: datetime) -> int: ...

    @abstractmethod
    def _opening(self, number: int) -> datetime: ...

    @abstractmethod
    def _key(self, opening: datetime, start: int) -> str: ...

    def at(self, instant: int) -> Period:
        number = self._number(self._wall(instant))
        # Clocks set back across an opening do not reopen the period before it.
        while (end := self._first_shown(self._opening(number + 1))) <= instant:
            number += 1
        opening = self._opening(number)
        start = self._first_shown(opening)
        return Period(self._key(opening, start), start, end)

    def _leap(self, period: Period, most: int) -> tuple[Period, int] | None:
        """Every number is a period, except a day that a place skipped to cross the date line."""
        number = self._number(self._wall(period.start))
        count = min(most, number - self._number(self._wall(EARLIEST)), _DATE_LINE_HOLDS_DAYS)
        while count:
            start = self._first_shown(self._opening(number - count))
            if self._offset(period.start) - self._offset(start - 1) < timedelta(hours=12):
                return self.at(start), count
            count //= 2
        return None

    def _first_shown(self, wall: datetime) -> int:
        early, late = (_micros(wall.replace(tzinfo=self.zone, fold=fold)) for fold in (0, 1))
        if early <= late:
            return early
        # The clocks skipped this time; the period starts at the jump.
        return _first_second(late, early, lambda instant: self._wall(instant) >= wall)

    def _midnight(self, day: date) -> tuple[int, ...]:
        return (self._first_shown(datetime.combine(day, time())),)


class DayCalendar(WallCalendar):
    """Runs of whole days, named by the date of the first."""

    def __init__(self, zone: tzinfo, days: int, origin: datetime) -> None:
        super().__init__(zone)
        self._length = timedelta(days=days)
        self._origin = origin

    def _number(self, wall: datetime) -> int:
        return (wall - self._origin) // self._length

    def _opening(self, number: int) -> datetime:
        return self._origin + number * self._length

    def _key(self, opening: datetime, start: int) -> str:
        return opening.date().isoformat()

    def _instants_in(self, key: str) -> tuple[int, ...]:
        return self._midnight(date.fromisoformat(key))  # It reads "2026-W53" too.


class IsoWeekCalendar(DayCalendar):
    def _key(self, opening: datetime, start: int) -> str:
        year, week, _ = opening.isocalendar()
        return f"{year}-W{week:02}"


class WholeDaysCalendar(DayCalendar):
    """Whole days from a chosen start, which keeps its local time of day through the year."""

    def _key(self, opening: datetime, start: int) -> str:
        return self._local(start).isoformat()

    def _instants_in(self, key: str) -> tuple[int, ...]:
        return (_micros(datetime.fromisoformat(key)),)


class MonthCalendar(WallCalendar):
    def __init__(self, zone: tzinfo, months: int) -> None:
        super().__init__(zone)
        self._months = months

    def _number(self, wall: datetime) -> int:
        return (wall.year * 12 + wall.month - 1) // self._months

    def _opening(self, number: int) -> datetime:
        year, month = divmod(number * self._months, 12)
        return datetime(year, month + 1, 1)

    def _key(self, opening: datetime, start: int) -> str:
        return f"{opening:%Y-%m}" if self._months == 1 else f"{opening:%Y}"

    def _instants_in(self, key: str) -> tuple[int, ...]:
        return self._midnight(date.fromisoformat(key + ("-01" if self._months == 1 else "-01-01")))


class ElapsedCalendar(Calendar):
    """Equal lengths of elapsed time from a chosen start."""

    def __init__(self, zone: tzinfo, length: int, origin: int) -> None:
        super().__init__(zone)
        self._length = length
        self._origin = origin

    def at(self, instant: int) -> Period:
        start = instant - (instant - self._origin) % self._length
        return Period(self._local(start).isoformat(), start, start + self._length)

    def _leap(self, period: Period, most: int) -> tuple[Period, int]:
        return self.at(max(period.start - most * self._length, EARLIEST)), most

    def _instants_in(self, key: str) -> tuple[int, ...]:
        return (_micros(datetime.fromisoformat(key)),)


class SeasonCalendar(Calendar):
    """Seasons between chosen moments. The times before and after them are empty periods."""

    def __init__(self, zone: tzinfo, moments: Sequence[int]) -> None:
        super().__init__(zone)
        self._bounds = EARLIEST, *moments, LATEST
        self._keys = (
            BEFORE_SEASONS,
            *(self._local(each).isoformat() for each in moments[:-1]),
            AFTER_SEASONS,
        )
        self._numbers = {key: number for number, key in enumerate(self._keys)}

    def _period(self, number: int) -> Period:
        return Period(self._keys[number], self._bounds[number], self._bounds[number + 1])

    def at(self, instant: int) -> Period:
        return self._period(bisect_right(self._bounds, instant, 1, len(self._keys)) - 1)

    def back(self, period: Period, count: int) -> Period:
        """The time after the last season does not count, or it would push one out of `keep`."""
        number = min(self._numbers[period.key], len(self._keys) - 2)
        return self._period(max(0, number - count))

    def closure(self, key: str) -> str:
        if key == BEFORE_SEASONS:
            return f"is before the first season, {self._keys[1]},"
        if key == AFTER_SEASONS:
            end = self._local(self._bounds[-2]).isoformat()
            return f"is after the last season, which ends at {end},"
        return "" if key in self._numbers else "is no longer a season"

    def _instants_in(self, key: str) -> tuple[int, ...]:
        return (self._bounds[self._numbers[key]],) if key in self._numbers else ()


class FunctionCalendar(Calendar):
    """Periods named by the user's function. Their true bounds are unknown.

    A period here spans only the microsecond that it was asked for.
    """

    def __init__(self, zone: tzinfo, function: KeyFunction | None) -> None:
        super().__init__(zone)
        self._function = function

    def at(self, instant: int) -> Period:
        if self._function is None:
            raise InvalidInput(
                "this board's cycle is a function, which is not stored: open it with "
                "store.periodic(name, cycle=function), or name a period"
            )
        key = check_text(self._function(self._local(instant)), "the cycle function's key")
        return Period(key, instant, instant + 1)

    def before(self, period: Period) -> Period:
        """Step back in doubling strides until the key changes, then find where it did."""
        near, stride = period.start, SECOND
        while self.at(near - stride).key == period.key:
            near, stride = near - stride, stride * 2
            if near - stride < EARLIEST:
                raise InvalidInput(f"the cycle function has no period before {period.key!r}")
        start = _first_second(near - stride, near, lambda at: self.at(at).key == period.key)
        return self.at(start - SECOND)

    def named(self, key: str, now: int) -> Period:
        return Period(check_text(key, "period key"), now, now + 1)

    def _instants_in(self, key: str) -> tuple[int, ...]:
        return ()


def named_calendar(cycle: str, zone: tzinfo, week_start: str) -> Calendar:
    if cycle in ("minute", "hourly"):
        return ClockCalendar(zone, hours=cycle == "hourly")
    if cycle in ("monthly", "yearly"):
        return MonthCalendar(zone, 1 if cycle == "monthly" else 12)
    first_day = datetime(2001, 1, 1 + WEEKDAYS.index(week_start))  # That year began on a Monday.
    if cycle == "daily":
        return DayCalendar(zone, 1, first_day)
    return (IsoWeekCalendar if week_start == "monday" else DayCalendar)(zone, 7, first_day)


def custom_calendar(length: int, start: int, zone: tzinfo) -> Calendar:
    if length % DAY:
        return ElapsedCalendar(zone, length, start)
    origin = to_datetime(start).astimezone(zone).replace(tzinfo=None)
    return WholeDaysCalendar(zone, length // DAY, origin)
