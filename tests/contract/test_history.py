"""History and voids, beyond what the model covers."""

import random
from contextlib import suppress

import pytest

from leaderboard import BoardClosed, InvalidInput, Submission
from leaderboard.api.copies.alter import Rebuild
from tests.support.fixtures import blocking, on, slow_cases
from tests.support.helpers import keys, scores
from tests.support.inside import history_pages
from tests.support.model import HOUR
from tests.support.work import work_of

DAY = 24 * HOUR


@pytest.mark.parametrize("how", ["void", "set_score"])
def test_a_best_score_is_put_back_with_its_time(store, clock, how):
    board = store.board("b", history=DAY if how == "void" else None)
    board.submit("a", 80, data="honest")
    honest = board.get("a")
    clock.advance(hours=1)
    board.submit("a", 9999, data="cheat", token="cheat")
    if how == "void":
        result = board.void("a", token="cheat")
    else:
        result = board.set_score("a", 80, at=honest.at, data="honest")
    assert (result, board.get("a")) == ((1, 80, 1, 9999, True, None), honest)


def test_undoing_an_addition_restores_the_order_of_a_tie(store):
    board = store.board("b", update="add", history=DAY)
    board.submit_many([("a", 100), ("b", 100), ("a", 50)])
    board.void("a", board.history("a")[0].id)
    assert scores(board) == [("a", 100), ("b", 100)]


def test_an_undone_addition_leaves_no_debt_in_a_window(store, clock):
    board = store.rolling("b", update="add", window=7 * DAY, step=DAY, history=7 * DAY)
    board.submit("a", 500, token="t")
    clock.advance(days=1)
    assert board.void("a", token="t") == (None, None, 1, 500, True, None)
    clock.advance(days=6)
    assert scores(board) == []


def test_a_voided_token_stays_spent(store):
    board = store.board("b", history=DAY)
    board.submit("a", 5, token="t")
    board.void("a", token="t")
    assert (board.submit("a", 5, token="t").replayed, scores(board)) == (True, [])


def test_moderation_passes_a_settled_board(store, clock):
    cup = store.board("cup", closes=clock.now + HOUR, settles=True, history=DAY, attempts=1)
    cup.submit("a", 9, token="t")
    clock.advance(hours=1)
    assert cup.settle(lambda *_: None) == ["cup"]
    assert cup.void("a", token="t").score is None
    assert cup.unvoid("a", token="t").score == 9
    assert cup.set_score("a", 3).score == 3
    with pytest.raises(BoardClosed):
        cup.revise(["b"], lambda _: {"b": 1})


@pytest.mark.parametrize("history", [None, 30 * DAY])
def test_a_settled_period_that_has_gone_does_not_come_back(store, clock, history):
    daily = store.periodic("d", cycle="daily", keep=1, settles=True, history=history)
    played = clock.now
    daily.submit("a", 1, token="t")
    clock.advance(days=2)
    assert daily.settle(lambda *_: None) == ["2026-12-30"]
    for _ in range(2):  # Upkeep goes by the reading before last.
        daily.submit("b", 1)
        clock.advance(minutes=2)
    assert daily.set_score("a", 5, at=played).changed is False
    assert daily.settle(lambda *_: None) == []
    assert not history or daily.history("a") == []


def test_a_void_does_not_bring_back_segments_that_were_since_lost(store):
    board = store.board("b", history=DAY, segments=("club",))
    board.submit("a", 1, token="first", segments={"club": "x"})
    board.void("a", token="first")
    board.submit("a", 2, token="second", segments={"club": None})
    board.void("a", token="second")
    board.unvoid("a", token="second")
    assert board.get("a").segments == {}


def test_a_void_works_while_expired_history_is_half_deleted(store, clock):
    board = store.board("b", update="add", history=HOUR)
    board.submit_many([(f"p{n}", 1) for n in range(500)] + [("a", 1)] * 150)
    for _ in range(2):
        clock.advance(hours=2)
        board.submit("other", 1)
    board.submit("a", 1000, token="cheat")
    assert board.void("a", token="cheat").score == 150


@pytest.mark.parametrize("update", ["best", "add"])
def test_a_void_works_after_a_window_has_grown(store, clock, update):
    board = store.rolling("b", update=update, window=2 * HOUR, step=HOUR, history=DAY)
    for score in (7, 0, 5):
        board.submit("a", score)
        clock.advance(hours=1)
    store.alter("b", window=6 * HOUR)
    board.submit("a", 1000, token="cheat")
    assert board.void("a", token="cheat").score == 5
    assert board.unvoid("a", token="cheat").score >= 1000


@pytest.mark.parametrize(
    ("old", "new"), [("best", "add"), ("add", "best"), ("add", "replace"), ("replace", "add")]
)
@pytest.mark.parametrize("kind", ["board", "rolling"])
def test_a_void_works_after_the_policy_has_changed(store, clock, kind, old, new):
    window = {"window": 4 * HOUR, "step": HOUR} if kind == "rolling" else {}
    board = getattr(store, kind)("b", update=old, history=DAY, **window)
    for score in (7, 2, 5):
        board.submit("a", score, data=score)
        clock.advance(minutes=40)
    store.alter("b", update=new)
    before = board.get("a")
    board.submit("a", 1000, token="cheat")
    board.void("a", token="cheat")
    assert board.get("a") == before


