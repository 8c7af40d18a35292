# Generated from the async classes by scripts/generate_blocking.py. Do not edit.
"""The blocking API. Each call runs its async twin to its end on the caller's thread."""

import inspect
import os
from collections.abc import (
    Callable,
    Iterable,
    Iterator,
    Mapping,
)
from datetime import datetime
from itertools import islice
from typing import Any, Self, Unpack

from leaderboard.api.board import AsyncBoard
from leaderboard.api.connect import StoreOptions, Target, open_store
from leaderboard.api.copies import transfer
from leaderboard.api.copies.dump import File
from leaderboard.api.copies.stage import Progress
from leaderboard.api.features import (
    matches,
)
from leaderboard.api.features.leagues import AsyncCohort, AsyncLeague, AsyncLeaguePeriod
from leaderboard.api.features.mirror import AsyncMirror
from leaderboard.api.features.periods import DEFAULT_GRACE, AsyncPeriodicBoard
from leaderboard.api.handles import HandleCache
from leaderboard.api.observing import observed
from leaderboard.api.scan import Scan, Where
from leaderboard.api.store import AsyncStore
from leaderboard.api.view import AsyncView
from leaderboard.backends.contract import (
    CHUNK,
    DECLINED,
)
from leaderboard.backends.waiting import finish
from leaderboard.rules.display import Display
from leaderboard.rules.errors import InvalidInput, UnknownBoard
from leaderboard.rules.feed import Change
from leaderboard.rules.keywords import (
    AnyRules,
    LeagueRules,
    PeriodicRules,
    RankingRules,
    RollingRules,
    Update,
)
from leaderboard.rules.results import (
    KEEP,
    Entry,
    Page,
    PastSubmit,
    Result,
    Seat,
    SegmentValues,
    Submission,
    SubmitOptions,
)
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.submits import Items
from leaderboard.rules.times import (
    Clock,
    Duration,
    When,
)
from leaderboard.rules.values import (
    Key,
    Number,
    Score,
)

# mypy: disable-error-code="no-any-return"


class _Twins(HandleCache[Any, Any]):
    """The blocking handles of async ones."""

    def __missing__(self, core: AsyncView) -> Any:
        return self.keep(core, _twin(core))


class View:
    """The reads of a board or a segment. Safe to share between threads.

    In the costs, N is the number of players and k the number of entries returned. Round trips are
    those to Redis; a file is read from memory.
    """

    def __init__(self, core: AsyncView) -> None:
        self._core = core
        self._twins = core._views.twins = _Twins()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r} in {self._core._address.backend}>"

    def __iter__(self) -> Iterator[Entry]:
        return self.scan()

    def __len__(self) -> int:
        return self._core._fast.count() or self.count()

    def __bool__(self) -> bool:
        return True  # Also when it is empty, so that `if board:` asks nothing of the store.

    def __contains__(self, key: Key) -> bool:
        return self.get(key) is not None

    @property
    def name(self) -> str:
        """The board's name in its store. O(1), no round trip."""
        return self._core.name

    @property
    def rules(self) -> Rules:
        """The board's rules. O(1), at most one round trip.

        On an event loop, another process's `alter` shows after the next call.
        """
        return self._core.rules

    def get(self, key: Key) -> Entry | None:
        """The player's entry, or None. A hidden player's has `rank=None`.

        O(log N), one round trip.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> entry = board.get("bo")
        >>> entry.rank, entry.key, entry.score
        (2, 'bo', 20)
        """
        entry = self._core._fast.find(key, "entry")
        return finish(self._core._get(key)) if entry is DECLINED else entry

    def score(self, key: Key) -> Any:
        """The player's score, hidden or not; None if unknown.

        At most O(log N), one round trip.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> board.score("bo"), board.score("nobody")
        (20, None)
        """
        if (score := self._core._fast.find(key, "score")) is not DECLINED:
            return score
        entry = finish(self._core._get(key))
        return entry.score if entry else None

    def rank(self, key: Key) -> int | None:
        """The player's rank from 1; None if unknown or hidden.

        O(log N), one round trip.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> board.rank("bo"), board.rank("nobody")
        (2, None)
        """
        rank: int | None = self._core._fast.find(key, "rank")
        if rank is not DECLINED:
            return rank
        entry = finish(self._core._get(key))
        return entry.rank if entry else None

    def percentile(self, key: Key) -> float | None:
        """The share of players who score no better, from 0 to 100; None if unknown or hidden.

        O(log N), one round trip.
        """
        return finish(self._core.percentile(key))

    def top(self, n: int = 10, offset: int = 0) -> list[Entry]:
        """The best `n` entries, after skipping `offset`.

        O(log N + k) at any offset, one round trip.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> [(entry.rank, entry.key) for entry in board.top(2)]
        [(1, 'ana'), (2, 'bo')]
        """
        return self._core._fast_top(n, offset) or finish(self._core._top_of(n, offset))

    def bottom(self, n: int = 10) -> list[Entry]:
        """The worst `n` entries, worst first. O(log N + k), one round trip."""
        return finish(self._core.bottom(n))

    def around(self, key: Key, n: int = 5) -> list[Entry]:
        """The player with `n` neighbours on each side, sliding at either end to stay full.

        Empty for an unknown `key`. O(log N + k), one round trip.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> [entry.key for entry in board.around("cy", 1)]
        ['ana', 'bo', 'cy']
        """
        return self._core._fast_around(key, n) or finish(self._core._around(key, n))

    def among(self, keys: Iterable[Key], *, rerank: bool = False) -> list[Entry]:
        """Those of `keys` that are ranked, in board order. `rerank` numbers them from 1.

        O(log N) for each key, one round trip.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> [(entry.rank, entry.key) for entry in board.among(["cy", "bo"], rerank=True)]
        [(1, 'bo'), (2, 'cy')]
        """
        return finish(self._core.among(keys, rerank=rerank))

    def find(self, text: str, limit: int = 20) -> list[Entry]:
        """The entries with the `text` in their key, or in a name in their profile or data.

        At most `limit`, the exact name first. Letter case and accents do not matter.
        O(N), two round trips for each 250 entries. It stops once it has `limit` exact matches.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> board.submit_many({"Joséphine": 30, "José": 20, "Bo": 10})
        3
        >>> [(entry.rank, entry.key) for entry in board.find("jose")]
        [(2, 'José'), (1, 'Joséphine')]
        """
        return finish(self._core.find(text, limit))

    def between(
        self, low: Number | None, high: Number | None, *, limit: int | None = None
    ) -> list[Entry]:
        """The entries whose first column lies from `low` to `high`, in board order.

        Both bounds are inclusive, and None is open. `limit` keeps only the first so many.
        O(log N + k), one round trip.
        """
        return finish(self._core.between(low, high, limit=limit))

    def count(self, low: Number | None = None, high: Number | None = None) -> int:
        """How many players have a first column from `low` to `high`; by default, all.

        Both bounds are inclusive, and None is open. O(log N), one round trip.
        """
        return finish(self._core.count(low, high))

    def page(self, size: int = 25, cursor: str | None = None) -> Page:
        """One page of `size` entries. An entry that does not move is never skipped or repeated.

        `cursor` is another page's `next` or `previous`; None starts at the top.
        O(log N + k), one round trip.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> first = board.page(2)
        >>> second = board.page(2, first.next)
        >>> [entry.key for entry in second.entries], second.next
        (['cy'], None)
        """
        return finish(self._core.page(size, cursor))

    def scan(
        self,
        where: Where | None = None,
        *,
        low: Number | None = None,
        high: Number | None = None,
        reverse: bool = False,
        limit: int | None = None,
    ) -> Iterator[Entry]:
        """The entries for which `where` is true, lazily and at most `limit` of them.

        `low` and `high` bound the first column, as in `between`. `reverse` starts from the worst.
        It reads in chunks and holds no lock between them, so `where` may be slow, or may write.
        O(log N + its entries) and one round trip for each chunk, of up to 1,000.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> [entry.key for entry in board.scan(lambda entry: entry.key != "bo")]
        ['ana', 'cy']
        """
        return iter(Scan(self._core._address, where, low, high, reverse, limit))

    def rank_for(self, score: Score) -> int | None:
        """The rank that a new player with this `score` would get now; None if beyond the cap.

        O(log N), one round trip.
        """
        return finish(self._core.rank_for(score))

    def hidden(self) -> list[Any]:
        """The keys that are hidden on this board, by its own `hide` or the store's, in order.

        O(k log k), two round trips, and one more for each 1,000.
        """
        return finish(self._core.hidden())

    @property
    def version(self) -> int:
        """A number that grows with every change to the board. O(1), one round trip."""
        return finish(self._core.version())

    @property
    def frozen(self) -> bool:
        """Whether `freeze` or `settle` has stopped submits. O(1), one round trip."""
        return finish(self._core.frozen())

    @property
    def display(self) -> Display:
        """How the board is shown: what `describe` has set. O(1), one round trip."""
        return finish(self._core.display())

    def segment(self, /, **one: str) -> "View":
        """The players with one segment value, as in `segment(country="tr")`, ranked among them.

        The view is live, and has every read at the same cost. O(1), no round trip.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena", segments=("country",))
        >>> result = board.submit("ana", 30, segments={"country": "se"})
        >>> result = board.submit("bo", 20, segments={"country": "tr"})
        >>> board.segment(country="tr").rank("bo")
        1
        """
        try:
            (name_and_value,) = one.items()
            view: AsyncView = self._core._views[name_and_value]
        except (ValueError, KeyError, TypeError):
            view = self._core._segment(one)
        return self._twins[view]

    def segment_values(self, name: str) -> list[str]:
        """The values of the segment `name` that the board's ranked players have, in order.

        O(log N) for each value, one round trip for each 1,000.
        """
        return finish(self._core.segment_values(name))


