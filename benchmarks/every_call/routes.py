"""Every route. A row's call gives the request: its path's parameters, query and body."""

import asyncio
import json
import re
import time
from urllib.parse import quote, urlencode

from benchmarks.every_call import rows
from benchmarks.every_call.game import STRUCK_RACE
from benchmarks.every_call.rows import Row
from leaderboard.server import player_token

TOKEN = "a-token-for-this-benchmark-alone"
BOARD = "/v1/boards/{name}"
ENTRY = BOARD + "/entries/{key}"
PLAYER = "/v1/players/{key}"
CUP, LEAGUE, SERIES = "game:cup", "game:league", "series"


def ask(body=None, *, name="game:all", bearer=TOKEN, **parameters):
    """Parameters that the path does not name go in the query."""
    return body, bearer, {"name": name, **parameters}


def prepared(app, route, request):
    """The request as a call to the ASGI app, without a socket. A stream ends at its first event."""
    (method, template, *_), (body, bearer, query) = route.split(), request
    values = {name: query.pop(name) for name in re.findall(r"\{(\w+)\}", template)}
    query.pop("name", None)
    content = b"" if body is None else json.dumps(body).encode()
    scope = {
        "type": "http",
        "method": method,
        "path": template.format_map(values),
        "raw_path": template.format_map({k: quote(v, "") for k, v in values.items()}).encode(),
        "query_string": urlencode(query, doseq=True).encode(),
        "headers": [(b"authorization", f"Bearer {bearer}".encode())],
    }
    unread, sent, has_event = [{"type": "http.request", "body": content}], [], asyncio.Event()

    async def receive():
        if unread:
            return unread.pop()
        await has_event.wait()
        return {"type": "http.disconnect"}

    async def send(message):
        sent.append(message)
        if b"data:" in message.get("body", b"")[:100]:
            has_event.set()

    async def call():
        await app(scope, receive, send)
        assert sent[0]["status"] < 300, (route, sent)

    return call


def _as_player(play):
    return player_token(TOKEN, play.key, read=["*"], submit=["*"])


def _own_parts(play):
    return ask(name=SERIES, bearer=player_token(TOKEN, play.regular, read=["*"]))


def _own_cup_submit(play):
    return ask(name=CUP, key=play.regular, token=play.token)


def _own_match(play):
    return ask(key=play.regular, family="game", token=play.token)


def _commit(play):
    submissions = [{"board": "game:all", "key": k, "score": s} for k, s in play.scores[:10]]
    return ask({"submissions": submissions, "token": play.token})


def _new_user(play):
    user = {"user_id": play.newcomer, "display_name": play.newcomer, "country": play.country}
    return ask({**user, "points": play.score})


def _winnings(play):
    return ask({"user_id": play.regular, "score_worth": play.score, "timestamp": time.time() - 9})


def _scratch(play):
    return ask(name="scratch")


def _newcomer(play):
    return ask(key=play.newcomer)


EMPTY_REQUEST = "GET /v1/time"