@on("memory", "redis")
@pytest.mark.parametrize("seed", range(4))
def test_the_last_submit_can_be_voided_however_a_window_was_altered(store, clock, seed):
    rng = random.Random(seed)
    board = store.rolling("b", window=3 * HOUR, step=HOUR, history=4 * HOUR)
    choices = {
        "window": [2 * HOUR, 3 * HOUR, 6 * HOUR],
        "update": ["best", "replace", "add"],
        "order": ["high", "low"],
    }
    for turn in range(60):
        clock.advance(minutes=rng.choice([0, 0, 1, 20, 61]))
        for name in rng.sample(sorted(choices), rng.choice([0, 0, 0, 1])):
            store.alter("b", **{name: rng.choice(choices[name])})
        before = board.get("a")
        board.submit("a", rng.randint(-9, 9), data=turn, token=f"t{turn}")
        after = board.get("a")
        if rng.random() < 0.5:
            board.void("a", token=f"t{turn}")
            assert board.get("a") == before
            board.unvoid("a", token=f"t{turn}")
            assert board.get("a") == after


def test_a_void_works_after_the_clock_stepped_back(store, clock):
    board = store.rolling("b", update="add", window=2 * HOUR, step=HOUR, history=DAY)
    board.submit("other", 1)
    clock.advance(seconds=-1)
    board.submit("a", 5)
    board.submit("a", 1000, token="cheat")
    assert board.void("a", token="cheat").score == 5


@pytest.mark.parametrize("token", ["m\x1fx", "m" * 256, 'é"\n!'])
def test_any_token_names_its_submits(store, place, clock, token):
    board = store.board("b", update="add", history=DAY)
    store.commit([Submission("a", n, board="b") for n in (1, 2)], token=token)
    store.copy_to(other := place.open(clock=clock))
    for each in (board, other["b"]):
        assert [past.token for past in each.history("a")] == [token] * 2
        assert each.void("a", token=token).score is None


def test_a_family_void_spares_other_families_and_boards_without_history(store):
    for name in ("g:all", "g", "gg:all"):
        store.board(name, history=DAY)
    store.board("g:plain")
    store.board("g:numbers", keys=int, history=DAY)
    store.periodic("g:own", cycle=lambda when: f"{when:%Y}#1", history=DAY)
    store.submit("a", dict.fromkeys(["g:all", "g", "g:plain", "g:own"], 5), token="t")
    store.submit("a", {"gg:all": 5}, token="t")
    assert sorted(store.void("g", "a", token="t")) == ["g", "g:all", "g:own"]
    assert [name for name in store.boards() if keys(store[name])] == ["g:plain", "gg:all"]


def test_an_expired_submit_cannot_be_voided_and_still_counts(store, clock):
    board = store.board("b", update="add", history=HOUR)
    board.submit("a", 1, token="old")
    clock.advance(minutes=59)
    board.submit("a", 2, token="new")
    clock.advance(minutes=1)
    with pytest.raises(InvalidInput, match="expired"):
        board.void("a", token="old")
    assert board.void("a", token="new").score == 1


@blocking
@pytest.mark.parametrize("rules", [{}, {"cycle": "daily"}])
def test_expired_history_leaves_also_for_players_who_never_return(store, clock, rules):
    board = (store.periodic if rules else store.board)("b", history=HOUR, **rules)
    board.submit_many({f"p{n}": n for n in range(500)})
    assert len(history_pages(board)) == 500
    clock.advance(minutes=91)
    for _ in range(6):
        board.submit("regular", 1)
        clock.advance(minutes=1)
    assert ({page.key for page in history_pages(board)}, len(board)) == ({"regular"}, 501)


@on("memory", "redis")
def test_a_void_costs_the_same_on_a_large_board(store, place):
    costs = []
    for size in (10, 10, 3000):
        board = store.board(f"b{len(costs)}", history=DAY)
        board.submit_many({f"p{n}": n for n in range(size)})
        board.submit("p5", 99_999, token="t")
        servers = place.servers
        costs.append(work_of(lambda board=board: board.void("p5", token="t"), servers))
    assert costs[2] < 1.5 * costs[1]


@blocking
@pytest.mark.parametrize("order", ["high", "low"])
def test_dropping_the_rule_deletes_the_history(store, order):
    board = store.board("b", history=DAY)
    board.submit_many({str(n): n for n in range(1100)})
    assert history_pages(store.alter("b", history=None, order=order)) == []
    assert len(board) == 1100


@pytest.mark.parametrize("how", ["remove", "clear"])
@pytest.mark.parametrize("returns", [False, True])
def test_an_unvoid_brings_back_nothing_that_a_removal_would_have_taken(store, clock, how, returns):
    board = store.board("b", update="add", history=DAY)
    board.submit("a", 5, token="old")
    board.void("a", token="old")
    board.clear() if how == "clear" else board.remove("a")
    if returns:
        board.submit("a", 1, token="new")
        board.void("a", token="new")
        board.unvoid("a", token="new")
    assert board.unvoid("a", token="old").score == (1 if returns else None)