class Mirror(View):
    """A board's reads, from this process's memory."""

    _core: AsyncMirror

    def teams(self) -> View:
        """The ranking of the teams, from the same mirror. O(1), no round trip."""
        return self._twins[self._core.teams()]


class Board(View):
    """A board, a rolling board, or one period of a periodic board: every read and write.

    In the costs, N is the number of players. Round trips are those to Redis; in a file, a write is
    committed before it returns.
    """

    _core: AsyncBoard

    def submit(self, key: Key, score: Score, **options: Unpack[SubmitOptions]) -> Result:
        """Apply a score by the board's policy, and say what happened.

        - `update`: another policy, for this submit alone.
        - `at`: when the score was reached, as an aware datetime or Unix seconds.
        - `data`: JSON to keep with the score if it wins; None clears it.
        - `segments`: values to merge into the player's; None removes one.
        - `token`: makes the submit apply once. A repeat returns the first result.
        - `only`: "new" or "existing" players.
        - `expect`: raise Conflict unless this is the player's score; None if they must have none.
        - `overtaken`: how many of the entries just passed to put in the Result; up to 100.
        - `part`: the part that the score is for. A board with the rule `parts` requires it.

        Raises BoardClosed if the board takes no submits now. After a StoreError the outcome is
        unknown, so send it again with the same token.

        O(log N), one round trip. It reads first for parts, for attempts, and for a league's seat.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena", update="add")
        >>> for attempt in range(2):
        ...     result = board.submit("ana", 30, token="match-81")
        >>> result.rank, result.score, result.replayed
        (1, 30, True)
        """
        result = self._core._fast.submit(key, score, options)
        return finish(self._core._submit(key, score, options)) if result is None else result

    def revise(
        self, keys: Iterable[Key], fn: matches.Revision, *, token: str | None = None
    ) -> dict[Any, Result]:
        """Set the scores that `fn({key: Entry | None})` returns, as if no other write came between.

        `fn` is given up to 1,000 `keys`, and returns {key: score or Submission}. It is called again
        after a conflict, so it must have no other effect. A repeated `token` returns the first
        results without calling it. O(log N) for each key, two round trips for each try.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> results = board.revise(["cy"], lambda now: {"cy": now["cy"].score * 4})
        >>> results["cy"].rank, results["cy"].score
        (1, 40)
        """
        return finish(self._core.revise(keys, _for_core(fn), token=token))

    def set_score(
        self,
        key: Key,
        score: Score,
        *,
        at: When | None = None,
        data: Any = KEEP,
        part: str | None = None,
    ) -> Result:
        """Set a score outright, whatever the policy, also on a board that takes no submits.

        `at`, `data` and `part` are as in `submit`. O(log N), one round trip; two for a part.
        """
        return finish(self._core.set_score(key, score, at=at, data=data, part=part))

    def history(self, key: Key, limit: int = 100) -> list[PastSubmit]:
        """Up to `limit` of the player's submits that are still kept, newest first, across periods.

        Needs the rule `history`. O(`limit` + periods), a few round trips.
        """
        return finish(self._core.history(key, limit))

    def void(self, key: Key, id: str | None = None, *, token: str | None = None) -> Result:
        """Make the entry what it would be had a submit never come.

        Name the submit by its `id` in `history`, or by its `token`. Needs the rule `history`.
        O(log N + the player's history), a few round trips.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena", history=30 * 86_400)
        >>> result = board.submit("ana", 30, token="fair")
        >>> result = board.submit("ana", 9999, token="cheated")
        >>> board.void("ana", token="cheated").score
        30
        """
        return finish(self._core.void(key, id, token=token))

    def unvoid(self, key: Key, id: str | None = None, *, token: str | None = None) -> Result:
        """Let a voided submit, named by its `id` or `token`, count again.

        O(log N + the player's history), a few round trips.
        """
        return finish(self._core.unvoid(key, id, token=token))

    def attempts_left(self, key: Key) -> int:
        """How many more submits the board takes from this player; if periodic, in this period.

        Needs the rule `attempts`. O(1), one round trip.
        """
        return finish(self._core.attempts_left(key))

    def grant_attempts(self, key: Key, count: int = 1, *, token: str | None = None) -> int:
        """Give a player `count` more attempts, and return how many they then have left.

        A repeated `token` gives no more. Needs the rule `attempts`. O(1), up to three round trips.
        """
        return finish(self._core.grant_attempts(key, count, token=token))

    def settle(self, fn: Callable[[str, Any], object], *, grace: Duration = 0) -> list[str]:
        """Once the board closed `grace` ago, hand it to `fn(name, board)` once; return [name].

        It is frozen, handed over and marked settled. If `fn` raises or its process dies, it is
        offered again. While another process is at it, this returns [] at once.
        Needs the rule `settles`. O(1) beside `fn`, several round trips.
        """
        return finish(self._core.settle(_for_core(fn), grace=grace))

    @property
    def settled(self) -> bool:
        """Whether the board or period has been settled. O(1), one round trip."""
        return finish(self._core.settled())

    def teams(self) -> View:
        """The ranking of the teams, whose keys are the values of the `teams` segment.

        The view is live, and has every read. O(1), no round trip.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("xp", segments=("clan",), teams="clan")
        >>> for key in ("ana", "bo"):
        ...     result = board.submit(key, 20, segments={"clan": "owls"})
        >>> board.teams().score("owls")
        40
        """
        return self._twins[self._core.teams()]

    def changes(
        self, after: str | None = None, limit: int = 1000, wait: Duration = 0
    ) -> list[Change]:
        """Up to `limit` changes of visible players' scores, oldest first, across periods.

        They follow the cursor `after`, or by default start with the oldest that is kept. If there
        is none yet, it waits up to `wait` for one. Raises FeedGap if some are missing.
        Needs the rule `feed`. O(log N + `limit`), one round trip and one more for each 1,000.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena", feed=86_400)
        >>> cursor = board.feed_end()
        >>> result = board.submit("ana", 30)
        >>> [(change.key, change.score, change.rank) for change in board.changes(cursor)]
        [('ana', 30, 1)]
        """
        return finish(self._core.changes(after, limit, wait))

    def feed_end(self) -> str:
        """The cursor of the newest change. Needs the rule `feed`. O(1), one round trip."""
        return finish(self._core.feed_end())

    def mirror(self, max_age: Duration = 0.1) -> Mirror:
        """A view of a Redis board that is held in this process, so reads cost as they do in memory.

        A read sees one moment, with every write that was acknowledged over `max_age` before it.
        If the mirror is older, the read catches up first, in a few round trips. The first read
        loads the board, in O(N), so keep the mirror. On memory or a file it is a plain view.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> mirror = board.mirror(max_age=0.1)
        >>> result = board.submit("ana", 30)
        >>> mirror.rank("ana")
        1
        """
        return _twin(self._core.mirror(max_age))

    def describe(self, *, title: Any = KEEP, columns: Any = KEEP) -> None:
        """Say how the board is shown: its `title`, and `columns`, a Column for each of a score's.

        What is left out stays, and None takes it away. O(1), two round trips.
        """
        return finish(self._core.describe(title=title, columns=columns))

    def submit_many(
        self,
        items: Items,
        *,
        update: Update | None = None,
        token: str | None = None,
        part: str | None = None,
    ) -> int:
        """Apply `items` in order, and return how many: a mapping, (key, score)s or Submissions.

        All are checked first and the batch is atomic; on Redis, for each 1,000 items. One that is
        cut short raises BatchError. With a `token` it can then simply be sent again. `update` is
        another policy, for this batch alone. `part` is that of the items which name none.

        O(log N) for each item, one round trip for each 1,000.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> board.rank("cy")
        3
        """
        return finish(self._core.submit_many(items, update=update, token=token, part=part))

    def amend(self, key: Key, *, data: Any = KEEP, segments: SegmentValues | None = None) -> bool:
        """Change a player's `data` or `segments`, and not the score. Says whether they were there.

        Both are as in `submit`. O(log N), two round trips; more with the rule `history`.
        """
        return finish(self._core.amend(key, data=data, segments=segments))

    def remove(self, key: Key, *, part: str | None = None) -> bool:
        """Take a player off the board, or only one `part` of their score. Says if it was there.

        O(log N), one round trip; up to three with the rule `history` or `parts`.
        """
        return finish(self._core.remove(key, part=part))

    def parts(self, key: Key) -> dict[str, Any]:
        """The player's {part: score}, best first. The rule `parts` says how many count.

        O(their parts), one round trip.

        >>> store = leaderboard.connect("memory://")
        >>> series = store.board("series", parts=2)
        >>> for race, points in {"spa": 4, "monza": 9, "imola": 6}.items():
        ...     result = series.submit("ana", points, part=race)
        >>> series.parts("ana"), series.score("ana")
        ({'monza': 9, 'imola': 6, 'spa': 4}, 15)
        """
        return finish(self._core.parts(key))

    def remove_part(self, part: str) -> int:
        """Take a `part` from every player, as when a race is struck out. Counts those who had it.

        Writers go on: it is atomic for each 100 players, and after an error can be repeated.
        O(all players' parts), and two round trips for each 100 players.
        """
        return finish(self._core.remove_part(part))

    def remove_between(self, low: Number | None, high: Number | None) -> int:
        """Remove everyone, hidden or not, with a first column from `low` to `high`; count them.

        Both bounds are inclusive, and None is open. O(log N) for each player removed. On Redis it
        takes one round trip, and is atomic, for each 1,000.
        """
        return finish(self._core.remove_between(low, high))

    def clear(self) -> None:
        """Remove every entry. Rules, hidden marks and tokens stay. At most O(N).

        Two round trips, and one for each 1,000 terms of the names that an import indexed.
        """
        return finish(self._core.clear())

    def hide(self, key: Key) -> None:
        """Keep a player out of every list, count and rank, in all periods, until `unhide`.

        They keep their score and can submit. O(log N) for each kept period, one round trip.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> board.hide("ana")
        >>> board.rank("bo"), board.rank("ana"), board.score("ana")
        (1, None, 30)
        """
        return finish(self._core.hide(key))

    def unhide(self, key: Key) -> None:
        """Give a hidden player their place back. O(log N) for each kept period, two round trips."""
        return finish(self._core.unhide(key))

    def freeze(self) -> None:
        """Refuse submits from now on, with BoardClosed. Moderation still works.

        On a periodic board it closes all periods; on one period's board, only that one.
        O(1), one round trip; two for one period.
        """
        return finish(self._core.freeze())

    def unfreeze(self) -> None:
        """Take submits again. What is settled cannot: it raises BoardClosed.

        O(1), one round trip.
        """
        return finish(self._core.unfreeze())


