"""Gives the async API the blocking one's shape, so that one suite tests both."""

import asyncio
import inspect
import threading
from collections.abc import AsyncIterator
from functools import cache

from leaderboard import aio


@cache
def _loop():
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _wait(awaitable):
    async def run():
        return await awaitable

    return asyncio.run_coroutine_threadsafe(run(), _loop()).result()


def _plain(value):
    if inspect.isawaitable(value):
        value = _wait(value)
    if isinstance(value, AsyncIterator):
        end = object()
        return iter(lambda: _wait(anext(value, end)), end)
    return Awaited(value) if isinstance(value, aio.AsyncView | aio.AsyncStore) else value


class Awaited:
    def __init__(self, inner):
        self.inner = inner

    def __getattr__(self, name):
        member = getattr(self.inner, name)
        if not inspect.ismethod(member):
            return _plain(member)
        return lambda *args, **kwargs: _plain(
            member(*(arg.inner if isinstance(arg, Awaited) else arg for arg in args), **kwargs)
        )

    def settle(self, fn, **options):
        async def call(key, board):
            await asyncio.to_thread(fn, key, Awaited(board))

        return _wait(self.inner.settle(call, **options))

    def __getitem__(self, name):
        return _plain(self.inner[name])

    def __len__(self):
        return self.count()

    def __contains__(self, key):
        return self.get(key) is not None

    def __iter__(self):
        return _plain(aiter(self.inner))

    def __enter__(self):
        _wait(self.inner.__aenter__())
        return self

    def __exit__(self, *error):
        _wait(self.inner.__aexit__(*error))


def connect_awaited(target, **options):
    return _plain(aio.connect(target, **options))
