"""Each client owns its players and keeps a ledger, so it knows what every answer must show."""

import random
import time
from collections import Counter, deque
from contextlib import suppress

import httpx

from leaderboard import StoreError
from tests.server.running import ok

PLAYERS = 300
PATIENCE = 25  # Seconds. A retry must come while its token is remembered.
COMMON = {"update": "add", "token_ttl": 30}
BOARDS = {
    "g:all": COMMON,
    "g:minute": {**COMMON, "cycle": "minute", "keep": 2},
    "g:recent": {**COMMON, "window": 30, "step": 5},
    "g:twin": COMMON,  # In a copy of one moment it equals the first.
}


class Ledger:
    """One client's submits in order. All but the last have been acknowledged."""

    def __init__(self, name):
        self.name = name
        self.sent = []
        self.acknowledged = 0

    def check(self, scores, at_least):
        """Assert that its players' scores are those after some submit, and no earlier one."""
        own = {key: score for key, score in scores.items() if key.startswith(f"{self.name}-")}
        expected, left, count = Counter(), sum(own.values()), 0
        for key, points in self.sent:
            if left <= 0:
                break
            expected[key] += points
            left, count = left - points, count + 1
        assert own == expected, f"{self.name}: the ledger never showed these scores"
        assert count >= at_least, f"{self.name}: {at_least - count} acknowledged submits are lost"


class OverHttp:
    def __init__(self, http):
        self.tally = Counter()
        self._http = http

    def ask(self, method, path, body=None):
        """Repeat a request through an outage."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                response = self._http.request(method, f"/v1/{path}", json=body)
                if response.status_code != 503:
                    return ok(response)
            self.tally["retries"] += 1
            time.sleep(0.05)
        raise TimeoutError("the service did not come back")

    def submit(self, key, points, token):
        body = {"key": key, "scores": dict.fromkeys(BOARDS, points), "token": token}
        results = self.ask("POST", "scores", body)["results"]
        return {name: (result["score"], result["rank"]) for name, result in results.items()}

    def score(self, key):
        return self.ask("GET", f"boards/g:all/entries/{key}")["score"]

    def top(self, name):
        return [entry["score"] for entry in self.ask("GET", f"boards/{name}/top")["entries"]]


class Direct:
    """Uses the store beside the service. Only where the store itself has `outages` may it fail."""

    def __init__(self, store, outages):
        self.tally = Counter()
        self.store = store
        self._outages = outages

    def ask(self, call):
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return call()
            except StoreError:
                if not self._outages or time.monotonic() > deadline:
                    raise
            self.tally["retries"] += 1
            time.sleep(0.05)

    def submit(self, key, points, token):
        time.sleep(0.005)  # Or it would leave the other clients of this process no time.
        scores = dict.fromkeys(BOARDS, points)
        results = self.ask(lambda: self.store.submit(key, scores, token=token))
        return {name: (result.score, result.rank) for name, result in results.items()}

    def score(self, key):
        return self.ask(lambda: self.store["g:all"].score(key))

    def top(self, name):
        return [entry.score for entry in self.ask(lambda: self.store[name].top())]


def play(way, ledger, end):
    rng, totals, recent = random.Random(ledger.name), Counter(), deque(maxlen=20)
    while time.monotonic() < end:
        key, points = f"{ledger.name}-{rng.randrange(PLAYERS)}", rng.randint(1, 9)
        ledger.sent.append((key, points))
        submit = key, points, str(ledger.acknowledged)
        sent, results = time.monotonic(), way.submit(*submit)
        totals[key] += points
        ledger.acknowledged += 1
        assert results["g:all"][0] == results["g:twin"][0] == totals[key], f"{key}: lost or doubled"
        recent.append((sent, submit, results))
        sent, submit, results = rng.choice(recent)
        if rng.random() < 0.1 and time.monotonic() - sent < 4:
            assert way.submit(*submit) == results, "a repeated token got another answer"
            way.tally["repeats"] += 1
        assert way.score(submit[0]) == totals[submit[0]], f"{submit[0]}: a stale or wrong read"
        scores = way.top(rng.choice(list(BOARDS)))
        assert scores == sorted(scores, reverse=True)
    assert {key: way.score(key) for key in totals} == totals
    return way.tally + Counter(acknowledged=ledger.acknowledged)