class PeriodicBoard(Board):
    """Reads and edits go to the current period; a submit goes to the period that holds its time.

    Where the cycle is a list of moments, which can be altered, a call that is said to need no round
    trip takes one, as `rules` does.
    """

    _core: AsyncPeriodicBoard

    def current(self) -> Board:
        """The period that is current now. It stays that period when the next begins.

        O(1), no round trip.
        """
        return self._twins[self._core.current()]

    def previous(self) -> Board:
        """The period before the current one. O(1), no round trip.

        >>> store = leaderboard.connect("memory://")
        >>> weekly = store.periodic("arena:weekly", cycle="weekly")
        >>> result = weekly.submit("ana", 30)
        >>> weekly.previous().top()
        []
        """
        return self._twins[self._core.previous()]

    def at(self, when: When) -> Board:
        """The period that holds `when`, an aware datetime or Unix seconds. O(1), no round trip."""
        return self._twins[self._core.at(when)]

    def period(self, key: str) -> Board:
        """The period with this `key`, such as "2026-W53". Reading it creates nothing.

        O(1), no round trip.
        """
        return self._twins[self._core.period(key)]

    def key(self, when: When | None = None) -> str:
        """The key of the period that holds `when`, or of the current one. O(1), no round trip."""
        return self._core.key(when)

    def bounds(self, key: str | None = None) -> tuple[datetime, datetime]:
        """When the period `key`, by default the current one, starts, and when the next does.

        Both are in UTC. O(1), no round trip.
        """
        return self._core.bounds(key)

    def keys(self) -> list[str]:
        """The periods that were written to and are still kept, oldest first.

        O(periods), one round trip for each 1,000.
        """
        return finish(self._core.keys())

    def previous_ranks(self, players: Iterable[Entry | Key]) -> dict[Any, int | None]:
        """The rank in the previous period, or None, of each of `players`: entries or keys.

        O(log N) for each player, one round trip.
        """
        return finish(self._core.previous_ranks(players))

    def settle(
        self, fn: Callable[[str, Any], object], *, grace: Duration = DEFAULT_GRACE
    ) -> list[str]:
        """Hand each period that ended over `grace` ago to `fn(key, board)` once; return the keys.

        Oldest first, each is frozen, handed over and marked settled. If `fn` raises or its process
        dies, the period is offered again. If another process holds the oldest, that one carries on.
        Needs the rule `settles`. O(periods) beside `fn`, several round trips for each one settled.

        >>> store = leaderboard.connect("memory://")
        >>> weekly = store.periodic("arena:weekly", cycle="weekly", settles=True)
        >>> result = weekly.submit("ana", 30, at=1_700_000_000)
        >>> weekly.settle(lambda key, board: print("pay the winners of", key))
        pay the winners of 2023-W46
        ['2023-W46']
        """
        return finish(self._core.settle(_for_core(fn), grace=grace))


