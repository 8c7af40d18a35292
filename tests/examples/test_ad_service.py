"""The ad listing example: its rules on an injected clock, then as a process."""

import random
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import httpx
import pytest

import leaderboard
from examples.ad_service import load, protocol
from examples.ad_service.app import create_app
from examples.ad_service.catalogue import Catalogue
from tests.server.running import Server, environment, ok
from tests.support.servers import wait_for

pytestmark = pytest.mark.anyio

PATH = "/api/v1/ad"
ALWAYS = {"title": "Ad", "startAt": "2020-01-01T00:00:00Z", "endAt": "9999-12-31T23:59:59+08:00"}


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Service:
    def __init__(self, catalogue):
        self.catalogue = catalogue
        transport = httpx.ASGITransport(create_app(catalogue))
        self.web = httpx.AsyncClient(transport=transport, base_url="http://ads")

    async def add(self, **fields):
        return ok(await self.web.post(PATH, json=ALWAYS | fields), 201)

    async def titles(self, **query):
        return [item["title"] for item in ok(await self.web.get(PATH, params=query))["items"]]


@pytest.fixture
async def store(other_place):
    target, options = other_place.address()
    async with await leaderboard.aio.connect(target, **options) as store:
        yield store


@pytest.fixture
async def ads(store, clock):
    return Service(await Catalogue.open(store, clock))


async def test_a_new_ad_is_echoed(ads):
    wanted = {"ageStart": 20, "gender": ["F"], "country": ["tw", "JP", "TW"], "platform": ["iOS"]}
    assert await ads.add(conditions=wanted) == ALWAYS | {
        "ID": 1,
        "startAge": 20,
        "endAge": 100,
        "genderTarget": "F",
        "Countries": [{"code": "TW"}, {"code": "JP"}],
        "Platforms": [{"name": "ios"}],
    }
    assert await ads.add(conditions={"gender": ["M", "F"], "country": []}) == ALWAYS | {
        "ID": 2,
        "startAge": 1,
        "endAge": 100,
        "genderTarget": "",
        "Countries": [{"code": "any"}],
        "Platforms": [{"name": "any"}],
    }
    listed = ok(await ads.web.get(f"{PATH}?limit=1&age=&gender=&country=&platform=&offset="))
    assert listed == {"items": [{"title": "Ad", "endAt": ALWAYS["endAt"]}]}
    assert await ads.titles(offset=2**63 - 1) == []


async def test_the_cache_delays_no_start_no_end_and_no_new_ad(ads, store, clock):
    start, end = (clock.now + timedelta(seconds=seconds) for seconds in (10.25, 10.75))
    assert await ads.titles() == []
    elsewhere = Service(await Catalogue.open(store, clock))
    await elsewhere.add(title="brief", startAt=start.isoformat(), endAt=end.isoformat())
    await elsewhere.add(title="lasting")
    tick = timedelta(microseconds=1)
    moments = [
        (start, False),
        (start + tick, True),
        (end - tick, True),
        (end, False),
        (start + tick, True),
    ]
    for clock.now, shown in moments:
        assert await ads.titles() == ["brief"] * shown + ["lasting"]


async def test_ended_ads_are_cleared_out_and_their_numbers_not_used_again(ads, store, clock):
    await ads.add(title="lasting")
    await ads.add(endAt=(clock.now + timedelta(seconds=1.5)).isoformat())
    for left in (2, 1):
        clock.advance(seconds=1)
        await ads.catalogue.clear_ended()
        assert await (await store["ads"]).count() == left
    assert (await ads.add())["ID"] == 3


