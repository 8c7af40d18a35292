"""What one player's submit changes. Every submit in this process is planned here.

Twin: lua/submit.lua.
"""

from collections.abc import Sequence
from operator import mul
from typing import Any, Protocol

from leaderboard.backends.contract import GuardFailed, Scope, board_closed, token_reused, unexpected
from leaderboard.backends.records import HISTORY, TOKEN, Record, history_records
from leaderboard.rules import history
from leaderboard.rules.policy import (
    CORRECT,
    Options,
    keeps_off,
    may_have_kept_segments,
    merge,
    moved,
)
from leaderboard.rules.results import QuickResult, Result, replay_of
from leaderboard.rules.rows import SCORE, Row, SortScore, segments_of
from leaderboard.rules.values import Key

_blank = object.__new__


class Source(Protocol):
    """What a plan reads: a board as it is, or a draft of it."""

    def record(self, kind: str, key: Key, item: str) -> Record | None: ...

    def has_room_for(self, row: Row) -> bool:
        """Whether a new player's row would lie within the cap."""


class SubmitPlanner:
    """For one table. Which rules apply is settled here, so the others cost a submit nothing."""

    __slots__ = (
        "_admits_all",
        "_closed",
        "_layout",
        "_open_page",
        "_period",
        "_rules",
        "_scope",
        "_sign",
        "_update",
    )

    def __init__(self, scope: Scope, closed: bool = False) -> None:
        self._scope = scope
        self._closed = closed
        self._period = scope.period or None
        self._rules = rules = scope.board.rules
        self._layout = layout = rules.layout
        self._sign = layout.sign if layout.scalar else 0
        self._update = rules.update
        self._admits_all = not (rules.cap or rules.tiers)
        self._open_page = history.page_name(scope.period) if rules.store_writes_history else ""

    def replay(
        self, source: Source, key: Key, score: SortScore, token: str, now: int
    ) -> Result | None:
        """The first result, if the token has been used."""
        if (first := source.record(TOKEN, key, token)) is None or not first.is_live(now):
            return None
        sent, result = first.value
        if sent != self._layout.score(score):
            raise token_reused(key, token)
        return replay_of(result)

    def plan(
        self,
        source: Source,
        old: Row | None,
        key: Key,
        score: SortScore,
        options: Options | None,
        stamp: int,
        now: int,
    ) -> tuple[Row | None, Sequence[Record]]:
        """The player's new row, which is `old` itself if that stays, and the records to put."""
        if self._closed and not (options and options.update == CORRECT):
            raise board_closed(self._scope)
        if options and options.expect and options.expect[0] != (old and old[SCORE]):
            raise unexpected(key)
        if self._scope.expired:
            return None, ()
        new = merge(self._layout, self._update, old, key, score, options, stamp, now)
        if old is None and new and not self._admits_all:
            if self._rules.tiers and not any(segments_of(new)[:1]):
                raise GuardFailed  # They have no seat.
            if self._rules.cap and not source.has_room_for(new):
                new = None
        if not self._open_page or (options and keeps_off(options.only, old)):
            return new, ()
        page = source.record(HISTORY, key, self._open_page)
        if page is None:
            page = Record(HISTORY, key, self._open_page, None)
        elif new and not old and may_have_kept_segments(self._layout, options):
            raise GuardFailed
        line = history.submit_line(self._rules, stamp, score, options)
        return new, history_records(self._rules, page, old, line, now)

    def result(
        self, old: Row | None, new: Row | None, previous_rank: int | None, rank: int | None
    ) -> QuickResult:
        score: Any
        if sign := self._sign:
            score, previous = new and new[SCORE] * sign, old and old[SCORE] * sign
        else:
            signs = self._layout.signs
            score = new and tuple(map(mul, new[SCORE], signs))
            previous = old and tuple(map(mul, old[SCORE], signs))
        changed = score != previous or (new is not old and moved(self._layout, old, new))
        result = _blank(QuickResult)  # Spares a call of __init__.
        result._values = rank, score, previous_rank, previous, changed, self._period
        return result

    def receipt(
        self, key: Key, score: SortScore, token: str, expiry: int, result: Result
    ) -> Record:
        """The record of a submit's token."""
        return Record(TOKEN, key, token, (self._layout.score(score), tuple(result)), expiry)
