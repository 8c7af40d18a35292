"""What one client knows of a primary's replicas, from the primary itself and from waiting."""

import re
from dataclasses import dataclass
from math import inf
from time import monotonic

from leaderboard.backends.redis.sentinel_reports import PROMOTABLE_FOR

RECOUNT = 1.0
RECOUNT_WHILE_SHORT = 0.02
LONGEST_LAG = 2  # Seconds. A replica reports once a second, and in less a deposed primary hears.
VOUCHED_FOR = 1.0

_REPLICA = re.compile(rb"state=(\w+),offset=(\d+),lag=(\d+)")
_OFFSET = re.compile(rb"master_repl_offset:(\d+)")


@dataclass(slots=True)
class Shard:
    """Counting only ever adds replicas: one that takes over leaves before its primary knows why."""

    in_step: int = 0
    candidates: int = 0  # Replicas that could be promoted, in step or not.
    linked: int | None = None  # In step or only just silent, since the last lowering.
    promotable: int = 0  # What the sentinels last said.
    recount_at: float = 0
    mark: float = 1  # A recent offset of the primary's. One that loads its first copy is at 0.
    remark_at: float = 0
    waited: float = 0  # Since the last confirmation, by any calls: each may be cancelled sooner.
    waited_until: float = 0
    lowered_at: float = 0
    vouched_at: float = 0  # When other nodes were last asked and heard the primary.
    vouch_again_at: float = 0

    def count(self, info: bytes, listed: int, listed_are_up: bool) -> None:
        now, end, connected = monotonic(), int(_OFFSET.findall(info)[0]), _REPLICA.findall(info)
        online = [(int(at), int(lag)) for state, at, lag in connected if state == b"online"]
        recent = min(self.mark, end)
        found = sum(lag <= LONGEST_LAG and at >= recent for at, lag in online)
        if listed_are_up and not self.recount_at:  # At a first look, one may just have left.
            found += max(0, listed - len(connected))
        self.in_step = max(self.in_step, found)
        # One that answers and is behind may stay so. One that has gone quiet is soon back or down.
        linked = sum(
            lag <= PROMOTABLE_FOR for at, lag in online if at >= recent or lag >= LONGEST_LAG
        )
        self.linked = max(self.linked or 0, linked)
        # One may have come and gone while nobody counted.
        unseen = now > self.recount_at + RECOUNT and b"repl_backlog_active:1" in info
        self.candidates = max(self.candidates, listed, len(connected), unseen)
        if now > self.remark_at:
            self.mark, self.remark_at = end, now + LONGEST_LAG
        is_short = self.in_step < max(listed, len(connected))
        self.recount_at = now + (RECOUNT_WHILE_SHORT if is_short else RECOUNT)

    def fell_short(self, reached: int, since: float, patience: float) -> None:
        now = monotonic()
        # A long round counts for little: a primary that stood still may have been deposed.
        self.waited += min(now - max(since, self.waited_until), patience / 4)
        self.waited_until = now
        if self.waited >= patience:
            self.in_step, self.linked, self.waited = reached, None, 0
            self.mark, self.remark_at, self.recount_at, self.lowered_at = inf, 0, now, now

    def follow_sentinels(self, promotable: int) -> None:
        if (gone := self.promotable - promotable) > 0:
            self.in_step, self.recount_at = max(0, self.in_step - gone), 0
        self.promotable = promotable

    def wanted_under_sentinels(self, promotable: int, have_stood_by: bool) -> int:
        """They are seconds late in seeing a replica come, or its link break."""
        if have_stood_by and self.linked is not None:
            promotable = min(promotable, self.linked)
        return max(promotable, self.in_step)

    def needs_vouching(self, reached: int, now: float) -> bool:
        if reached >= self.candidates:
            return False
        if self.vouched_at <= self.lowered_at or now > self.vouched_at + VOUCHED_FOR:
            return True
        is_due = now > self.vouch_again_at
        if is_due:
            self.vouch_again_at = inf  # One call asks early, and the others go on meanwhile.
        return is_due

    def vouched(self, since: float, listed: int) -> None:
        self.vouched_at, self.vouch_again_at = since, since + VOUCHED_FOR / 2
        self.candidates = max(listed, self.in_step)