class Cohort(View):
    """The players who compete with each other in one period of a league."""

    _core: AsyncCohort

    @property
    def id(self) -> str:
        """Such as "gold-3"; empty for the cohort of a player who has none. O(1), no round trip."""
        return self._core.id

    @property
    def tier(self) -> str:
        """The name of the cohort's tier. O(1), no round trip."""
        return self._core.tier


class LeaguePeriod(Board):
    """One period of a league."""

    _core: AsyncLeaguePeriod

    def seat(self, key: Key) -> Seat | None:
        """The player's tier, cohort, rank in it and move; None before they play.

        O(log N), two round trips.

        >>> store = leaderboard.connect("memory://")
        >>> league = store.league("xp", cycle="weekly", tiers=("tin", "gold"), size=30)
        >>> result = league.submit("ana", 30)
        >>> league.seat("ana")
        Seat(tier='tin', cohort='tin-1', rank=1, move=0)
        """
        return finish(self._core.seat(key))

    def cohort(self, key: Key) -> Cohort:
        """The player's cohort, which stays with this period. It is empty before they play.

        O(log N), one round trip.
        """
        return _twin(finish(self._core.cohort(key)))

    def cohorts(self) -> list[Cohort]:
        """All cohorts that have a ranked player, from the lowest tier.

        O(log N) for each cohort, one round trip for each 1,000.
        """
        return list(map(_twin, finish(self._core.cohorts())))


