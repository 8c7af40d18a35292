"""What a store does to its server: keys, round trips, formats and arithmetic."""

import time
from datetime import timedelta

import pytest
import redis
from hypothesis import example, given, settings
from hypothesis import strategies as st

import leaderboard
from leaderboard import InvalidInput, StoreError, Submission
from leaderboard.backends.redis.keyspace import ServerClock
from tests.support.fixtures import slow_cases
from tests.support.helpers import output_of, python, scores
from tests.support.sample import fill
from tests.support.servers import wait_for

DAY = timedelta(days=1)


def test_one_round_trip_a_call(connect, proxy, prefix, clock):
    with connect(proxy.url, prefix=prefix, clock=clock) as store:
        fill(store, clock)
        daily = store["g:daily"]
        for call in [
            lambda: daily.submit("ana", 1, token="x"),
            lambda: daily.around("ana"),
            lambda: daily.percentile("ana"),
            lambda: daily.previous_ranks(["ana", "bo"]),
            daily.keys,
            lambda: store.submit("ana", {"g:all": 1, "g:daily": 1, "g:3h": 1}),
        ]:
            call()
            proxy.scripts = 0
            call()
            assert proxy.scripts == 1


def test_keys_lie_under_the_prefix_and_go_with_the_board(own_server, clock):
    with leaderboard.connect(own_server.url, prefix="game:", clock=clock) as store:
        fill(store, clock)
        store["g:daily"].submit_many(Submission("a", 1, at=clock.ago(days=n)) for n in (0, 5))
        assert all(key.startswith(b"game:") for key in own_server.client.scan_iter())
        assert len(own_server.client.keys("*(g:all)*")) == 4
        own_server.client.config_resetstat()
        store["g:daily"].keys()
        for name in store.boards():
            store.drop(name)
        used = own_server.client.info("commandstats").keys()
        assert not used & {"cmdstat_scan", "cmdstat_keys", "cmdstat_del"}
        assert all(key.startswith(b"game:{:store}") for key in own_server.client.scan_iter())


@pytest.mark.slow
def test_the_servers_memory_stays_flat_over_a_year(own_server, clock):
    def items():
        client = own_server.client
        sizes = {b"hash": client.hlen, b"zset": client.zcard}
        return sum(sizes.get(client.type(key), len)(key) for key in client.scan_iter())

    with leaderboard.connect(own_server.url, clock=clock) as store:
        store.periodic("g:daily", cycle="daily", keep=7)
        store.rolling("g:week", window=7 * DAY, step=DAY)
        for today in range(365):
            for player in range(3):
                store.submit(f"{today}-{player}", {"g:daily": 1, "g:week": 1}, token="t")
            clock.advance(days=1)
            if today == 30:
                early = items()
    assert items() == early


def test_no_script_retires_more_than_a_thousand_players(proxy, prefix, clock):
    with leaderboard.connect(proxy.url, prefix=prefix, clock=clock) as store:
        board = store.rolling("r", window=DAY, step=DAY)
        board.submit_many((f"p{n}", n) for n in range(4500))
        clock.advance(days=1)
        proxy.scripts = 0
        assert len(board) == 0
        assert 8 <= proxy.scripts <= 10  # The read twice, five chunks and a last look.


@pytest.mark.parametrize(("value", "cause"), [("4", "format 4, newer"), ("x", "not a leaderboard")])
def test_other_formats_are_refused_untouched(own_server, value, cause):
    client = own_server.client
    with leaderboard.connect(own_server.url) as store:
        store.board("b").submit("a", 1)
        client.hset("leaderboard:{b}meta(b)", "format", value)
        client.set("leaderboard:{:store}format", value)
        before = {key: client.dump(key) for key in client.scan_iter()}
        for call in (
            lambda: store.board("b"),
            lambda: store.drop("b"),
            lambda: leaderboard.connect(own_server.url),
        ):
            with pytest.raises(StoreError, match=cause):
                call()
    assert {key: client.dump(key) for key in client.scan_iter()} == before


in_range = st.floats(-(2**53), 2**53) | st.integers(-(2**53), 2**53)
decimals = st.builds(
    lambda m, e: float(f"{m}e{e}"), st.integers(-(10**9), 10**9), st.integers(-320, 6)
)