def test_a_score_cannot_be_set_before_the_window(store, clock):
    board = store.rolling("b", window=DAY, step=HOUR)
    board.submit("a", 9999)
    with pytest.raises(InvalidInput, match="before the window"):
        board.set_score("a", 80, at=clock.ago(days=2))
    assert board.score("a") == 9999


@on("memory", "redis")
@pytest.mark.parametrize("seed", [*range(4), *slow_cases(*range(4, 12))])
def test_a_void_is_exact_across_alters_of_a_windows_order_and_policy(store, clock, seed):
    chance, rules = random.Random(seed), {"window": 5 * HOUR, "step": HOUR, "history": DAY}
    voided, spared = (store.rolling(name, **rules) for name in "vs")
    cheats = []
    for token in map(str, range(30)):
        clock.advance(minutes=chance.choice([1, 1, 20, 70]))
        what, score = chance.random(), chance.randrange(1, 9)
        name, values = chance.choice(
            [("order", ["high", "low"]), ("update", ["add", "best", "replace"])]
        )
        change = {name: chance.choice(values)}
        if what < 0.2:
            voided.submit("a", score, token=token)
            cheats.append(token)
        for board in (voided, spared) if what >= 0.2 else ():
            if what < 0.5:
                store.alter(board.name, **change)
            elif what < 0.55:
                board.set_score("a", score, data=token)
            else:
                board.submit("a", score, data=token)
    for token in cheats:
        voided.void("a", token=token)
    for _ in range(5):
        assert voided.get("a") == spared.get("a")
        clock.advance(hours=1)


@pytest.mark.parametrize("update", ["best", "add", "replace"])
@pytest.mark.parametrize("hours", [2, 6])
def test_a_void_is_exact_after_the_window_changed(store, clock, update, hours):
    rules = {"window": 3 * HOUR, "step": HOUR, "history": DAY, "update": update}
    voided, spared = boards = [store.rolling(name, **rules) for name in "vs"]
    for score, gap in [(70, 2), (50, 2)]:
        for board in boards:
            board.submit("a", score, data=score)
        clock.advance(hours=gap)
    voided.submit("a", 9999, token="cheat")
    clock.advance(seconds=1)
    for board in boards:
        board.submit("a", 80)
        store.alter(board.name, window=hours * HOUR)
    voided.void("a", token="cheat")
    assert voided.get("a") == spared.get("a")


@pytest.mark.parametrize("ahead", [1, 5])
@pytest.mark.parametrize(
    ("wild", "score"),
    [
        (lambda board: board.submit("a", 2), 3),
        (lambda board: board.void("a", token="cheat"), 1),
        (lambda board: board.set_score("a", 80), 80),
    ],
    ids=["submit", "void", "set_score"],
)
def test_a_void_is_exact_after_a_write_under_a_wrong_clock(store, clock, ahead, wild, score):
    board = store.rolling("r", window=3 * HOUR, step=HOUR, update="add", history=DAY)
    board.submit("a", 9999, token="cheat")
    clock.advance(hours=2)
    board.submit("a", 1)
    clock.advance(hours=ahead)
    wild(board)
    clock.advance(hours=-ahead)
    assert board.score("a") in (score, 10_002)
    assert board.void("a", token="cheat").score == board.score("a") == score


@blocking
def test_removing_an_absent_player_again_adds_no_history(store):
    board = store.board("b", history=DAY)
    board.submit("a", 1)
    assert [board.remove("a") for _ in range(5)] == [True] + [False] * 4
    assert len(history_pages(board)) == 2


@blocking
def test_a_step_that_expires_while_a_wider_window_is_built_stays_expired(store, clock, monkeypatch):
    board = store.rolling("r", window=2 * HOUR, step=HOUR, update="add", history=DAY)
    board.submit("a", 1)
    clock.advance(hours=1)
    board.submit_many([("a", 2), Submission("a", 9999, token="cheat")])
    swap, hours = Rebuild._swap, [1]

    async def swap_an_hour_later(*arguments):
        clock.advance(hours=hours.pop() if hours else 0)
        return await swap(*arguments)

    monkeypatch.setattr(Rebuild, "_swap", swap_an_hour_later)
    store.alter("r", ranks="dense", window=9 * HOUR)
    assert board.void("a", token="cheat").score == 2


def test_a_void_after_two_wrong_clocks_is_exact_or_refused(store, clock):
    board = store.rolling("r", window=300, step=60, update="add", history=DAY)

    def read_ahead(seconds):
        clock.advance(seconds=seconds)
        board.top()
        clock.advance(seconds=-seconds)

    board.submit("a", 1000, token="cheat")
    read_ahead(400)
    clock.advance(seconds=102)
    board.submit("a", 7)
    read_ahead(86_400)
    with suppress(InvalidInput):
        board.void("a", token="cheat")
    assert (board.score("a"), board.history("a")[1].voided) in [(7, True), (1007, False)]