class League(LeaguePeriod, PeriodicBoard):
    """A submit's ranks are those in the player's cohort. Other reads span the whole league."""

    _core: AsyncLeague

    def current(self) -> LeaguePeriod:
        """The period that is current now. It stays that period when the next begins.

        O(1), no round trip.
        """
        return self._twins[self._core.current()]

    def previous(self) -> LeaguePeriod:
        """The period before the current one. O(1), no round trip.

        >>> store = leaderboard.connect("memory://")
        >>> weekly = store.periodic("arena:weekly", cycle="weekly")
        >>> result = weekly.submit("ana", 30)
        >>> weekly.previous().top()
        []
        """
        return self._twins[self._core.previous()]

    def at(self, when: When) -> LeaguePeriod:
        """The period that holds `when`, an aware datetime or Unix seconds. O(1), no round trip."""
        return self._twins[self._core.at(when)]

    def period(self, key: str) -> LeaguePeriod:
        """The period with this `key`, such as "2026-W53". Reading it creates nothing.

        O(1), no round trip.
        """
        return self._twins[self._core.period(key)]

    def tier(self, key: Key) -> str:
        """The tier in which the player sits, or would sit if they played now.

        O(log N), one round trip; a few if the player has no seat in this period.
        """
        return finish(self._core.tier(key))

    def place(self, key: Key, tier: str) -> None:
        """Set the `tier` of the player's next seat. One that they already have stays.

        O(1), two round trips.
        """
        return finish(self._core.place(key, tier))