@pytest.mark.slow
async def test_listings_agree_with_a_plain_filter(ads, clock):
    draw = random.Random(3)
    orders = [load.random_ad(draw, clock.now) | {"title": str(n)} for n in range(120)]
    for order in orders:
        await ads.add(**order)
    orders.sort(key=lambda order: order["endAt"])

    def matches(order, query):
        wanted = order["conditions"]
        ages = range(wanted.get("ageStart", 1), wanted.get("ageEnd", 100) + 1)
        return order["endAt"] > clock.now.isoformat() and all(
            value in (ages if name == "age" else wanted.get(name, [value]))
            for name, value in query.items()
        )

    choices = {
        "age": range(1, 101),
        "gender": "MF",
        "country": ["US", "TW", "TR"],
        "platform": ["ios", "web"],
    }
    for _ in range(150):
        clock.advance(minutes=5)
        query = {
            name: draw.choice(values) for name, values in choices.items() if draw.random() < 0.6
        }
        expected = [order["title"] for order in orders if matches(order, query)]
        sent = {
            n: value.swapcase() if n in ("country", "platform") else value
            for n, value in query.items()
        }
        assert await ads.titles(**sent) == expected[:5]
        assert await ads.titles(**query, offset=3, limit=100) == expected[3:103]


async def test_bad_values_are_named(ads):
    for name, values in {
        "offset": [-1, "x", "9" * 5000],
        "limit": [0, 101, 1.5],
        "age": [0, 101, "null"],
        "gender": ["m", "X"],
        "country": ["UK", "USA", "any", "ß"],
        "platform": ["any", "linux"],
    }.items():
        for value in values:
            assert name in ok(await ads.web.get(PATH, params={name: value}), 400)["error"]
    for name, change in [
        ("title", {"title": ""}),
        ("title", {"title": "x" * 20_000}),
        ("startAt", {"startAt": None}),
        ("startAt", {"startAt": "2020-01-01T00:00:00"}),
        ("endAt", {"endAt": "2019-01-01T00:00:00Z"}),
        ("ageStart", {"conditions": {"ageStart": 0}}),
        ("ageEnd", {"conditions": {"ageStart": 30, "ageEnd": 20}}),
        ("gender", {"conditions": {"gender": ["X"]}}),
        ("country", {"conditions": {"country": ["ZZ"]}}),
        ("platform", {"conditions": {"platform": "ios"}}),
    ]:
        assert name in ok(await ads.web.post(PATH, json=ALWAYS | change), 400)["error"]
    for body in (b"", b"{}", b"\xff", b'{"x":' + b"[" * 50_000):
        assert ok(await ads.web.post(PATH, content=body), 400)["error"]
    assert (await ads.web.post(PATH, content=b" " * 100_000)).status_code == 413
    ok(await ads.web.post(PATH, json=ALWAYS, headers={"Origin": "https://elsewhere.example"}), 403)
    assert await ads.titles() == []


async def test_a_store_that_is_down_gives_503(ads, store):
    await store.close()
    assert ok(await ads.web.get(PATH), 503) == {"error": "the store is unavailable"}


def test_the_countries_are_those_of_iso_3166():
    pycountry = pytest.importorskip("pycountry")
    assert {country.alpha_2 for country in pycountry.countries} == protocol.COUNTRIES


def test_as_a_process_it_keeps_its_ads_and_clears_ended_ones(tmp_path):
    command = ("-m", "examples.ad_service", "--port", 0, "--store", "ads.db")

    def stored():
        with leaderboard.connect(tmp_path / "ads.db", readonly=True) as store:
            return len(store["ads"])

    with Server(tmp_path, *command) as server:
        for end in (ALWAYS["endAt"], datetime(2021, 1, 1, tzinfo=UTC).isoformat()):
            ok(server.anyone.post(PATH, json=ALWAYS | {"endAt": end}), 201)
        wait_for(lambda: stored() == 1)
        assert (server.stop(), server.errors()) == (0, "")
    with Server(tmp_path, *command) as server:
        assert len(ok(server.anyone.get(PATH))["items"]) == 1


@pytest.mark.skipif(not shutil.which("wrk"), reason="needs wrk")
@pytest.mark.slow
def test_the_load_script_gets_only_good_answers(tmp_path):
    with Server(
        tmp_path, "-m", "examples.ad_service", "--port", 0, "--store", "memory://"
    ) as server:
        command = [
            sys.executable,
            "-m",
            load.__name__,
            "--port",
            str(server.port),
            "--seconds",
            "1",
        ]
        report = subprocess.check_output(command, env=environment(), text=True)
        assert ("Requests/sec" in report, "Non-2xx" in report) == (True, False)
        assert len(ok(server.anyone.get(PATH, params={"offset": 1000}))["items"]) == 1
