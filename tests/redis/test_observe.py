"""Resends are counted for the calls that waited for them, and logged without secrets."""

import asyncio

import pytest
import redis

from leaderboard import aio, connect
from leaderboard.backends.redis import groups
from tests.support.proxy import Proxy

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("is_wrapped", [False, True])
async def test_a_resend_counts_for_its_own_task(proxy, prefix, is_wrapped):
    calls = []
    options = {"prefix": prefix, "observe": calls.append}
    store = (
        aio.wrap(connect(proxy.url, **options))
        if is_wrapped
        else await aio.connect(proxy.url, **options)
    )
    async with store:
        board = await store.board("b")
        await board.submit("ana", 1)
        await board.top()
        calls.clear()
        proxy.losses = ["hang up"]
        reading = asyncio.create_task(board.top())
        while proxy.losses:
            await asyncio.sleep(0)
        await asyncio.gather(reading, board.rank("ana"))
        proxy.losses = ["hang up"]
        assert [entry.key async for entry in board] == ["ana"]
    assert {c.name: c.retries for c in calls} == {"top": 1, "rank": 0, "scan": 1, "close": 0}


async def test_a_groups_resend_counts_for_each_member(proxy, prefix, monkeypatch):
    monkeypatch.setattr(groups, "LONGEST_WAIT", 20)
    monkeypatch.setattr(groups, "IN_FLIGHT", 1)
    calls = []
    async with await aio.connect(proxy.url, prefix=prefix, observe=calls.append) as store:
        board = await store.board("b", update="add")
        await board.submit("ana", 0)
        for losses in ([], [None, "hang up"]):  # The first round loads the scripts.
            calls.clear()
            proxy.losses = losses
            await asyncio.gather(*(board.submit("ana", 1) for _ in range(5)))
        assert [call.retries for call in calls] == [0, 1, 1, 1, 1]
        assert await board.score("ana") == 10


def test_a_retry_is_logged_without_password_key_or_token(own_server, caplog):
    with redis.Redis(port=own_server.port) as admin:
        admin.config_set("requirepass", "hunter2")
    with Proxy(own_server.port) as proxy, connect(proxy.url.replace("//", "//:hunter2@")) as store:
        board = store.board("b")
        proxy.losses = ["hang up"]
        board.submit("ana", 1, token="match-1")
    assert caplog.messages == [f"Retry 1 on 'redis://***@127.0.0.1:{proxy.port}': ConnectionError"]