class Store:
    """Named boards in memory, in a file or on Redis. Safe to share between threads.

    In the costs, N is the number of players on a board. Round trips are those to Redis.
    """

    def __init__(self, core: AsyncStore) -> None:
        self._core = core
        self._twins = core._handles.twins = _Twins()

    def __repr__(self) -> str:
        return f"<Store {self._core._backend}>"

    def __contains__(self, name: str) -> bool:
        try:
            self.open(name)
        except (UnknownBoard, InvalidInput):
            return False
        return True

    def __iter__(self) -> Iterator[str]:
        return iter(self.boards())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def board(self, name: str, **rules: Unpack[RankingRules]) -> Board:
        """Create or open a board. A rule that differs from the stored one raises RulesMismatch.

        Rules that are left out are those stored. Boards whose `name`s agree up to the first ":"
        are a family, and can be written together. Durations are timedeltas or seconds.

        Rules, with the default first:
        - `order`: "high" or "low" wins; or a tuple of them, for tuple scores.
        - `update`: a player's next score counts if "best", will "replace", or will "add".
        - `ties`: the "earliest", the "latest" or the lowest "key" is first on equal scores.
        - `ranks`: ties are numbered "ordinal" 1234, "competition" 1224 or "dense" 1223.
        - `keys`: str or int.
        - `segments`: (), or names such as ("country",), each of whose values is ranked apart.
        - `cap`: None, or keep only the best so many. Not with "add", segments or history.
        - `parts`: None; or a score is the sum of a player's best so many parts, or of "all".
        - `token_ttl`: the store's, or how long a submit's token is remembered.
        - `history`: None, or how long each submit is kept, so that it can be voided.
        - `feed`: None, or how long each change of a score is kept, for `changes`.
        - `min_score`, `max_score`: None, or refuse a submit whose first column lies outside.
        - `opens`, `closes`: None, or when submits start and stop: aware datetimes or Unix seconds.
        - `late`: None, or how long after `closes` a submit whose `at` lies before it still counts.
        - `attempts`: None, or how many submits each player has.
        - `settles`: False, or True if `settle` will be used.
        - `teams`: None, or the segment whose values are ranked too, by their players' sum.
        - `team_best`: None, or count only each team's best so many players.

        O(1), one round trip to open and a few to create.

        >>> store = leaderboard.connect("memory://")
        >>> race = store.board("race", order=("high", "low"))
        >>> race.submit_many({"ana": (100, 40), "bo": (100, 35)})
        2
        >>> race.rank("bo")
        1
        """
        return self._twins[finish(self._core.board(name, **rules))]

    def periodic(self, name: str, **rules: Unpack[PeriodicRules]) -> PeriodicBoard:
        """Create or open a board that starts afresh with each period of its `cycle`.

        - `cycle`: "minute", "hourly", "daily", "weekly", "monthly" or "yearly"; a timedelta; a
          list of the moments between which seasons lie; or a function from local datetime to key,
          which must be given at every open.
        - `tz`: the IANA zone in which periods turn; "UTC".
        - `week_start`: the first day of a weekly period; "monday".
        - `start`: for a timedelta cycle, an aware datetime at which a period starts.
        - `keep`: how many periods to keep, the current one included; all.

        The `name` and these rules are as in `board`: `order`, `update`, `ties`, `ranks`, `keys`,
        `segments`, `cap`, `parts`, `token_ttl`, `history`, `feed`, `min_score`, `max_score`,
        `opens`, `closes`, `late`, `attempts`, `settles`, `teams` and `team_best`. Attempts count in
        each period.

        O(1), one round trip to open and a few to create.

        >>> store = leaderboard.connect("memory://")
        >>> daily = store.periodic("arena:daily", cycle="daily", tz="Asia/Tokyo")
        >>> daily.submit("ana", 30, at=1_700_000_000).period
        '2023-11-15'
        """
        return self._twins[finish(self._core.periodic(name, **rules))]

    def league(self, name: str, **rules: Unpack[LeagueRules]) -> League:
        """Create or open a periodic board whose players meet in cohorts, and move between tiers.

        - `tiers`: their names, from the lowest, where players start.
        - `size`: players in a cohort, up to 1,000; a number, or one for each tier.
        - `promote`, `demote`: how many of a full cohort go up and down, likewise; none.
        - `promote_from`: None, or the first column that a player needs, or better, to go up.
        - `cycle`, `tz`, `week_start`, `start`, `keep`: as in `periodic`, but no cycle function.

        The `name` and these rules are as in `board`: `order`, `update`, `ties`, `ranks`, `keys`,
        `segments`, `cap`, `parts`, `token_ttl`, `history`, `feed`, `min_score`, `max_score`,
        `opens`, `closes`, `late`, `attempts`, `settles`, `teams` and `team_best`. Here the default
        update is "add", a cap is refused, and `late` also follows the end of each period.

        O(1), two round trips to open and a few to create.

        >>> store = leaderboard.connect("memory://")
        >>> league = store.league("xp", cycle="weekly", tiers=("tin", "gold"), size=2)
        >>> league.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> league.cohort("cy").id
        'tin-2'
        """
        return self._twins[finish(self._core.league(name, **rules))]

    def rolling(self, name: str, **rules: Unpack[RollingRules]) -> Board:
        """Create or open a board that counts the last `window` of time, moving a `step` at once.

        - `window`: how far back scores count, as a timedelta or seconds; up to 20,000 whole steps.
        - `step`: at least a second. Steps align to the Unix epoch.

        The `name` and these rules are as in `board`: `order`, `update`, `ties`, `ranks`, `keys`,
        `segments`, `cap`, `parts`, `token_ttl`, `history`, `feed`, `min_score`, `max_score`,
        `opens`, `closes`, `late`, `attempts`, `settles`, `teams` and `team_best`. Here a cap, parts
        and settling are refused.

        O(1), one round trip to open and a few to create. The first call after a step expires
        retires it, in proportion to the step's players.

        >>> store = leaderboard.connect("memory://")
        >>> last7 = store.rolling("arena:7d", window=7 * 86_400, step=3600, update="add")
        >>> last7.submit_many([("ana", 10), ("ana", 5)])
        2
        >>> last7.score("ana")
        15
        """
        return self._twins[finish(self._core.rolling(name, **rules))]

    def open(self, name: str) -> Board:
        """Open the board `name`, of whatever kind, or raise UnknownBoard, as `store[name]` does.

        A type checker sees a plain board; `periodic(name)` and `league(name)` say more.
        O(1), one round trip.
        """
        board = self._core._handles.get(name) if type(name) is str else None
        if board is None or not board._fast.is_current():
            board = self._core._handle(finish(self._core._directory.find(name)))
        return self._twins[board]

    def alter(self, name: str, **rules: Unpack[AnyRules]) -> Board:
        """Change rules of the board `name` while it is in use, and return it.

        It keeps periods, marks, tokens and windows, and loses no concurrent write. Handles in every
        process follow. The rules are those of `board`, `periodic`, `league` and `rolling`.

        - O(1), a few round trips: `update`, `token_ttl`, `history`, `feed`, `min_score`,
          `max_score`, `opens`, `closes`, `late`, `attempts`, `settles`, `keep`, `window`, `size`,
          `promote`, `demote`, `promote_from`, more `tiers`, the moments of a `cycle` that lie
          ahead, and what the next item leaves out. A longer `keep`, `window` or `history` first
          deletes what has expired, and `history=None` then deletes the history.
        - O(N log N), as the board is built anew while writers go on: `order`, `ties`, `ranks` to or
          from "dense", a lower `cap`, `parts`, `teams`, `team_best`, `segments` other than one
          added at the end, and a rolling board's `update`.
        - Refused: `keys`, any other `cycle`, `tz`, `week_start`, `start`, `step`, the number of
          columns, the kind of board, whether there are `parts`, and taking a tier away.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> board = store.alter("arena", order="low")
        >>> board.rank("cy")
        1
        """
        return self._twins[finish(self._core.alter(name, **rules))]

    def boards(self, prefix: str = "") -> list[str]:
        """The names of the boards that start with `prefix`, in order.

        O(B log B) and a round trip for each 1,000 of B boards: all, or the family that it names.
        """
        return finish(self._core.boards(prefix))

    def drop(self, name: str) -> bool:
        """Delete the board `name` with its periods, marks and tokens. Says whether it was there.

        At most O(its entries); on Redis O(its family's players), with a few round trips for each
        500 of them, and one for each 200 periods.
        """
        return finish(self._core.drop(name))

    def submit(
        self,
        key: Key,
        scores: Mapping[str, Score | Submission],
        *,
        skip_closed: bool = False,
        **options: Unpack[SubmitOptions],
    ) -> dict[str, Result | Any]:
        """Submit for one player to several boards of one family: to all of them, or to none.

        `scores` maps boards' names to scores or Submissions. The options are those of a board's
        `submit`: `update`, `at`, `data`, `segments`, `token`, `only`, `expect`, `overtaken` and
        `part`. A Submission's own come first. Each board takes those of the shared segments that it
        has, and a shared part if it has parts.
        With `skip_closed`, a board that would raise BoardClosed is left out, with None as result.

        O(log N) for each board, one round trip. Counting attempts, or taking a seat, reads first.

        >>> store = leaderboard.connect("memory://")
        >>> overall = store.board("arena:all")
        >>> weekly = store.periodic("arena:weekly", cycle="weekly")
        >>> results = store.submit("ana", {"arena:all": 5, "arena:weekly": 5}, token="m81")
        >>> {name: result.rank for name, result in results.items()}
        {'arena:all': 1, 'arena:weekly': 1}
        """
        results = matches.submit_fast(self._core._directory.known, key, scores, options)
        return results or finish(self._core._submit(key, scores, options, skip_closed))

    def commit(
        self,
        submissions: Iterable[Submission],
        *,
        token: str | None = None,
        skip_closed: bool = False,
    ) -> list[Result | Any]:
        """Apply up to 1,000 `submissions`, each naming its `board` of one family: all or none.

        The ranks are those before and after the whole commit. A `token` makes it apply once.
        With `skip_closed`, those that would raise BoardClosed are left out, with None as result.
        O(log N) for each, one round trip. Counting attempts, or taking a seat, reads first.

        >>> store = leaderboard.connect("memory://")
        >>> table = store.board("cup", update="add")
        >>> match = [
        ...     leaderboard.Submission("bo", 1, board="cup"),
        ...     leaderboard.Submission("ana", 3, board="cup"),
        ... ]
        >>> [result.rank for result in store.commit(match, token="m81")]
        [2, 1]
        """
        if type(submissions) is not list and isinstance(submissions, Iterable):
            submissions = list(islice(submissions, CHUNK + 1))
        results = matches.commit_fast(self._core._directory.known, submissions, token)
        return results or finish(self._core._commit(submissions, token, skip_closed))

    def void(self, family: str, key: Key, *, token: str) -> dict[str, Result]:
        """Void the submit with this `token` on every board of a `family` that has it, atomically.

        Boards without the rule `history` are passed over; the result names those that changed.
        O(log N + the player's history) and a few round trips for each of their boards.
        """
        return finish(self._core.void(family, key, token=token))

    def unvoid(self, family: str, key: Key, *, token: str) -> dict[str, Result]:
        """Let the voided submit with this `token` count again on every board of a `family`.

        O(log N + the player's history) and a few round trips for each of their boards.
        """
        return finish(self._core.unvoid(family, key, token=token))

    def set_profile(self, key: Key, profile: Any) -> None:
        """Keep a `profile`, any JSON of up to 16 KiB, once for all boards. None removes it.

        O(log profiles), two round trips.
        """
        return finish(self._core.set_profile(key, profile))

    def find(self, text: str, limit: int = 20) -> list[Any]:
        """Players whose profile's `name` or `display_name` has a word that starts with the `text`.

        At most `limit` keys, the exact name first. Letter case and accents do not matter.
        O(log profiles + limit + namesakes), about five round trips.
        """
        return finish(self._core.find(text, limit))

    def profiles(self, keys: Iterable[Key | Entry]) -> dict[Any, Any]:
        """The profiles of those players that have one. `keys` may also be entries.

        O(1) for each player, one round trip.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> store.set_profile("ana", {"name": "Ana"})
        >>> store.profiles(board.top())
        {'ana': {'name': 'Ana'}}
        """
        return finish(self._core.profiles(keys))

    def entries(self, key: Key, *, prefix: str = "") -> dict[str, Entry]:
        """The player's entry on each board that has one now, and whose name starts with `prefix`.

        O(log N) and two round trips for each of the player's boards.

        >>> store = leaderboard.connect("memory://")
        >>> result = store.board("level:1").submit("ana", 30)
        >>> {name: entry.rank for name, entry in store.entries("ana").items()}
        {'level:1': 1}
        """
        return finish(self._core.entries(key, prefix=prefix))

    def export_player(self, key: Key) -> dict[str, Any]:
        """All that `erase` would delete of a player, ready for JSON, and nothing about others.

        O(the player's data). A few round trips for each of their boards, and one for each period.
        """
        return finish(self._core.export_player(key))

    def merge(self, source: Key, into: Key) -> None:
        """Give the player `into` the scores of `source`, as submits with their own times.

        Then `source` is gone. It is atomic for each family; after an error or a crash, repeat it.
        O(log N) for each score. A few round trips for each of the source's boards and periods.
        """
        return finish(self._core.merge(source, into))

    def hide(self, key: Key) -> None:
        """Hide a player on every board, also on those created later.

        O(log N) for each of their boards and its periods, and a few round trips. In the process it
        also looks into every other board.
        """
        return finish(self._core.hide(key))

    def unhide(self, key: Key) -> None:
        """Remove a player's hidden mark from every board.

        O(log N) for each of their boards and its periods, and a few round trips. In the process it
        also looks into every other board.
        """
        return finish(self._core.unhide(key))

    def hidden(self) -> list[Any]:
        """The keys of the players who are hidden store-wide, in order, with integers first.

        O(k log k), one round trip for each 1,000.
        """
        return finish(self._core.hidden())

    def erase(self, key: Key, *, keep_hidden: bool = False) -> None:
        """Remove every trace of a player: entries, history, seats, tokens, marks and the profile.

        With `keep_hidden` they stay hidden wherever they are, so that erasing ends no ban.
        O(log N) for each of their boards and its periods, and a few round trips, as `hide`. A file
        is read through once.
        """
        return finish(self._core.erase(key, keep_hidden=keep_hidden))

    def clone(
        self, name: str, new_name: str, *, period: str | None = None, overwrite: bool = False
    ) -> Board:
        """Make the frozen plain board `new_name` from one moment of the board `name`; return it.

        It has the order, ties, segments, teams, hidden players and display, but no tokens or
        history. `period` is a period's key, by default the current one's. With `overwrite` it
        replaces a board that has the new name. `unfreeze` makes it live.

        O(N log N), about two round trips for each 1,000 entries. Writers go on.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> result = board.submit("ana", 30)
        >>> yesterday = store.clone("arena", "arena:yesterday")
        >>> result = board.submit("bo", 40)
        >>> yesterday.rank("ana"), board.rank("ana")
        (1, 2)
        """
        return self._twins[
            finish(self._core.clone(name, new_name, period=period, overwrite=overwrite))
        ]

    def backup(self, path: str | os.PathLike[str]) -> None:
        """Write everything, each family as of one moment, to a new file store at `path`.

        O(N log N) for each board, about one round trip for each 1,000 entries. Writers go on.
        """
        return finish(self._core.backup(path))

    def copy_to(self, target: "Store", **options: Unpack[transfer.TransferOptions]) -> list[str]:
        """Copy boards, profiles and hidden marks to the store `target`; return the boards' names.

        Each family is copied as it was at one moment, and each board appears whole or not at all.

        - `boards`: the names to copy; by default all. With it only those boards change, and only
          the profiles of their players are added, where the target has none.
        - `overwrite`: replace the target's boards and profiles. Otherwise a board that it has is
          refused before any write, and a profile that it has stays.
        - `progress`: called with each number of entries copied.

        O(N log N) for each board, about one round trip for each 1,000 entries. Writers go on.

        >>> store = leaderboard.connect("memory://")
        >>> board = store.board("arena")
        >>> board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> store.copy_to(leaderboard.connect("memory://"))
        ['arena']
        """
        return finish(self._core.copy_to(_core_of(target), **options))

    def move_to(self, target: "Store", *, progress: Progress | None = None) -> list[str]:
        """Take this memory or file store to the store `target`; return the boards' names.

        The target then has every acknowledged write. This store can still be read and copied, but
        in every process its writes raise StoreMoved. After a failure or a crash it goes on as it
        was, and the move can be repeated. `progress` is as in `copy_to`.

        O(N log N) for each board, about one round trip for each 1,000 entries. Writers go on, and
        wait for up to about a second at the end.

        >>> store = leaderboard.connect("memory://")
        >>> result = store.board("arena").submit("ana", 30)
        >>> store.move_to(leaderboard.connect("memory://"))
        ['arena']
        """
        return finish(self._core.move_to(_core_of(target), progress=progress))

    def dump(
        self, file: File, *, boards: Iterable[str] | None = None, progress: Progress | None = None
    ) -> list[str]:
        """Write what `copy_to` would copy to `file`, a new path or a binary stream.

        `boards`, `progress` and the result are as in `copy_to`.
        O(N) for each board, about one round trip for each 1,000 entries.
        """
        return finish(self._core.dump(file, boards=boards, progress=progress))

    def load(self, file: File, **options: Unpack[transfer.TransferOptions]) -> list[str]:
        """Read a dump from `file`, a path or a binary stream. A damaged one changes nothing.

        `boards`, `overwrite`, `progress` and the result are as in `copy_to`.
        O(N log N) for each board, about one round trip for each 1,000 entries.
        """
        return finish(self._core.load(file, **options))

    def close(self) -> None:
        """Release the file or the connections. A client that you supplied stays open.

        O(1), no round trip. After an `erase`, a file is rebuilt first.
        """
        return finish(self._core.close())

    __getitem__ = open