READS = [
    Row(f"GET {BOARD}", lambda p: ask(), "View.display", 4),
    Row(
        f"GET {BOARD}/entries",
        lambda p: ask(cursor=p.cursor),
        "View.page",
        before=rows.first_page_is_read,
    ),
    Row(f"GET {ENTRY}", lambda p: ask(key=p.key), "View.get"),
    Row(f"GET {ENTRY}/around", lambda p: ask(key=p.key), "View.around"),
    Row(f"GET {ENTRY}/percentile", lambda p: ask(key=p.key), "View.percentile"),
    Row(f"GET {BOARD}/top", lambda p: ask(), "View.top"),
    Row(f"GET {BOARD}/top deep", lambda p: ask(limit=100, offset=p.offset), "View.top deep"),
    Row(
        f"GET {BOARD}/top with profiles",
        lambda p: ask(name=LEAGUE, limit=50, profiles="true"),
        "Store.profiles",
    ),
    Row(f"GET {BOARD}/bottom", lambda p: ask(), "View.bottom"),
    Row(f"GET {BOARD}/among", lambda p: ask(key=p.friends), "View.among"),
    Row(f"POST {BOARD}/among", lambda p: ask({"keys": p.friends}), "View.among"),
    Row(f"GET {BOARD}/between", lambda p: ask(high=p.score, limit=10), "View.between"),
    Row(f"GET {BOARD}/count", lambda p: ask(low=p.score, high=2 * p.score), "View.count"),
    Row(f"GET {BOARD}/rank", lambda p: ask(score=p.score), "View.rank_for"),
    Row(f"GET {BOARD}/histogram", lambda p: ask(bins=20, focus="true"), "View.count", 20),
    Row(f"GET {BOARD}/events", lambda p: ask(), "View.top"),
    Row(f"GET {BOARD}/search", lambda p: ask(q=p.profile["name"]), "View.top deep", 50),
    Row(
        f"GET {BOARD}/search as one types",
        lambda p: ask(q=p.profile["name"][:3]),
        "View.top deep",
        50,
    ),
    Row(
        f"GET {BOARD}/segments/{{segment}}", lambda p: ask(segment="country"), "View.segment_values"
    ),
    Row(f"GET {BOARD}/hidden", lambda p: ask(), "View.hidden"),
    Row(f"GET {BOARD}/me", lambda p: ask(bearer=_as_player(p)), "View.around"),
    Row(f"GET {BOARD}/periods", lambda p: ask(name=LEAGUE), "PeriodicBoard.keys", 3),
    Row(f"GET {BOARD}/cohorts", lambda p: ask(name=LEAGUE), "LeaguePeriod.cohorts", linear=True),
    Row(f"GET {ENTRY}/seat", lambda p: ask(name=LEAGUE, key=p.regular), "LeaguePeriod.seat"),
    Row(f"GET {ENTRY}/tier", lambda p: ask(name=LEAGUE, key=p.regular), "League.tier"),
    Row(f"GET {ENTRY}/attempts", lambda p: ask(name=CUP, key=p.regular), "Board.attempts_left"),
    Row(
        f"GET {BOARD}/changes",
        lambda p: ask(name="scratch"),
        "Board.changes",
        before=rows.scratch_has_a_feed,
    ),
    Row(f"GET {ENTRY}/history", lambda p: ask(name=CUP, key=p.regular), "Board.history"),
    Row(f"GET {PLAYER}/profile", lambda p: ask(key=p.regular), "View.get"),
    Row("GET /v1/boards", lambda p: ask(), "View.display", 7),
]

PARTS = [
    Row(
        f"POST {BOARD}/scores with a part",
        lambda p: ask({"key": p.regular, "score": p.score, "part": p.race}, name=SERIES),
        "Board.submit with a part",
    ),
    Row(f"GET {ENTRY}/parts", lambda p: ask(name=SERIES, key=p.regular), "Board.parts"),
    Row(f"GET {BOARD}/me/parts", _own_parts, "Board.parts"),
    Row(
        f"DELETE {ENTRY}/parts",
        lambda p: ask(name=SERIES, key=p.regular, part=STRUCK_RACE),
        "Board.remove a part",
        before=rows.regulars_race,
    ),
    Row(
        f"DELETE {BOARD}/parts",
        lambda p: ask(name=SERIES, part=STRUCK_RACE),
        "Board.remove_part",
        linear=True,
        before=rows.regulars_race,
    ),
]