@pytest.mark.parametrize("examples", [200, *slow_cases(1000)])
def test_lua_adds_as_python_does(redis_server, prefix, examples):
    with leaderboard.connect(redis_server.url, prefix=prefix) as store:
        twins = (store.board("b", update="add"), leaderboard.Leaderboard(update="add"))

        @settings(max_examples=examples)
        @given(
            in_range | decimals,
            in_range | decimals,
            st.sampled_from([0, 1e-17, 4e-15, 5e-15, 6e-15]),
        )
        @example(2**53, 1, 0)
        @example(2**53, 0.5, 0)
        @example(1e15 + 0.5, -1e15, 0)
        @example(1e15, -1e15 + 1.5, 0)
        @example(1, 0, 5e-15)
        def check(a, b, nearness):
            b = -a * (1 - nearness) if nearness else b
            sums = []
            for board in twins:
                board.submit("k", a, update="replace")
                try:
                    sums.append(repr(board.submit("k", b).score))
                except InvalidInput:
                    sums.append("refused")
            assert sums[0] == sums[1]

        check()


def test_clients_with_wrong_clocks_agree_on_the_period(connect, redis_server, prefix, monkeypatch):
    true_time = time.time
    periods = set()
    for skew in (-3 * 366 * 86_400, 3 * 366 * 86_400):
        monkeypatch.setattr(time, "time", lambda skew=skew: true_time() + skew)
        with connect(redis_server.url, prefix=prefix) as store:
            board = store.periodic(
                "y",
                cycle=3650 * DAY / 10,
                start=true_time() // 86_400 * 86_400 - 864_000,
                update="add",
            )
            periods.add(board.submit("a", 1).period)
            # As if the machine had been suspended since it last heard the server's time.
            readings, late = ServerClock.readings, [skew * 10**6]

            def wrong_once(self, readings=readings, late=late):
                error = late.pop() if late else 0
                return tuple(reading + error for reading in readings(self))

            with monkeypatch.context() as patch:
                patch.setattr(ServerClock, "readings", wrong_once)
                periods.add(board.submit("a", 1).period)
            total = scores(board)
    assert (len(periods), total) == (1, [("a", 4)])


SETTLER = """
    import sys, leaderboard
    board = leaderboard.connect(sys.argv[1], prefix=sys.argv[2])["d"]
    print("ready", flush=True)
    sys.stdin.readline()
    board.settle(lambda key, _: print(key, flush=True) or sys.argv[3:] and sys.stdin.read())
"""


@pytest.fixture(params=["redis_server", *slow_cases("redis_cluster")])
def unsettled(request, prefix):
    url = request.getfixturevalue(request.param).url
    with leaderboard.connect(url, prefix=prefix) as store:
        board = store.periodic("d", cycle="daily", settles=True)
        board.submit_many(Submission("a", 1, at=day * 86_400) for day in range(20))
        yield url, board


@pytest.mark.slow
def test_of_eight_racing_processes_one_settles_each_period(unsettled, prefix):
    url, board = unsettled
    racers = [python(SETTLER, url, prefix) for _ in range(8)]
    assert all(racer.stdout.readline() == "ready\n" for racer in racers)
    for racer in racers:
        print(file=racer.stdin, flush=True)
    assert sorted(key for racer in racers for key in output_of(racer).split()) == board.keys()


@pytest.mark.slow
def test_a_process_killed_inside_fn_gives_up_its_period(unsettled, prefix):
    url, board = unsettled
    with python(SETTLER, url, prefix, "stall") as settler:
        print(file=settler.stdin, flush=True)
        assert [settler.stdout.readline() for _ in range(2)] == ["ready\n", "1970-01-01\n"]
        assert board.settle(lambda *_: None) == []
        settler.kill()
    assert wait_for(lambda: board.settle(lambda *_: None)) == board.keys()


def test_erasing_players_does_not_hold_up_the_sweep_of_tokens(redis_server, prefix, clock):
    with leaderboard.connect(redis_server.url, prefix=prefix, clock=clock) as store:
        board = store.board("b", token_ttl=DAY)
        board.submit_many([Submission(f"z{n:03}", 1, token="old") for n in range(100)])
        clock.advance(hours=23)
        board.submit_many([Submission(f"a{n:03}", 1, token="new") for n in range(1000)])
        clock.advance(hours=2)
        for number in range(6):
            clock.advance(minutes=2)
            board.submit(f"b{number:03}", 1, token="new")
            store.erase(f"a{number:03}")
        assert not [field for field in meta_fields(redis_server, prefix) if field.endswith(b"old")]


def test_the_sweep_of_tokens_forgets_an_erased_player(redis_server, prefix, clock):
    with leaderboard.connect(redis_server.url, prefix=prefix, clock=clock) as store:
        board = store.board("b")
        for number in range(3):
            clock.advance(minutes=2)
            board.submit("ana", 1, token=f"t{number}")
        assert b"swept" in meta_fields(redis_server, prefix)
        store.erase("ana")
        assert b"swept" not in meta_fields(redis_server, prefix)


def meta_fields(server, prefix):
    with redis.Redis(port=server.port) as client:
        hashes = client.scan_iter(f"{prefix}*", _type="hash")
        return [field for name in hashes for field in client.hkeys(name)]
