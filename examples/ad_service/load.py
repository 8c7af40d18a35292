"""Puts the stated load on a running service: python -m examples.ad_service.load --port 8080

It adds 1,000 ads that are active for up to a day, then runs wrk while more arrive.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

SCRIPT = Path(__file__).with_name("load.lua")
ACTIVE = 1000
SECONDS_BETWEEN_ADS = 86_400 / 3000


def random_ad(draw: random.Random, now: datetime) -> dict[str, Any]:
    """An active ad. Each condition is set with probability 0.5."""
    youngest = draw.randint(1, 100)
    conditions: list[dict[str, Any]] = [
        {"ageStart": youngest, "ageEnd": draw.randint(youngest, 100)},
        {"gender": [draw.choice("MF")]},
        {"country": draw.sample(["US", "CA", "JP", "TW"], draw.randint(1, 3))},
        {"platform": draw.sample(["android", "ios", "web"], draw.randint(1, 2))},
    ]
    chosen = [condition for condition in conditions if draw.random() < 0.5]
    return {
        "title": f"AD {draw.randrange(10_000)}",
        "startAt": (now - timedelta(hours=1)).isoformat(),
        "endAt": (now + timedelta(seconds=draw.randint(600, 86_400))).isoformat(),
        "conditions": {name: value for condition in chosen for name, value in condition.items()},
    }


def add_ads(port: int, count: int, draw: random.Random) -> None:
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        for _ in range(count):
            ad = json.dumps(random_ad(draw, datetime.now(UTC))).encode()
            connection.request("POST", "/api/v1/ad", ad, {"Content-Type": "application/json"})
            response = connection.getresponse()
            if (answer := response.read()) and response.status != 201:
                raise RuntimeError(f"an ad was refused with {response.status}: {answer!r}")


@contextmanager
def arriving_ads(port: int, draw: random.Random) -> Iterator[None]:
    """One new ad at once, so that even a short run starts with a cold cache; then 3,000 a day."""
    over = threading.Event()

    def keep_adding() -> None:
        while not over.wait(SECONDS_BETWEEN_ADS):
            add_ads(port, 1, draw)

    add_ads(port, 1, draw)
    adding = threading.Thread(target=keep_adding)
    adding.start()
    try:
        yield
    finally:
        over.set()
        adding.join()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m examples.ad_service.load")
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--seconds", type=int, default=30)
    options = parser.parse_args()
    if not shutil.which("wrk"):
        sys.exit("error: the load test needs wrk")
    draw = random.Random(1)
    wrk = ["wrk", "-t1", "-c64", f"-d{options.seconds}", "--latency", "-s", str(SCRIPT)]
    try:
        add_ads(options.port, ACTIVE, draw)
    except ConnectionError:
        sys.exit(f"error: no service answers on port {options.port}")
    with arriving_ads(options.port, draw):
        subprocess.run([*wrk, f"http://127.0.0.1:{options.port}"], check=True)


if __name__ == "__main__":
    main()
