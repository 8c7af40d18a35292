"""What a board should do, written as plainly as possible: it keeps events and sorts."""

from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from leaderboard import BoardClosed, InvalidInput, LeaderboardError

HOUR = timedelta(hours=1)
MICROSECOND = timedelta(microseconds=1)
GRACE = timedelta(minutes=5)
OMITTED = "omitted"


def hour_of(when):
    return when.replace(minute=0, second=0, microsecond=0)


def columns(score):
    return score if isinstance(score, tuple) else (score,)


def outcome(call, *args, **kwargs):
    try:
        return call(*args, **kwargs)
    except LeaderboardError as error:
        return type(error)


@contextmanager
def all_or_none(*models):
    saved = [
        deepcopy((model.periods, model.written, model.tokens, model.stamp)) for model in models
    ]
    try:
        yield
    except LeaderboardError:
        for model, state in zip(models, saved, strict=True):
            model.periods, model.written, model.tokens, model.stamp = state
        raise


@dataclass
class Event:
    score: object
    at: datetime
    dated: bool
    update: str
    order: object  # As it was when the score arrived: what lost then stays lost.
    hour: datetime
    data: object = None


@dataclass
class Player:
    events: list = field(default_factory=list)
    data: object = None
    segments: dict = field(default_factory=dict)


