"""What the state machine leaves out: refusals, limits, long batches and moving cursors."""

import math
import pickle
from datetime import datetime
from itertools import permutations

import pytest

from leaderboard import BatchError, BoardClosed, InvalidInput, Submission
from tests.support.helpers import keys, ranks, scores


def nested(levels):
    return [nested(levels - 1)] if levels else 0


CYCLE = []
CYCLE.append(CYCLE)

BAD_SUBMITS = [
    *(
        ({"score": s}, "score")
        for s in (math.inf, True, "5", None, 2**53 + 1, 1e300, (1,), 10**5000)
    ),
    *(({"key": k}, "key") for k in ("", "a\0b", "\ud800", "é" * 129, 7, None, b"a", ["a"])),
    *(
        ({"data": d}, "data")
        for d in ("x" * 16383, nested(33), {1: 2}, {"a": math.nan}, {1}, CYCLE)
    ),
    ({"data": "\ud800"}, "data"),
    ({"at": datetime(2026, 1, 1)}, "naive"),
    ({"at": 1798632000 + 301}, "future"),
    ({"at": 1798632000000}, "Unix seconds"),
    ({"at": "2026-01-01"}, "at must"),
    ({"at": math.nan}, "at must"),
    ({"segments": {"city": "x"}}, "'city'.*'country'"),
    ({"segments": {"country": 5}}, "country"),
    ({"segments": "tr"}, "segments"),
    ({"update": "max"}, "'best'"),
    ({"only": "old"}, "'existing'"),
    ({"token": ""}, "token"),
]


def test_bad_submits_name_the_cause_and_change_nothing(store):
    board = store.board("b", segments=("country",))
    board.submit("a", 1)
    version = board.version
    for given, cause in BAD_SUBMITS:
        arguments = {"key": "a", "score": 2, **given}
        with pytest.raises(InvalidInput, match=cause):
            board.submit(**arguments)
        with pytest.raises(InvalidInput, match=f"item 1: .*{cause}"):
            board.submit_many([("fine", 1), Submission(**arguments)])
    assert (scores(board), board.version) == ([("a", 1)], version)


def test_bad_reads_are_refused(store):
    board = store.board("b", keys=int, segments=("country",))
    board.submit(1, 1)
    for read in [
        lambda: board.rank(True),
        lambda: board.rank(1.0),
        lambda: board.rank(2**63),
        lambda: board.get("1"),
        lambda: board.top(-1),
        lambda: board.top(1.5),
        lambda: board.top(1, -1),
        lambda: board.page(0),
        lambda: board.among(1),
        lambda: board.count(math.nan),
        lambda: board.between("a", 1),
        lambda: board.scan("x"),
        lambda: board.segment(),
        lambda: board.segment(city="x"),
        lambda: board.segment(country="tr").segment(country="de"),
    ]:
        with pytest.raises(InvalidInput):
            read()


def test_values_at_the_limits_come_back_whole(store, clock):
    names = tuple("abcdefgh")
    board = store.board("b", order=("high", "low") * 4, segments=names)
    score = (2**53, -(2**53), 5e-324, -5e-324, 0.1, 1 / 3, 0, 1e15 + 0.5)
    segments = dict.fromkeys(names, "ş" * 128)
    for data in ("x" * 16382, nested(32), {"empty": [], "big": 10**30, "nul": "\0"}):
        board.submit("é" * 128, score, data=data, segments=segments, update="replace", at=-1.5)
        (entry,) = board.segment(h="ş" * 128).top(10**30)
        assert (entry.key, entry.score, entry.data) == ("é" * 128, score, data)
        assert (entry.at.timestamp(), entry.segments) == (-1.5, segments)
    assert board.count(-math.inf, 10**400) == 1


def test_entries_are_immutable_values(store):
    board = store.board("b")
    data = {"items": [1]}
    board.submit("a", 1, data=data)
    data["items"].append(2)
    entry = board.top()[0]
    entry.data["items"].append(3)
    board.top().clear()
    with pytest.raises(AttributeError):
        entry.score = 2
    assert board.top()[0].data == {"items": [1]}
    assert {entry} == {board.get("a"), pickle.loads(pickle.dumps(entry))}


def test_decimal_sums_tie(store):
    board = store.board("b", update="add", ranks="dense")
    board.submit_many([("a", 0.1), ("a", 0.2), ("b", 0.3), ("c", 100.1), ("c", -100), ("d", 0.1)])
    assert ranks(board) == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("update", "expected"), [("best", (5, 20)), ("add", (12, 30)), ("replace", (0, 40))]
)
def test_dated_submits_may_arrive_in_any_order(store, update, expected):
    board = store.board("b", update=update, keys=int)
    orders = list(permutations([(2, 10), (5, 20), (5, 30), (0, 40)]))
    board.submit_many(
        Submission(key, score, at=at) for key, order in enumerate(orders) for score, at in order
    )
    assert {(entry.score, entry.at.timestamp()) for entry in board} == {expected}


