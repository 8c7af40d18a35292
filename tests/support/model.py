"""What a board should do, written as plainly as possible: it keeps events and sorts."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import takewhile

from leaderboard import BoardClosed, Conflict, InvalidInput, LeaderboardError, OutOfAttempts
from tests.support.model_commits import all_or_none, commit

HOUR = timedelta(hours=1)
MICROSECOND = timedelta(microseconds=1)
GRACE = timedelta(minutes=5)
OMITTED = "omitted"
DEFAULTS = {"segments": (), "settles": False} | dict.fromkeys(
    ["cap", "keep", "history", "min_score", "max_score", "opens", "closes", "attempts", "parts"]
)


def hour_of(when):
    return when.replace(minute=0, second=0, microsecond=0)


def columns(score):
    return score if isinstance(score, tuple) else (score,)


def inside(score, low, high):
    first = columns(score)[0]
    return (low is None or low <= first) and (high is None or first <= high)


def listed(kept):
    """What `history` says of a submit, but for its id."""
    data = None if kept.data == OMITTED else kept.data
    return (
        kept.event.score,
        kept.event.at,
        kept.token,
        data,
        kept.period,
        kept.voided,
        kept.event.part,
    )


def outcome(call, *args, **kwargs):
    try:
        return call(*args, **kwargs)
    except LeaderboardError as error:
        return type(error)


@dataclass
class Event:
    score: object
    at: datetime
    dated: bool
    update: str
    order: object  # As it was when the score arrived: what lost then stays lost.
    hour: datetime
    data: object = None
    part: str = None


@dataclass
class Player:
    events: list = field(default_factory=list)
    data: object = None
    segments: dict = field(default_factory=dict)


@dataclass(eq=False)
class Kept:
    """What happened to a player: "submit", "amend", "remove", "remove part", "turn"."""

    period: object
    key: object
    kind: str
    now: datetime
    data: object = OMITTED
    event: Event = None
    order: object = None
    only: str = None
    part: str = None
    token: str = None
    came: datetime = None  # Only for those that `history` lists.
    voided: bool = False


class Model:
    """A plain board, an hourly one, or a window of three hours."""

    def __init__(self, rules, clock):
        self.rules = DEFAULTS | rules
        self.clock = clock
        self.periods = {}
        self.hidden = set()
        self.tokens = {}
        self.batch_tokens = {}
        self.frozen = False
        self.written, self.frozen_periods, self.settled = set(), set(), set()  # Keys of periods.
        self.stamp = datetime.min.replace(tzinfo=UTC)
        self.log = []
        self.spent = Counter()  # Attempts, less those granted.
        self.shelved = {}  # The segments of those who had a void, also while they have no row.
        self.commits = {}  # When each one that had tokens may be applied again.
        self.uncapped = None  # Within one write: the periods, had the cap dropped nobody.
        self.replayed, self.overtaken = False, []  # Of the last submit.

    def period_of(self, when):
        return hour_of(when).isoformat(timespec="hours") if "cycle" in self.rules else None

    @property
    def players(self):
        return self.periods.setdefault(self.period_of(self.clock.now), {})

    def oldest_hour(self, now=None):
        hours = 3 if "window" in self.rules else self.rules["keep"]
        return hour_of(now or self.clock.now) - HOUR * ((hours or 10_000) - 1)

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
                wins = not event.dated or event.at >= at or event.update == "set"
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

    def is_ranked(self, player):
        return True

    def ranked(self, players=None):
        """Those who have an entry, hidden or not."""
        players = self.players if players is None else players
        return {key: player for key, player in players.items() if self.is_ranked(player)}

    def table(self, players=None, **segment):
        """(rank, key, score, at, data, segments) of the visible players, best first."""
        rows = [
            self.row(key, player)
            for key, player in self.ranked(players).items()
            if key not in self.hidden and segment.items() <= player.segments.items()
        ]
        return self.number(sorted(rows, key=lambda row: self.sort_key(*row[:3])))

    def standing(self, players, key):
        rank = next((row[0] for row in self.table(players) if row[1] == key), None)
        return (
            (rank, *self.fold(players[key].events)[:2])
            if key in self.ranked(players)
            else (None,) * 3
        )

    def next_stamp(self):
        return max(self.clock.now, self.stamp + MICROSECOND)

    def rank(self, key, at=None):
        period = self.period_of(at or self.clock.now)
        return None if self.too_old(period) else self.standing(self.periods.get(period, {}), key)[0]

    def is_closed(self):
        opens, closes, now = self.rules["opens"], self.rules["closes"], self.clock.now
        return self.frozen or bool(opens and now < opens) or bool(closes and now >= closes)

    def is_in_bounds(self, score):
        return inside(score, self.rules["min_score"], self.rules["max_score"])

    def attempts_left(self, key, period):
        return max(0, self.rules["attempts"] - self.spent[period, key])

    def grant_attempts(self, key, period, more):
        if more:
            self.spent[period, key] = min(self.spent[period, key], self.rules["attempts"]) - more

    def submit(self, key, score, token=None, slot=None, **options):
        slot = slot or (token, 1)
        if options.get("update") != "set" and not self.is_in_bounds(score):
            raise InvalidInput
        expires, first_score, result = self.tokens.get((key, slot), (self.clock.now, None, None))
        self.replayed, self.overtaken = expires > self.clock.now, []
        if self.replayed:
            if first_score != (score, options.get("part")):
                raise InvalidInput
            return result
        if self.is_closed():
            raise BoardClosed
        result = self._submit(key, score, token, **options)
        if token:
            self.tokens[key, slot] = (
                self.clock.now + self.rules["token_ttl"],
                (score, options.get("part")),
                result,
            )
        return result

    def set_score(self, key, score, **options):
        if "window" in self.rules and options.get("at", self.clock.now) < self.oldest_hour():
            raise InvalidInput
        return self._submit(key, score, None, update="set", moderating=True, **options)

    def revise(self, scores, token=None):
        """Given what the function returns."""
        items = [(self, key, score, {"update": "set"}) for key, score in scores.items()]
        return dict(zip(scores, commit(items, token, noted=False), strict=True))

    def receipts(self, keys, token):
        found = {key: self.tokens.get((key, (token, 1))) for key in keys}
        return {key: kept[2] for key, kept in found.items() if kept and kept[0] > self.clock.now}

    def _submit(self, key, score, token, moderating=False, **options):
        at, only, data = options.get("at"), options.get("only"), options.get("data", OMITTED)
        when, came = at or self.clock.now, self.next_stamp()
        period = self.period_of(when)
        gone = self.too_old(period) and not (moderating and period in self.periods)
        if period in self.frozen_periods and not gone and not moderating:
            raise BoardClosed
        players = {} if gone else self.periods.setdefault(period, {})
        before, ahead = self.standing(players, key), self.ahead_of(players, key)
        allowed = not gone and (only is None or (only == "new") != (key in players))
        counts = allowed and self.rules["attempts"] and not moderating
        if counts and not self.attempts_left(key, period):
            raise OutOfAttempts
        uncapped = None if gone or self.uncapped is None else self.uncapped.setdefault(period, {})
        held = self.standing(players if uncapped is None else uncapped, key)[1]
        if options.get("expect", held) != held:
            raise Conflict
        self.spent[period, key] += bool(counts)
        if at is None:
            self.stamp = came
        update = options.get("update") or self.rules["update"]
        event = Event(score, at or came, bool(at), update, self.rules["order"], hour_of(when))
        event.part = options.get("part")
        if uncapped is not None and (only is None or (only == "new") != (key in uncapped)):
            self._record(uncapped.setdefault(key, Player()), replace(event), data)
        kept_segments = self.kept_segments(period, key)
        if allowed:
            kept = self.note(period, key, "submit", data=data, event=replace(event), only=only)
            kept.token, kept.came = (
                token or options.get("batch_token"),
                None if moderating else came,
            )
        if allowed and ((moderating and period) or event.hour >= self.oldest_hour()):
            player = players.setdefault(key, Player(segments=kept_segments))
            self._record(player, event, data)
            self._amend(player, segments=options.get("segments"))
            self._shelve(period, key, options.get("segments"))
            self.written.add(period)
            self.trim()
        after = self.standing(players, key)
        passed = ahead - self.ahead_of(players, key)
        if after[0] and options.get("overtaken"):
            rows = [row for row in self.table(players) if row[1] in passed - {key}]
            self.overtaken = rows[: options["overtaken"]]
        return *after[:2], *before[:2], after[1:] != before[1:], period

    def kept_segments(self, period, key):
        """Those of a player without a row, for as long as a void of theirs can be undone."""
        own = [kept for kept in self.log if (kept.period, kept.key) == (period, key)]
        for kept in takewhile(lambda kept: kept.kind != "remove", reversed(own)):
            listed = kept.voided and kept.came > self.clock.now - self.rules["history"]
            if listed and ("window" not in self.rules or kept.event.hour >= self.oldest_hour()):
                return self._unshelved(period, key)
        return {}

    def _shelve(self, period, key, changes):
        if (period, key) in self.shelved:
            self.shelved[period, key] = self.shelved[period, key] | (changes or {})

    def _unshelved(self, period, key):
        shelved = self.shelved[period, key].items()
        return {name: value for name, value in shelved if value and name in self.rules["segments"]}

    def ahead_of(self, players, key):
        """Everyone is ahead of a newcomer."""
        keys = [row[1] for row in self.table(players)]
        return set(keys[: keys.index(key)] if key in keys else keys)

    def note(self, period, key, kind, **details):
        kept = Kept(period, key, kind, self.clock.now, **details)
        if self.rules["history"]:
            self.log.append(kept)
        return kept

    def history(self, key):
        oldest = self.clock.now - self.rules["history"]
        found = [kept for kept in self.log if kept.key == key and kept.came and kept.came > oldest]
        # Under a clock that stands still, dated submits share an arrival.
        return sorted(found, key=lambda kept: (kept.came, kept.period))[::-1]

    def void(self, submits, voided):
        """Play everything again without them. The result is that of the newest one's period."""
        if not submits:
            raise InvalidInput
        for kept in submits:
            kept.voided = voided
        key, results = submits[0].key, []
        for period in dict.fromkeys(kept.period for kept in submits):
            players = self.periods[period]
            before = self.standing(players, key)
            if key in players:
                self.shelved[period, key] = players.pop(key).segments
            if (player := self._play_again(period, key)).events:
                player.segments = self._unshelved(period, key)
                players[key] = player
            after = self.standing(players, key)
            results.append((*after[:2], *before[:2], after[1:] != before[1:], period))
        return results[0]

    def _play_again(self, period, key):
        player = Player()
        for kept in self.log:
            if (kept.period, kept.key) != (period, key) or kept.voided:
                continue
            self._slide(player, kept.now)
            if kept.kind == "remove" or not player.events:
                player = Player()
            if kept.kind == "submit":
                allowed = kept.only is None or (kept.only == "new") != bool(player.events)
                late = "window" in self.rules and kept.event.hour < self.oldest_hour(kept.now)
                if allowed and not late:
                    self._record(player, replace(kept.event), kept.data)
            elif kept.kind == "amend" and player.events:
                self._amend(player, kept.data)
            elif kept.kind == "remove part":
                player.events = [each for each in player.events if each.part != kept.part]
            elif kept.kind == "turn" and player.events:
                self._choose_among_steps(player, kept.order)
        self._slide(player, self.clock.now)
        return player

    def remove(self, key):
        self.note(self.period_of(self.clock.now), key, "remove")
        return bool(self.players.pop(key, None))

    def _record(self, player, event, data):
        if "window" in self.rules and event.update == "set":  # It replaces all steps.
            player.events, event.update = [], self.rules["update"]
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
                self.submit(key, score, batch_token=token, **options)
        if token:
            self.batch_tokens[token] = self.clock.now + self.rules["token_ttl"]
        return len(items)

    def amend(self, key, data=OMITTED, segments=None):
        if key in self.players:
            self._amend(self.players[key], data, segments)
            self._shelve(self.period_of(self.clock.now), key, segments)
            self.note(self.period_of(self.clock.now), key, "amend", data=data)
        return key in self.players

    def _amend(self, player, data=OMITTED, segments=None):
        if data != OMITTED:  # It belongs to the score that stands, and so to that score's step.
            player.data = self.fold(player.events)[2].data = data
        merged = {**player.segments, **(segments or {})}
        player.segments = {name: value for name, value in merged.items() if value}

    def mark(self, key, action):
        (self.hidden.add if action == "hide" else self.hidden.discard)(key)
        if action == "erase":
            self.tokens = {slot: kept for slot, kept in self.tokens.items() if slot[0] != key}
            self.log = [kept for kept in self.log if kept.key != key]
            self.spent = Counter({slot: n for slot, n in self.spent.items() if slot[1] != key})
            for players in self.periods.values():
                players.pop(key, None)
        self.trim()

    def merge(self, source, into):
        for period, players in self.periods.items():
            if source in players:
                self._give(period, players.pop(source), into, f"merge:{source}")
        for (period, key), used in list(self.spent.items()):
            if key == source:
                self.spent[period, into] += used
        if source in self.hidden:
            self.hidden.add(into)
        self.mark(source, "erase")

    def _give(self, period, offered, key, token):
        players, update = self.periods[period], self.rules["update"]
        player = players.setdefault(key, Player(segments=self.kept_segments(period, key)))
        for score, at, data, *part in self._scores_of(offered):
            event = Event(score, at, True, update, self.rules["order"], hour_of(at), None, *part)
            kept = self.note(period, key, "submit", data=data, event=replace(event), token=token)
            kept.came = self.next_stamp()
            self._record(player, event, data)
        missing = {k: v for k, v in offered.segments.items() if k not in player.segments}
        self._amend(player, segments=missing)
        self._shelve(period, key, missing)

    def _scores_of(self, player):
        """The score, time and data of the player or, in a window, of each of their hours."""
        data = OMITTED if player.data is None else player.data
        if "window" not in self.rules:
            return [(*self.fold(player.events)[:2], data)]
        hours = sorted({event.hour for event in player.events})
        steps = [self.fold([e for e in player.events if e.hour == hour]) for hour in hours]
        if self.rules["update"] == "best" and any(last.data is not None for *_, last in steps):
            return [(score, at, last.data) for score, at, last in steps]
        return [(*step[:2], data if step is steps[-1] else OMITTED) for step in steps]

    def set_frozen(self, frozen, period=None):
        if period is None:
            self.frozen = frozen
        elif frozen:
            self.frozen_periods.add(period)
        elif period in self.settled:
            raise BoardClosed
        else:
            self.frozen_periods.discard(period)
        self.expire()

    def due(self):
        """The periods that `settle` offers now, oldest first."""
        running = self.period_of(self.clock.now - GRACE)
        over = self.rules["closes"] and self.rules["closes"] <= self.clock.now - GRACE
        return sorted(period for period in self.written - self.settled if over or period < running)

    def settle(self, period):
        self.settled.add(period)
        self.set_frozen(True, period)

    def alter(self, **changes):
        rules = self.rules | changes
        if rules["cap"] and (rules["update"] == "add" or rules["segments"] or "window" in rules):
            raise InvalidInput
        if rules["cap"] and rules["history"]:
            raise InvalidInput
        lower_wins = columns(rules["order"])[0] == "low"
        if rules["parts"] and (rules["cap"] or (rules["parts"] == "all" and lower_wins)):
            raise InvalidInput
        turned = rules["order"] != self.rules["order"]
        self.rules = rules
        for players in self.periods.values():
            for player in players.values():
                player.segments = {
                    k: v for k, v in player.segments.items() if k in rules["segments"]
                }
                if turned and "window" in rules and rules["update"] == "best":
                    self._choose_among_steps(player, rules["order"])
        if turned and "window" in rules and rules["update"] == "best":
            for key in {kept.key for kept in self.log}:
                self.note(None, key, "turn", order=rules["order"])
        self.trim()
        self.expire()

    def _choose_among_steps(self, player, order):
        """Each step keeps the score that it has, and the best of them by the new order stands."""
        before = self.fold(player.events)
        hours = sorted({event.hour for event in player.events})
        steps = [self.fold([e for e in player.events if e.hour == hour])[2] for hour in hours]
        player.events = [replace(step, dated=True, order=order) for step in steps]
        if self.fold(player.events)[:2] != before[:2]:
            player.data = self.fold(player.events)[2].data

    def trim(self):
        for players in self.periods.values() if self.rules["cap"] else ():
            for row in self.table(players)[self.rules["cap"] :]:
                del players[row[1]]

    def expire(self):
        waiting = self.written - self.settled if self.rules["settles"] else set()
        for period in {*self.periods, *self.frozen_periods} - waiting:
            if self.too_old(period):
                self.periods.pop(period, None)
                self.log = [kept for kept in self.log if kept.period != period]
                self.written.discard(period)
                if period not in self.settled:
                    self.frozen_periods.discard(period)
        for key, player in list(self.players.items()) if "window" in self.rules else ():
            self._slide(player, self.clock.now)
            if not player.events:
                del self.players[key]

    def _slide(self, player, now):
        if "window" in self.rules and player.events:
            before = self.fold(player.events)
            player.events = [each for each in player.events if each.hour >= self.oldest_hour(now)]
            moved = player.events and self.fold(player.events)[:2] != before[:2]
            if moved and self.rules["update"] == "best":
                player.data = self.fold(player.events)[2].data