class Model:
    """A plain board, an hourly one, or a window of three hours."""

    def __init__(self, rules, clock):
        self.rules = {"cap": None, "segments": (), "keep": None, "settles": False, **rules}
        self.clock = clock
        self.periods = {}
        self.hidden = set()
        self.tokens = {}
        self.batch_tokens = {}
        self.frozen = False
        self.written, self.frozen_periods, self.settled = set(), set(), set()  # Keys of periods.
        self.stamp = datetime.min.replace(tzinfo=UTC)

    def period_of(self, when):
        return hour_of(when).isoformat(timespec="hours") if "cycle" in self.rules else None

    @property
    def players(self):
        return self.periods.setdefault(self.period_of(self.clock.now), {})

    def oldest_hour(self):
        hours = 3 if "window" in self.rules else self.rules["keep"]
        return hour_of(self.clock.now) - HOUR * ((hours or 10_000) - 1)

    def too_old(self, period):
        return period is not None and period < self.period_of(self.oldest_hour())

    def badness(self, score, order=None):
        order = columns(order or self.rules["order"])
        return [-x if way == "high" else x for x, way in zip(columns(score), order, strict=True)]

    def fold(self, events):
        """The score, its time, and the event that last had a say."""
        first = events[0]
        score, at, last = first.score, first.at, first
        scored = first.update != "add" or any(columns(score))
        for event in events[1:]:
            if event.update == "add":
                last = event
                if any(columns(event.score)):
                    pairs = zip(columns(score), columns(event.score), strict=True)
                    total = tuple(float(Decimal(str(a)) + Decimal(str(b))) for a, b in pairs)
                    score = total if isinstance(score, tuple) else total[0]
                    at, scored = max(at, event.at) if scored else event.at, True
                elif not scored and event.dated:
                    at = min(at, event.at)
                continue
            if event.update == "best":
                better = self.badness(event.score, event.order) < self.badness(score, event.order)
                wins = better or (event.dated and event.score == score and event.at < at)
            else:
                wins = not event.dated or event.at >= at
            if wins:
                last = event
                if event.dated or event.score != score:
                    score, at, scored = event.score, event.at, True
        return score, at, last

    def sort_key(self, key, score, at):
        sign = {"earliest": 1, "latest": -1, "key": 0}[self.rules["ties"]]
        return self.badness(score), (at - self.clock.now) * sign, key

    def number(self, ordered, ranks=None):
        seen = [row[1] for row in ordered]
        distinct = list(dict.fromkeys(seen))
        rank = {
            "ordinal": lambda place, score: place,
            "competition": lambda place, score: seen.index(score),
            "dense": lambda place, score: distinct.index(score),
        }[ranks or self.rules["ranks"]]
        return [(rank(place, row[1]) + 1, *row) for place, row in enumerate(ordered)]

    def row(self, key, player):
        return key, *self.fold(player.events)[:2], player.data, player.segments

    def table(self, players=None, **segment):
        """(rank, key, score, at, data, segments) of the visible players, best first."""
        rows = [
            self.row(key, player)
            for key, player in (self.players if players is None else players).items()
            if key not in self.hidden and segment.items() <= player.segments.items()
        ]
        return self.number(sorted(rows, key=lambda row: self.sort_key(*row[:3])))

    def standing(self, players, key):
        rank = next((row[0] for row in self.table(players) if row[1] == key), None)
        return (rank, *self.fold(players[key].events)[:2]) if key in players else (None,) * 3

    def next_stamp(self):
        return max(self.clock.now, self.stamp + MICROSECOND)

    def submit(self, key, score, token=None, **options):
        expires, first_score, result = self.tokens.get((key, token), (self.clock.now, None, None))
        if expires > self.clock.now:
            if first_score != score:
                raise InvalidInput
            return result
        if self.frozen:
            raise BoardClosed
        result = self._submit(key, score, **options)
        if token:
            self.tokens[key, token] = (self.clock.now + self.rules["token_ttl"], score, result)
        return result

    def _submit(self, key, score, update=None, at=None, data=OMITTED, segments=None, only=None):
        when = at or self.clock.now
        period = self.period_of(when)
        if self.too_old(period):
            return None, None, None, None, False, period
        if period in self.frozen_periods:
            raise BoardClosed
        if at is None:
            self.stamp = self.next_stamp()
        update, order = update or self.rules["update"], self.rules["order"]
        event = Event(score, at or self.stamp, bool(at), update, order, hour_of(when))
        players = self.periods.setdefault(period, {})
        before = self.standing(players, key)
        allowed = only is None or (only == "new") != (key in players)
        if allowed and event.hour >= self.oldest_hour():
            player = players.setdefault(key, Player())
            self._record(player, event, data)
            self.amend(player, segments=segments)
            self.written.add(period)
            self.trim()
        after = self.standing(players, key)
        return *after[:2], *before[:2], after[1:] != before[1:], period

    def _record(self, player, event, data):
        old = player.events
        new = [*old, event]
        wins = self.fold(new)[2] is event
        if "window" in self.rules and event.update == "replace" and old:
            # What was replaced does not come back.
            wins = wins and not (event.dated and event.hour < max(e.hour for e in old))
            if not wins:
                return
            if event.dated or event.score != self.fold(old)[0]:
                new = [event]
            elif event.hour <= max(e.hour for e in old):
                new = old
        if wins and data != OMITTED:
            player.data = data
        same_hour = [e for e in old if e.hour == event.hour]
        inherited = self.fold(same_hour)[2].data if same_hour else None
        event.data = player.data if wins else inherited if data == OMITTED else data
        player.events = new

    def submit_many(self, items, token=None):
        if self.batch_tokens.get(token, self.clock.now) > self.clock.now:
            return len(items)
        with all_or_none(self):
            for key, score, options in items:
                self.submit(key, score, **options)
        if token:
            self.batch_tokens[token] = self.clock.now + self.rules["token_ttl"]
        return len(items)

    def amend(self, player, data=OMITTED, segments=None):
        if data != OMITTED:  # It belongs to the score that stands, and so to that score's step.
            player.data = self.fold(player.events)[2].data = data
        merged = {**player.segments, **(segments or {})}
        player.segments = {name: value for name, value in merged.items() if value}

    def mark(self, key, action):
        (self.hidden.add if action == "hide" else self.hidden.discard)(key)
        if action == "erase":
            self.tokens = {slot: kept for slot, kept in self.tokens.items() if slot[0] != key}
            for players in self.periods.values():
                players.pop(key, None)
        self.trim()

    def set_frozen(self, frozen, period=None):
        if period is None:
            self.frozen = frozen
        elif frozen:
            self.frozen_periods.add(period)
        elif period not in self.settled:
            self.frozen_periods.discard(period)
        self.expire()

    def due(self):
        """The periods that `settle` offers now, oldest first."""
        running = self.period_of(self.clock.now - GRACE)
        return sorted(period for period in self.written - self.settled if period < running)

    def settle(self, period):
        self.settled.add(period)
        self.set_frozen(True, period)

    def alter(self, **changes):
        rules = self.rules | changes
        if rules["cap"] and (rules["update"] == "add" or rules["segments"] or "window" in rules):
            raise InvalidInput
        turned = rules["order"] != self.rules["order"]
        self.rules = rules
        for players in self.periods.values():
            for player in players.values():
                player.segments = {
                    k: v for k, v in player.segments.items() if k in rules["segments"]
                }
                if turned and "window" in rules and rules["update"] == "best":
                    self._choose_among_steps(player)
        self.trim()
        self.expire()

    def _choose_among_steps(self, player):
        """Each step keeps the score that it has, and the best of them by the new order stands."""
        before = self.fold(player.events)
        hours = sorted({event.hour for event in player.events})
        steps = [self.fold([e for e in player.events if e.hour == hour])[2] for hour in hours]
        player.events = [replace(step, dated=True, order=self.rules["order"]) for step in steps]
        if self.fold(player.events)[:2] != before[:2]:
            player.data = self.fold(player.events)[2].data

    def trim(self):
        for players in self.periods.values() if self.rules["cap"] else ():
            for row in self.table(players)[self.rules["cap"] :]:
                del players[row[1]]

    def expire(self):
        oldest = self.oldest_hour()
        waiting = self.written - self.settled if self.rules["settles"] else set()
        for period in {*self.periods, *self.frozen_periods} - waiting:
            if self.too_old(period):
                self.periods.pop(period, None)
                for marked in (self.written, self.frozen_periods, self.settled):
                    marked.discard(period)
        for key, player in list(self.players.items()) if "window" in self.rules else ():
            before = self.fold(player.events)
            player.events = [event for event in player.events if event.hour >= oldest]
            if not player.events:
                del self.players[key]
            elif self.rules["update"] == "best" and self.fold(player.events)[:2] != before[:2]:
                player.data = self.fold(player.events)[2].data
