"""A store with a little of everything, and all that can be seen of one."""

from datetime import timedelta

from leaderboard import Submission


def fill(store, clock):
    hour = timedelta(hours=1)
    store.hide("cheat")
    store.set_profile("ana", {"name": "Ana Ş."})
    store.set_profile(7, [])
    arena = store.board("g:all", update="add", segments=("country", "club"), ranks="dense")
    arena.submit("ana", 1.5, segments={"country": "tr"}, data={"replay": []}, token="t")
    arena.submit_many({"bo": -2, "idle": 0, "cheat": 99})
    laps = store.board("laps", order=("low", "high"), keys=int, ties="key", cap=5)
    laps.submit_many({-(2**63): (59.9, 1), 7: (59.9, 1), 3: (61, 2)})
    laps.hide(3)
    laps.freeze()
    store.board("empty", ties="latest")
    daily = store.periodic("g:daily", cycle="daily", tz="Asia/Tokyo", keep=9, settles=True)
    daily.submit_many(Submission("ana", days, at=clock.ago(days=days)) for days in range(4))
    daily.settle(lambda *_: None, grace=48 * hour)
    recent = store.rolling("g:3h", window=3 * hour, step=hour)
    for hours in range(3):
        recent.submit("ana", hours, at=clock.ago(hours=hours), data=hours)


def observe(store, clock):
    """This changes the store, to bring out what reads do not show."""
    seen = [store.profiles(["ana", 7]), store.board("new").hidden()]
    for name in store.boards():
        board = store[name]
        periods = [board.period(key) for key in board.keys()] if board.rules.cycle else [board]
        seen += name, board.rules, board.hidden(), [(list(one), one.frozen) for one in periods]
    arena = store["g:all"]
    seen += (
        arena.get("cheat"),
        list(arena.segment(country="tr")),
        arena.submit("ana", 1.5, token="t"),
    )
    seen += arena.submit("idle", 1, at=clock.ago(days=1)), arena.submit("late", 1), list(arena)
    seen += store["g:daily"].settle(lambda *_: None), store["laps"].get(3)
    start = clock.now
    for _ in range(3):
        clock.advance(hours=1)
        seen.append(list(store["g:3h"]))
    clock.now = start
    return seen


def fill_live_game(store, clock):
    """What format 1 could not hold."""
    from leaderboard import Column  # The first release runs this module too.

    store.set_profile("ana", {"name": "Ana Şahin"})
    week = timedelta(days=7)
    clans = store.board("l:all", update="add", segments=("clan",), teams="clan", history=4 * week)
    clans.describe(title="All time", columns=[Column("Points", unit="xp")])
    for number, key in enumerate(["ana", "bo", "ana", "cy"]):
        clans.submit(key, number + 0.5, segments={"clan": key[0]}, token=f"t{number}")
    clans.void("ana", token="t0")
    cup = store.board("l:cup", attempts=3)
    cup.submit("ana", 1)
    cup.grant_attempts("ana", 2)
    league = store.league("l:league", cycle="weekly", tiers=("low", "top"), size=2, promote=1)
    clock.advance(days=-7)
    league.submit_many({"ana": 3, "bo": 2, "cy": 1})
    clock.advance(days=7)
    league.submit("ana", 1)
    league.place("dee", "top")


def observe_live_game(store, clock):
    clans, league = store["l:all"], store["l:league"]
    history = [(past.score, past.token, past.voided) for past in clans.history("ana")]
    seen = [store.find("sah"), clans.display, list(clans.teams()), history]
    seen += (
        clans.unvoid("ana", token="t0"),
        list(clans.teams()),
        store["l:cup"].attempts_left("ana"),
    )
    for key in ("ana", "bo", "cy", "dee"):
        seen += league.previous().seat(key), league.submit(key, 1), league.seat(key)
    return seen


def fill_competitions(store, clock):
    """What format 2 could not hold."""
    day = timedelta(days=1)
    seasons = [clock.now - day, clock.now + day, clock.now + 9 * day]
    rally = store.periodic("rally", cycle=seasons, order="low", parts=2, history=day, feed=day)
    for number, key in enumerate(["ana", "ana", "ana", "ana", "bo"]):
        rally.submit(key, number + 0.5, part=f"stage {number}", token=f"t{number}")
    rally.void("ana", token="t0")
    rally.remove("ana", part="stage 1")


def observe_competitions(store, clock):
    rally = store["rally"]
    seen = [rally.rules, list(rally), rally.parts("ana"), rally.parts("bo")]
    seen += [(change.key, change.score, change.token) for change in rally.changes()]
    seen += (
        rally.submit("bo", 4.5, part="stage 4", token="t4").replayed,
        rally.unvoid("ana", token="t0"),
    )
    return [*seen, rally.submit("bo", 1, part="stage 5"), list(rally)]
