"""Reads and their caching, on a file and on Redis."""

from urllib.parse import quote

import pytest

from leaderboard.server import limits
from leaderboard.server.cache import ResponseCache
from leaderboard.server.responses import Response
from tests.server.running import Board, keys, ok, problem

SEVEN = dict(zip("abcdefg", range(70, 0, -10), strict=True))


def test_pages_go_forward_and_back(make):
    board = make(SEVEN)
    first = ok(board.get("/entries", limit=3, cursor=None))
    assert (set(first), first["previous"]) == ({"entries", "next", "previous"}, None)
    third = ok(
        board.get(
            "/entries",
            limit=3,
            cursor=ok(board.get("/entries", limit=3, cursor=first["next"]))["next"],
        )
    )
    assert (keys(third), third["next"]) == (["g"], None)
    assert board.keys(limit=3, cursor=third["previous"]) == list("def")
    assert "cursor" in problem(board.get("/entries", cursor="nonsense"), 400)


def test_neighbours_come_with_the_count_of_the_ranking_that_they_are_in(make):
    board = make(SEVEN, segments=["club"])
    for key in "xyz":
        board.submit(key, 1, segments={"club": "owls"})
    ok(board.send("PUT", "/hidden/z"), 204)
    for view, count in [({}, 9), ({"segment": "club:owls"}, 2)]:
        around = ok(board.get("/entries/y/around", n=1, **view))
        assert (around["entries"][-1]["rank"], around["count"]) == (count, count)


def test_a_histogram_is_discrete_until_a_score_lies_inside_a_bin(make):
    board = make({"a": 1, "b": 2, "c": 2, "d": 5})
    assert ok(board.get("/histogram"))["discrete"]
    board.submit("e", 2.5)
    assert not ok(board.get("/histogram"))["discrete"]


def test_every_other_read(make):
    board = make(SEVEN)
    assert board.keys("/top", limit=2, offset=1) == list("bc")
    assert board.keys("/bottom", limit=2) == list("gf")
    assert board.keys("/entries/b/around", n=2) == list("abcde")
    assert board.keys("/between", low=20, high=40.5) == list("def")
    assert ok(board.get("/count", low=60)) == {"count": 2}
    assert ok(board.get("/rank", score=55)) == {"rank": 3}
    assert ok(board.get("/entries/a/percentile")) == {"percentile": 100}
    friends = ok(board.get("/among", key=["e", "b", "nobody"]))["entries"]
    assert [(entry["key"], entry["rank"]) for entry in friends] == [("b", 2), ("e", 5)]
    posted = board.server.reader.post(f"{board.path}/among", json={"keys": ["e"], "rerank": True})
    assert ok(posted)["entries"][0]["rank"] == 1
    bins = ok(board.get("/histogram", bins=4))["bins"]
    assert [tuple(each.values()) for each in bins] == [
        (0, 20, 1),
        (20, 40, 2),
        (40, 60, 2),
        (60, 80, 2),
    ]


def test_int_keys_and_tuple_scores_are_exact(make):
    big = 2**63 - 1
    board = make({big: [2**53, 40], -1: [2**53, 35.5]}, keys="int", order=["high", "low"])
    assert board.keys() == [-1, str(big)]
    assert ok(board.get(f"/entries/{big}"))["score"] == [2**53, 40]
    assert ok(board.get("/rank", score=[2**53, 36])) == {"rank": 2}
    assert board.keys("/search", q=big) == [str(big)]
    for wrong in ("ana", "007", big + 1, "1" * 5000):
        assert "integer" in problem(board.get(f"/entries/{wrong}"), 400)


@pytest.mark.parametrize("text", ["a/b", "a/around", "50% ?#&+", "%2F", "Çiçek 🏆", "<b>"])
def test_any_text_can_be_a_name_or_a_key(server, name, text):
    board = Board(server, name + text, {text: 1})
    assert ok(board.get())["name"] == name + text
    assert ok(board.get(f"/entries/{quote(text, safe='')}"))["key"] == text


def test_segments_rank_within_themselves(make):
    board = make(segments=["country"])
    for key, score, country in [("a", 3, "us"), ("b", 2, "tr"), ("c", 1, "tr")]:
        board.submit(key, score, segments={"country": country})
    assert board.keys(segment="country:tr") == board.keys(segment="country=tr") == ["b", "c"]
    assert ok(board.get("/entries/c", segment="country:tr"))["rank"] == 2
    ok(board.send("PATCH", "/entries/a", {"segments": {"country": "de"}}), 204)
    assert ok(board.get("/segments/country")) == {"values": ["de", "tr"]}
    assert "country" in problem(board.get("/entries", segment="tr"), 400)
    assert "segment" in problem(board.get("/entries", country="tr"), 400)


@pytest.mark.parametrize("path", ["", "/entries", "/entries/a", "/histogram"])
def test_an_etag_holds_until_the_version_grows(make, path):
    board = make(SEVEN)
    etag = board.get(path).headers["etag"]
    assert etag == f'"{ok(board.get())["version"]}"'
    unchanged = board.get(path, {"If-None-Match": f'"other", W/{etag}'})
    assert (unchanged.status_code, unchanged.content, unchanged.headers["etag"]) == (304, b"", etag)
    before = board.get(path).content
    board.submit("a", 1000)
    after = board.get(path, {"If-None-Match": etag})
    assert (after.status_code, after.content == before) == (200, False)


def test_a_changed_profile_changes_the_etag(make, name):
    board = make({name: 1})
    held = {"If-None-Match": board.get("/entries", profiles=True).headers["etag"]}
    assert board.get("/entries", held, profiles=True).status_code == 304
    ok(board.server.admin.put(f"/v1/players/{name}/profile", json={"name": "Ana"}), 204)
    assert ok(board.get("/entries", held, profiles=True))["entries"][0]["profile"] == {
        "name": "Ana"
    }
    assert "profile" not in ok(board.get("/entries"))["entries"][0]


def test_head_has_the_headers_alone(make):
    board = make(SEVEN)
    head = board.server.reader.head(f"{board.path}/entries")
    assert (head.content, head.headers["etag"]) == (b"", board.get("/entries").headers["etag"])
    assert board.server.reader.head(f"{board.path}/events").status_code == 200


def test_the_cache_forgets_the_oldest_answers_beyond_its_size():
    cache, reply = ResponseCache(), Response(b"x" * 100_000)
    urls = [(b"/", b"%d" % number) for number in range(1000)]
    for url in urls:
        cache.put(url, 1, reply)
    kept = [url for url in urls if cache.get(url, 1)]
    assert kept == urls[-len(kept) :]
    assert 0.9 < len(kept) * len(reply.body) / limits.CACHE_BYTES <= 1
    assert cache.get(urls[-1], 2) is None