class Leaderboard(Board):
    """A board of its own, in this process and in memory. Safe to share between threads.

    `clock` is a function that returns Unix seconds, in place of the system's. Durations are
    timedeltas or seconds. A submit and a rank cost O(log N), for N players.

    Rules, with the default first:
    - `order`: "high" or "low" wins; or a tuple of them, for tuple scores.
    - `update`: a player's next score counts if "best", will "replace", or will "add".
    - `ties`: the "earliest", the "latest" or the lowest "key" is first on equal scores.
    - `ranks`: ties are numbered "ordinal" 1234, "competition" 1224 or "dense" 1223.
    - `keys`: str or int.
    - `segments`: (), or names such as ("country",), each of whose values is ranked apart.
    - `cap`: None, or keep only the best so many. Not with "add", segments or history.
    - `parts`: None; or a score is the sum of a player's best so many parts, or of "all".
    - `token_ttl`: the store's, or how long a submit's token is remembered.
    - `history`: None, or how long each submit is kept, so that it can be voided.
    - `feed`: None, or how long each change of a score is kept, for `changes`.
    - `min_score`, `max_score`: None, or refuse a submit whose first column lies outside.
    - `opens`, `closes`: None, or when submits start and stop: aware datetimes or Unix seconds.
    - `late`: None, or how long after `closes` a submit whose `at` lies before it still counts.
    - `attempts`: None, or how many submits each player has.
    - `settles`: False, or True if `settle` will be used.
    - `teams`: None, or the segment whose values are ranked too, by their players' sum.
    - `team_best`: None, or count only each team's best so many players.

    >>> board = leaderboard.Leaderboard(update="add")
    >>> board.submit("ana", 120).rank
    1
    >>> board.submit("bo", 150).rank, board.rank("ana")
    (1, 2)
    """

    def __init__(self, *, clock: Clock | None = None, **rules: Unpack[RankingRules]) -> None:
        store = finish(open_store("memory://", False, clock=clock))
        # A name of its own is what makes another board's cursors foreign.
        super().__init__(finish(store.board(os.urandom(6).hex(), **rules)))


