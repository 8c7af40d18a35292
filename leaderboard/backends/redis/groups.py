"""Sends the submits that wait together in one script call, which costs the server far less.

Batches for the same scopes share a `Lane`. While few of its calls are in flight, a batch goes at
once and alone. Otherwise it waits, and the first waiter to get a turn sends all that are waiting.
There is no background thread. On an event loop the call outlasts its sender's cancellation. If a
thread or greenlet is interrupted, another member of the group sends the same call again, and the
group's own id makes it apply once.

Nothing here takes a lock, so a signal handler may submit too. Each shared step is one atomic
operation on a deque, set or list, and a lost wake-up only costs a wait.
"""

import asyncio
import os
import threading
from collections import deque
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from struct import Struct
from time import monotonic
from typing import Any
from weakref import WeakSet

from leaderboard.backends.contract import ClockMoved, WritesRefused
from leaderboard.backends.diagnostics import current_tally, on_behalf_of
from leaderboard.backends.redis import batches, scripts
from leaderboard.backends.redis.batches import PackedBatch
from leaderboard.backends.redis.keyspace import Keyspace
from leaderboard.backends.redis.net.link import Refusal
from leaderboard.rules.errors import LeaderboardError, StoreError

IN_FLIGHT = 2  # Calls of one lane. With two, the server works on one while the other travels.
LONGEST_WAIT = 0.1  # Seconds. A call that takes longer, as in a failover, holds up no others.
LONGEST_SLEEP = 50  # Times that, for all but the first waiter, who keeps watch for them.
MOST_LANES = 256  # Idle ones are kept, as making one for each call costs more than looking it up.
GROUP_SIZE = 200  # Submits, after which a group takes no more batches.

_GROUP_ID = Struct(">12sd")  # A name and a number, as a call's id: see lua/scope.lua.


class Member:
    """A batch whose caller waits, in a task, a thread or a greenlet."""

    def __init__(self, packed: PackedBatch, deadline: float, on_loop: bool) -> None:
        self.packed = packed
        self.deadline = deadline
        self.tally = current_tally.get()
        self.group: Group | None = None
        self.outcome: list[Any] | Exception | None = None
        self.has_left = self.keeps_watch = False
        self._future: asyncio.Future[bool] | None = None
        self._lock = None if on_loop else threading.Lock()  # Made now, as gevent may patch late.
        if self._lock:
            self._lock.acquire()

    def text(self) -> bytes:
        """A batch whose caller gave up must not apply at some later attempt."""
        return b"" if self.has_left else self.packed.text

    async def wait(self, keeps_watch: bool) -> bool:
        """Says whether it was woken before its time was up."""
        self.keeps_watch = keeps_watch
        seconds = LONGEST_WAIT * (1 if keeps_watch else LONGEST_SLEEP)
        if self._lock:
            return self._lock.acquire(timeout=seconds)
        loop = asyncio.get_running_loop()
        self._future = loop.create_future()
        timer = loop.call_later(seconds, self.wake, False)
        try:
            return await self._future
        finally:
            timer.cancel()

    def wake(self, in_time: bool = True) -> None:
        with suppress(RuntimeError):  # It is awake already, or its loop is closed.
            if self._lock:
                self._lock.release()
            elif self._future and not self._future.done():
                self._future.set_result(in_time)


@dataclass(slots=True)
class Group:
    name: bytes
    number: int
    members: list[Member] = field(default_factory=list)
    # Holds one item while the group has no sender. Whoever pops it becomes the sender.
    vacancy: list[None] = field(default_factory=list)
    may_have_run: bool = False


@dataclass(slots=True)
class Lane:
    waiting: deque[Member] = field(default_factory=deque)
    senders: set[object] = field(default_factory=set)


