import asyncio
import os
import subprocess
import traceback

import pytest
import redis
import redis.asyncio

import leaderboard
from leaderboard import InvalidInput, LeaderboardError, StoreError, aio
from tests.support.awaited import connect_awaited
from tests.support.helpers import output_of, python, scores
from tests.support.servers import RedisServer, free_port, require


def exercise(store):
    board = store.periodic("b", cycle="daily", settles=True, keys=int)
    board.submit(-1, 0.1, data="é", at=0)
    store.set_profile(-1, {"a": []})
    paid = []
    board.settle(lambda _, period: paid.extend(scores(period)))
    assert (paid, store.profiles([-1, 2]), store.boards()) == ([(-1, 0.1)], {-1: {"a": []}}, ["b"])


@pytest.mark.parametrize("options", [{"protocol": 2}, {"protocol": 3}, {"decode_responses": True}])
@pytest.mark.parametrize("kind", ["Redis", "RedisCluster"])
@pytest.mark.parametrize("how", ["blocking", "async", "blocking client on a loop"])
def test_the_users_own_client(request, prefix, options, kind, how):
    server = request.getfixturevalue("redis_server" if kind == "Redis" else "redis_cluster")
    port = server.port if kind == "Redis" else server[0].port
    client = getattr(redis.asyncio if how == "async" else redis, kind)(
        host="127.0.0.1", port=port, **options
    )
    connect = leaderboard.connect if how == "blocking" else connect_awaited
    for _ in range(2):  # Closing the store leaves the client open.
        with connect(client, prefix=prefix) as store:
            exercise(store)
            store.drop("b")


def test_an_async_client_needs_the_async_interface():
    with pytest.raises(InvalidInput, match=r"aio\.connect"):
        leaderboard.connect(redis.asyncio.Redis(host="127.0.0.1", port=free_port()))


def test_tls_unix_socket_password_and_database(connect, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    key, cert, socket = folder / "key.pem", folder / "cert.pem", folder / "r.sock"
    request = "req -x509 -nodes -newkey rsa:2048 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [require("openssl", "openssl"), *request.split(), "-keyout", key, "-out", cert]
    subprocess.run(command, check=True, capture_output=True)
    config = [f"tls-port {port}", f"tls-key-file {key}", f"tls-cert-file {cert}"]
    with RedisServer(
        folder, *config, "tls-auth-clients no", f"unixsocket {socket}", "requirepass p@ss"
    ):
        for url in (
            f"rediss://:p%40ss@127.0.0.1:{port}/1?ssl_ca_certs={cert}",
            f"unix://:p%40ss@{socket}?db=2",
        ):
            with connect(url) as store:
                exercise(store)
                assert "p%40ss" not in repr(store) + repr(store["b"])
        with pytest.raises(StoreError, match="certificate"):
            connect(f"rediss://:p%40ss@127.0.0.1:{port}", timeout=0.3)


@pytest.mark.parametrize(
    "url",
    [
        "redis://:hunter2@127.0.0.1:{closed}",
        "redis://user:hunter2@127.0.0.1:{open}",
        "redis://127.0.0.1:{closed}?password=hunter2",
        "redis://127.0.0.1:{closed}?password=a@hunter2",
        "redis://:hunter2/x@127.0.0.1:{closed}",
        "redis://:hunter2#x@127.0.0.1:{closed}",
        "redis://:hunter2?x@127.0.0.1:{closed}",
        "redis://:hunter2@127.0.0.1:port",
        "redis://:hunter2@127.0.0.1:{closed}?no_such_option=1",
        "redis+cluster://:hunter2@127.0.0.1:{closed}",
        "redis+cluster://:hunter2@127.0.0.1:{open}",
        "redis+sentinel://:hunter2@127.0.0.1:{closed}/game?sentinel_password=hunter2",
        "redis+sentinel://:hunter2@127.0.0.1:{closed}",
        "reddis://:hunter2@127.0.0.1:{closed}",
        "redis:/:hunter2@127.0.0.1:{closed}",
    ],
)
def test_errors_never_show_the_password(connect, redis_server, url):
    with pytest.raises(LeaderboardError) as caught:
        connect(url.format(closed=free_port(), open=redis_server.port), timeout=0.05)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("server", ["redis_server", "redis_cluster"])
@pytest.mark.parametrize("own", [False, True])
def test_more_calls_at_once_than_a_pool_holds(request, prefix, server, own):
    target = request.getfixturevalue(server)

    async def play():
        client = target.url
        if own and server == "redis_server":
            client = redis.asyncio.Redis(host="127.0.0.1", port=target.port, max_connections=3)
        elif own:
            client = redis.asyncio.RedisCluster("127.0.0.1", target[0].port)
        async with await aio.connect(client, prefix=prefix) as store:
            board = await store.board("b", update="add")
            results = await asyncio.gather(*(board.submit("a", 1) for _ in range(300)))
        if own:
            await client.aclose()
        return sorted(result.score for result in results)

    assert asyncio.run(play()) == list(range(1, 301))


def test_a_cancelled_call_does_not_answer_the_next(own_server):
    async def play():
        async with await aio.connect(own_server.url) as store:
            board = await store.board("b")
            await board.submit_many({"a": 2, "b": 1})
            await board.rank("a")
            own_server.run("CLIENT", "PAUSE", 300)
            with pytest.raises(TimeoutError):  # It could not time out if it blocked the loop.
                await asyncio.wait_for(board.rank("a"), 0.05)
            return await board.rank("b")

    assert asyncio.run(play()) == 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("server", ["redis_server", "redis_cluster"])
def test_eight_forked_processes_add_exactly(request, prefix, server):
    code = """
        import os, sys, leaderboard
        board = leaderboard.connect(sys.argv[1], prefix=sys.argv[2]).board("b", update="add")
        board.submit("p0", 0)
        for _ in range(8):
            if not os.fork():
                for n in range(300):
                    board.submit(f"p{n % 3}", 0.1)
                sys.exit()
        print({os.wait()[1] for _ in range(8)}, [entry.score for entry in board])
    """
    url = request.getfixturevalue(server).url
    assert output_of(python(code, url, prefix)) == "{0} [80, 80, 80]\n"


def test_a_prefix_may_not_break_the_hash_tag(redis_server):
    with pytest.raises(InvalidInput, match="braces"):
        leaderboard.connect(redis_server.url, prefix="{a}")


def test_a_blocking_store_can_be_shared_with_a_loop(other_place):
    store = other_place.open()
    store.board("b").submit("a", 1)

    async def play():
        board = await aio.wrap(store)["b"]
        await board.submit("b", 2)
        with pytest.raises(TypeError, match="await"):
            bool(board.frozen)
        return await board.version == await board.version()

    assert asyncio.run(play())
    assert scores(store["b"]) == [("b", 2), ("a", 1)]
