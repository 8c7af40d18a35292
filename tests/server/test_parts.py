"""The histogram's arithmetic, and the cache's bound."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

import leaderboard
from leaderboard.server import limits
from leaderboard.server.cache import ReplyCache
from leaderboard.server.histogram import histogram
from leaderboard.server.replies import Reply

SCORES = st.integers(-(2**53), 2**53) | st.floats(-(2**53), 2**53) | st.integers(0, 20)


@given(st.lists(SCORES, max_size=12), st.integers(2, limits.BINS), st.sampled_from(["high", "low"]))
def test_bins_hold_every_score_once(scores, most, order):
    store = leaderboard.connect("memory://")
    store.board("b", keys=int, order=order).submit_many(enumerate(scores))

    async def read():
        return await histogram(await leaderboard.aio.wrap(store)["b"], most)

    bins = asyncio.run(read())
    assert len(bins) <= most
    assert sum(each.count for each in bins) == len(scores)
    for each in bins[:-1]:
        assert each.count == sum(each.low <= score < each.high for score in scores)


def test_the_cache_forgets_the_oldest_answers_beyond_its_size():
    cache, reply = ReplyCache(), Reply(b"x" * 100_000)
    urls = [(b"/", b"%d" % number) for number in range(1000)]
    for url in urls:
        cache.put(url, 1, reply)
    kept = [url for url in urls if cache.get(url, 1)]
    assert kept == urls[-len(kept) :]
    assert 0.9 < len(kept) * len(reply.body) / limits.CACHE_BYTES <= 1
    assert cache.get(urls[-1], 2) is None