def connect(target: Target, **options: Unpack[StoreOptions]) -> Store:
    """Open the store at `target`: a file's path, "memory://", a Redis URL or a redis-py client.

    - `clock`: a function that returns Unix seconds, in place of the system's or Redis's clock.
    - `token_ttl`: how long a submit's token is remembered; 24 hours.
    - `readonly`: refuse writes. A file is then a snapshot.
    - `sync`: for a file, False survives a killed process but not a power cut, and is faster.
    - `prefix`: what every Redis key starts with; "leaderboard:".
    - `timeout`: how long to wait for each reply from Redis; 5 seconds. A call ends after twice
      that. Unless it is given, a write under Sentinel may wait 30 seconds.
    - `replicas`: how many Redis replicas must have a write before it is acknowledged. By default,
      under Sentinel and in a Cluster all that could take over, and otherwise none.
    - `observe`: a function that is given a `Call` after each public call, for metrics and traces.

    Connect once in each process: a file is loaded whole, in O(N log N) for N entries. Redis takes a
    few round trips.

    >>> with leaderboard.connect("memory://") as store:
    ...     board = store.board("arena")
    ...     board.submit("ana", 120)
    Result(rank=1, score=120, previous_rank=None, previous_score=None, changed=True, period=None)
    """
    return observed(Store(finish(open_store(target, False, **options))))


_CLASSES = {
    f"Async{each.__name__}": each
    for each in (View, Mirror, Board, PeriodicBoard, Cohort, LeaguePeriod, League)
}


def _twin(core: AsyncView) -> Any:
    return _CLASSES[type(core).__name__](core)


def _for_core(fn: Callable[..., Any]) -> Callable[..., Any]:
    """A caller's function, which is to be given blocking handles."""
    if not callable(fn) or inspect.iscoroutinefunction(fn):
        raise InvalidInput("fn must be a plain function; an async one needs leaderboard.aio")
    return lambda *args: fn(
        *(observed(_twin(arg)) if isinstance(arg, AsyncView) else arg for arg in args)
    )


def _core_of(store: Store) -> AsyncStore:
    if not isinstance(store, Store):
        raise InvalidInput(f"this call takes a blocking store, not {type(store).__name__}")
    return store._core