def test_a_batch_that_overflows_applies_nothing(store):
    board = store.board("b", update="add")
    board.submit("a", 2**53 - 1)
    with pytest.raises(InvalidInput, match="range"):
        board.submit_many([Submission("b", 1, token="t"), ("a", 1), ("a", 1)])
    assert scores(board) == [("a", 2**53 - 1)]
    assert board.submit("b", 2, token="t").changed


def test_a_long_batch_is_atomic_or_says_how_far_it_got(store, place):
    board = store.board("b", update="add")
    board.submit("full", 2**53)
    chunked = place.kind in ("redis", "cluster")
    with pytest.raises(BatchError if chunked else InvalidInput) as refusal:
        board.submit_many([*((f"p{n}", 1) for n in range(2500)), ("full", 1)])
    assert ("the first 2000 of 2501 items were applied" in str(refusal.value)) == chunked
    assert len(board) == (2001 if chunked else 1)


@pytest.mark.slow
def test_work_on_more_than_a_chunk(store):
    board = store.board("b", segments=("club",), ranks="dense")
    assert (
        board.submit_many(
            Submission(f"p{n}", n // 2, segments={"club": f"c{n}"}) for n in range(9000)
        )
        == 9000
    )
    assert keys(board) == keys(board.top(9000)) == keys(board.scan(reverse=True))[::-1]
    assert len(board.among(f"p{n}" for n in range(9000))) == 9000
    assert len(board.segment_values("club")) == 9000
    assert board.remove_between(1000, 1999) == 2000
    assert (len(board), board.bottom(1)[0].rank) == (7000, 3500)


def test_a_long_batch_leaves_hidden_players_hidden(store):
    board = store.board("b")
    board.hide("p7")
    board.submit_many((f"p{n}", n) for n in range(1500))
    assert (len(board), board.get("p7").rank) == (1499, None)


def test_tokens(place, clock):
    store = place.open(clock=clock, token_ttl=60)
    board = store.board("b", update="add")
    first = board.submit("a", 5, token="t")
    board.submit("b", 9, token="t")
    assert store.board("other").submit("a", 1, token="t").changed
    board.clear()
    board.freeze()
    assert board.submit("a", 5, token="t") == first
    with pytest.raises(InvalidInput, match="another score"):
        board.submit("a", 6, token="t")
    clock.advance(seconds=60)
    with pytest.raises(BoardClosed):
        board.submit("a", 5, token="t")


def test_a_cursor_outlives_its_entry(store):
    board = store.board("b")
    board.submit_many((key, 5) for key in "abcdef")
    first = board.page(2)
    board.remove("b")
    board.submit("leader", 9)
    second = board.page(2, first.next)
    assert (keys(second.entries), ranks(second.entries)) == (["c", "d"], [3, 4])
    board.remove("e")
    board.remove("f")
    empty = board.page(2, second.next)
    assert (empty.entries, empty.next) == ([], None)
    assert board.page(2, empty.previous).entries == second.entries


def test_foreign_and_malformed_cursors_are_refused(store):
    board, other = (store.board(name, segments=("country",)) for name in ("b", "c"))
    board.submit_many({"a": 1, "b": 2})
    cursor = board.page(1).next
    for view, bad in [
        (other, cursor),
        (board.segment(country="tr"), cursor),
        *(
            (board, text)
            for text in ("", "é", cursor[:-2], "A" + cursor, cursor + "!", 5, "[" * 10**6)
        ),
    ]:
        with pytest.raises(InvalidInput, match="cursor"):
            view.page(1, bad)


def test_scan_is_lazy(store):
    board = store.board("b")
    board.submit_many((f"p{n}", n) for n in range(300))
    seen = []
    found = board.scan(lambda entry: seen.append(entry) or entry.score % 10 == 0, limit=2)
    assert seen == []
    assert [entry.score for entry in found] == [290, 280]
    assert len(seen) == 20


def test_top_follows_every_change_to_its_page(store):
    board = store.board("b")
    board.submit_many({"a": 3, "b": 2})
    board.top()
    board.amend("a", data=1)
    assert board.top()[0].data == 1
    board.amend("a", data=True)
    assert board.top()[0].data is True


def test_a_submit_that_changes_nothing_keeps_the_version(store):
    board = store.board("b")
    board.submit("a", 5)
    version = board.version
    board.submit("a", 4)
    board.submit("b", 9, only="existing")
    board.submit_many([])
    store.board("other").submit("a", 1)
    assert board.version == version