WRITES = [
    Row(f"POST {BOARD}/scores", lambda p: ask({"key": p.key, "score": p.score}), "Board.submit"),
    Row(
        f"POST {BOARD}/me", lambda p: ask({"score": p.score}, bearer=_as_player(p)), "Board.submit"
    ),
    Row(
        f"POST {BOARD}/batch",
        lambda p: ask({"scores": [{"key": k, "score": s} for k, s in p.scores]}),
        "Board.submit_many",
    ),
    Row(
        "POST /v1/scores",
        lambda p: ask({"key": p.regular, "scores": {"game:all": p.score, LEAGUE: p.score}}),
        "Store.submit",
    ),
    Row("POST /v1/commit", _commit, "Store.commit"),
    Row(f"PUT {ENTRY}/score", lambda p: ask({"score": p.score}, key=p.key), "Board.set_score"),
    Row(f"PATCH {ENTRY}", lambda p: ask({"data": p.data}, key=p.key), "Board.amend"),
    Row(f"DELETE {ENTRY}", _newcomer, "Board.remove", before=rows.newcomer_joins),
    Row(
        f"DELETE {BOARD}/between",
        lambda p: ask(low=-1, high=-1),
        "Board.remove_between",
        before=rows.newcomer_joins,
    ),
    Row(
        f"PUT {ENTRY}/tier",
        lambda p: ask({"tier": "gold"}, name=LEAGUE, key=p.regular),
        "League.place",
    ),
    Row(
        f"POST {ENTRY}/attempts", lambda p: ask({}, name=CUP, key=p.regular), "Board.grant_attempts"
    ),
    Row(f"PUT {ENTRY}/voided", _own_cup_submit, "Board.void", before=rows.regular_submits),
    Row(f"DELETE {ENTRY}/voided", _own_cup_submit, "Board.unvoid", before=rows.regular_is_voided),
    Row(f"PUT {PLAYER}/voided", _own_match, "Store.void", before=rows.regular_submits),
    Row(f"DELETE {PLAYER}/voided", _own_match, "Store.unvoid", before=rows.regular_is_voided),
    Row(f"PUT {BOARD}/hidden/{{key}}", lambda p: ask(name=CUP, key=p.newcomer), "Board.hide"),
    Row(
        f"DELETE {BOARD}/hidden/{{key}}", _newcomer, "Board.unhide", before=rows.newcomer_is_hidden
    ),
    Row("GET /v1/hidden", lambda p: ask(), "Store.hidden"),
    Row("GET /v1/me/entries", lambda p: ask(bearer=_as_player(p)), "Store.entries"),
    Row(f"GET {PLAYER}/entries", lambda p: ask(key=p.regular), "Store.entries"),
    Row(f"GET {PLAYER}/export", lambda p: ask(key=p.regular), "Store.export_player"),
    Row(
        f"POST {PLAYER}/merge",
        lambda p: ask({"into": p.key}, key=p.newcomer),
        "Store.merge",
        before=rows.guest_plays,
    ),
    Row(f"PUT {PLAYER}/hidden", _newcomer, "Store.hide"),
    Row(f"DELETE {PLAYER}/hidden", _newcomer, "Store.unhide", before=rows.newcomer_is_hidden),
    Row(f"PUT {PLAYER}/profile", lambda p: ask(p.profile, key=p.key), "Store.set_profile"),
    Row(
        f"DELETE {PLAYER}/profile",
        _newcomer,
        "Store.set_profile",
        before=lambda p: p.game.store.set_profile(p.newcomer, p.profile),
    ),
    Row(f"DELETE {PLAYER}", _newcomer, "Store.erase", linear=True, before=rows.newcomer_joins),
    Row(f"PUT {BOARD}", lambda p: ask({"update": "replace"}), "Store.board"),
    Row(f"PUT {BOARD}/display", lambda p: ask({"title": p.newcomer}), "Board.describe"),
    Row(f"PUT {BOARD}/frozen", _scratch, "Board.freeze", before=rows.scratch_exists),
    Row(f"DELETE {BOARD}/frozen", _scratch, "Board.unfreeze", before=rows.scratch_exists),
    Row(
        f"POST {BOARD}/clone",
        lambda p: ask({"new_name": "scratch", "overwrite": True}, name="game:cup"),
        "Store.clone",
        linear=True,
    ),
    Row(
        f"PATCH {BOARD}",
        lambda p: ask({"order": "low"}, name="scratch"),
        "Store.alter",
        linear=True,
        before=rows.scratch_is_filled,
    ),
    Row(f"POST {BOARD}/clear", _scratch, "Board.clear", linear=True, before=rows.scratch_is_filled),
    Row(f"DELETE {BOARD}", _scratch, "Store.drop", linear=True, before=rows.scratch_is_filled),
]

OTHERS = [
    Row("POST /user/create", _new_user, "Board.submit with everything"),
    Row("POST /score/submit", _winnings, "Board.submit"),
    Row("GET /user/profile/{id}", lambda p: ask(id=p.regular), "View.get"),
    Row(
        "DELETE /user/delete/{id}",
        lambda p: ask(id=p.newcomer),
        "Board.remove",
        before=lambda p: p.game.store["players"].submit(p.newcomer, 1),
    ),
    Row(
        "GET /leaderboard",
        lambda p: ask(),
        "View.top deep",
        lambda game: game.regulars / 100,
        linear=True,
    ),
    Row(
        "GET /leaderboard/{country}",
        lambda p: ask(country="ak"),
        "View.top deep",
        lambda game: game.regulars / 100,
        linear=True,
    ),
    Row(EMPTY_REQUEST, lambda p: ask()),
    Row("GET /healthz", lambda p: ask(), "View.get"),
    Row("GET /metrics", lambda p: ask()),
    Row("GET /", lambda p: ask()),
    Row("GET /static/{file}", lambda p: ask(file="page.js")),
    Row("GET /openapi.json", lambda p: ask(), "View.get"),
    Row("GET /v1/openapi.json", lambda p: ask(), "View.get"),
]

HTTP = [*READS, *WRITES, *PARTS, *OTHERS]