class GroupWriter:
    def __init__(self, space: Keyspace) -> None:
        self._space = space
        self._on_loop = space.link.on_loop
        self.forget()
        _writers.add(self)

    def forget(self) -> None:
        """After a fork, the waiting batches and the ids are the parent's."""
        self._lanes: dict[object, Lane] = {}
        # A board remembers each name for an hour, so names are used again, with the next number.
        self._spare_ids: list[tuple[bytes, int]] = []

    async def write(self, packed: PackedBatch) -> list[Any]:
        """Apply a ranked batch, and give its results."""
        loop = asyncio.get_running_loop() if self._on_loop else None
        key = id(loop), self._space.description(packed.scopes)  # An idle lane keeps no loop alive.
        lane = self._lanes.get(key) or self._new_lane(key)
        # Calls that one thread makes inside each other count as one: it cannot wait for itself.
        sender = object() if loop else threading.get_ident()
        try:
            if lane.waiting or len(lane.senders) >= IN_FLIGHT:
                return await self._write_in_group(lane, sender, packed)
            lane.senders.add(sender)
            return await write_alone(self._space, packed)
        finally:
            lane.senders.discard(sender)
            if lane.waiting:
                _wake_next(lane)

    def _new_lane(self, key: object) -> Lane:
        if len(self._lanes) >= MOST_LANES:
            self._lanes.clear()  # Those who are in a lane finish in it.
        return self._lanes.setdefault(key, Lane())

    async def _write_in_group(self, lane: Lane, sender: object, packed: PackedBatch) -> list[Any]:
        link = self._space.link
        member = Member(packed, monotonic() + link.limits[True], self._on_loop)
        lanes = self._lanes
        try:
            lane.waiting.append(member)
            while member.outcome is None:
                if lanes is not self._lanes:  # A greenlet lives on in the child of a fork.
                    raise StoreError(f"{link.label}: this submit was left to the parent process")
                if member.group is None and len(lane.senders) < IN_FLIGHT and lane.waiting:
                    await self._send(lane, sender, self._new_group())
                elif member.group and _take_vacancy(member.group):
                    await self._send(lane, sender, member.group)
                elif await member.wait(_first(lane) is member) or member.outcome is not None:
                    continue
                elif _first(lane) is member:
                    lane.senders.clear()
                elif monotonic() > member.deadline + link.limits[True]:  # Its sender is stuck.
                    raise StoreError(f"{link.label}: timed out")
        finally:
            member.has_left = True
        if isinstance(member.outcome, Exception):
            raise member.outcome
        return member.outcome

    def _new_group(self) -> Group:
        try:
            name, number = self._spare_ids.pop()
        except IndexError:
            name, number = os.urandom(12), 0
        return Group(name, number + 1)

    async def _send(self, lane: Lane, sender: object, group: Group) -> None:
        lane.senders.add(sender)
        if self._on_loop:
            if not group.members:
                _fill(group, lane)
            await asyncio.shield(self._deliver(lane, sender, group, fills=False))
        else:
            await self._deliver(lane, sender, group, fills=not group.members)

    async def _deliver(self, lane: Lane, sender: object, group: Group, fills: bool) -> None:
        spare_ids = self._spare_ids
        try:
            if fills:
                _fill(group, lane)
            with on_behalf_of(member.tally for member in group.members):
                outcomes = await self._run(group) if group.members else []
            for member, outcome in zip(group.members, outcomes, strict=True):
                member.outcome = outcome
        except BaseException:  # This caller's own: a cancellation, or what a signal handler raised.
            group.may_have_run = True
            group.vacancy.append(None)
            raise
        finally:
            lane.senders.discard(sender)
            for member in group.members:
                member.wake()
            _wake_next(lane)
        spare_ids.append((group.name, group.number))

    async def _run(self, group: Group) -> list[list[Any] | Exception]:
        space, packed = self._space, [member.packed for member in group.members]
        script = scripts.WRITE_GROUP.having(frozenset().union(*(each.parts for each in packed)))
        group_id, texts = (
            _GROUP_ID.pack(group.name, group.number),
            [each.text for each in group.members],
        )
        try:
            reply = await space.run(
                script,
                packed[0].scopes,
                group_id,
                *texts,
                deadline=group.members[0].deadline,
            )
        except (LeaderboardError, ClockMoved) as error:
            if isinstance(error, WritesRefused) and group.may_have_run:
                return [StoreError(str(error)) for _ in packed]
            return [_own_copy(error) for _ in packed]
        return [
            _error(space, each, outcome) if isinstance(outcome, Refusal) else outcome
            for each, outcome in zip(packed, batches.answers(packed, reply), strict=True)
        ]


async def write_alone(space: Keyspace, packed: PackedBatch) -> list[Any]:
    script = scripts.WRITE if packed.grows else scripts.WRITE_FREEING
    ranked = b"1" if packed.ranked else b""
    try:
        reply = await space.run(script.having(packed.parts), packed.scopes, ranked, packed.text)
    except Refusal as refusal:
        raise _error(space, packed, refusal) from None
    return batches.answers([packed], reply)[0]  # type: ignore[return-value]  # Never a Refusal.


def _error(space: Keyspace, packed: PackedBatch, refusal: Refusal) -> Exception:
    return batches.submit_error(packed, refusal) or space.explain(refusal, packed.scopes)


def _own_copy(error: Exception) -> Exception:
    """Each caller adds to the traceback of the error that it raises."""
    twin = copy(error)
    twin.__cause__ = error.__cause__
    return twin


def _fill(group: Group, lane: Lane) -> None:
    size = 0
    with suppress(IndexError):
        while size < GROUP_SIZE:
            if not (member := lane.waiting.popleft()).has_left:
                member.group = group
                group.members.append(member)
                size += member.packed.submits
    _wake_next(lane)


def _take_vacancy(group: Group) -> bool:
    try:
        group.vacancy.pop()
    except IndexError:
        return False
    return True


def _first(lane: Lane) -> Member | None:
    try:
        return lane.waiting[0]
    except IndexError:
        return None


def _wake_next(lane: Lane) -> None:
    with suppress(IndexError):
        while (first := lane.waiting[0]).has_left:
            with suppress(ValueError):
                lane.waiting.remove(first)
        if len(lane.senders) < IN_FLIGHT or not first.keeps_watch:
            first.wake()


_writers: WeakSet[GroupWriter] = WeakSet()


def _after_fork() -> None:
    for writer in _writers:
        writer.forget()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
