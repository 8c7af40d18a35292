"""Every public method. Each row serves the blocking and the async library."""

import inspect
import io
import time

from benchmarks.every_call import rows
from benchmarks.every_call.game import STRUCK_RACE
from benchmarks.every_call.rows import Row
from leaderboard import Leaderboard, Submission, aio, connect

GET, SUBMIT = "View.get", "Board.submit"


def _is_async(handles):
    return isinstance(handles.store, aio.AsyncStore)


def _connect(handles, target, **options):
    return (aio.connect if _is_async(handles) else connect)(target, **options)


def _then(first, step):
    """`step(first)`, once `first` is there."""

    async def awaited():
        result = step(await first)
        return await result if inspect.isawaitable(result) else result

    return awaited() if inspect.iscoroutine(first) else step(first)


def _on_scratch(step):
    return lambda h, p: _then(h.store.open("scratch"), step)


def _into_memory(step):
    return lambda h, p: _then(_connect(h, "memory://"), lambda target: step(h, p, target))


def _move_a_copy(handles, play, copy):
    """The game's own store has to go on, so this times a copy and then the copy's move."""
    move = _into_memory(lambda h, p, target: copy.move_to(target))
    return _then(handles.store.copy_to(copy), lambda _: move(handles, play))


def _connect_and_close(handles, play):
    return _then(_connect(handles, play.game.url, readonly=True), lambda store: store.close())


def _double(entries):
    return {key: 2 * entry.score % 9973 for key, entry in entries.items()}


def _pay(name, board):
    pass


def _match(play):
    return [Submission(key, play.score, board="game:all") for key in play.friends[:10]]


def _whole(name, call, like="Board.submit_many", **options):
    return Row(name, call, like, lambda game: game.size / 50, linear=True, **options)


READS = [
    Row(GET, lambda h, p: h.board.get(p.key)),
    Row("View.name", lambda h, p: h.board.name, GET),
    Row("View.rules", lambda h, p: h.board.rules, GET),
    Row("View.score", lambda h, p: h.board.score(p.key), GET),
    Row("View.rank", lambda h, p: h.board.rank(p.key), GET),
    Row("View.percentile", lambda h, p: h.board.percentile(p.key), GET, 2),
    Row("View.top", lambda h, p: h.board.top(), "View.around"),
    Row("View.top deep", lambda h, p: h.board.top(100, p.offset), "View.around", 9),
    Row("View.bottom", lambda h, p: h.board.bottom(), "View.around"),
    Row("View.around", lambda h, p: h.board.around(p.key), GET, 3),
    Row("View.among", lambda h, p: h.board.among(p.friends), GET, 50),
    Row("View.between", lambda h, p: h.board.between(None, p.score, limit=10), "View.around"),
    Row("View.count", lambda h, p: h.board.count(p.score, 2 * p.score), GET, 2),
    Row(
        "View.page",
        lambda h, p: h.board.page(25, p.cursor),
        "View.around",
        2,
        before=rows.first_page_is_read,
    ),
    Row("View.scan", lambda h, p: h.board.scan(high=p.score, limit=100), "View.top deep"),
    Row(
        "View.scan all",
        lambda h, p: h.board.scan(lambda entry: entry.score < 0),
        "View.top deep",
        lambda game: game.size / 100,
        linear=True,
    ),
    Row(
        "View.find",
        lambda h, p: h.board.find(p.profile["name"]),
        "View.top deep",
        lambda game: game.size / 100,
        linear=True,
    ),
    Row("View.rank_for", lambda h, p: h.board.rank_for(p.score), GET),
    Row("View.hidden", lambda h, p: h.board.hidden(), GET, 20),
    Row("View.version", lambda h, p: h.board.version, GET),
    Row("View.frozen", lambda h, p: h.board.frozen, GET),
    Row("View.display", lambda h, p: h.board.display, GET),
    Row("View.segment", lambda h, p: h.board.segment(country=p.country).top(), "View.around"),
    Row("View.segment_values", lambda h, p: h.board.segment_values("country"), GET, 150),
    Row("Board.teams", lambda h, p: h.board.teams().top(), "View.around"),
    Row("Board.settled", lambda h, p: h.board.settled, GET),
]

WRITES = [
    Row(SUBMIT, lambda h, p: h.board.submit(p.key, p.score)),
    Row(
        "Board.submit with everything",
        lambda h, p: h.board.submit(
            p.key, p.score, data=p.data, segments={"country": p.country}, token=p.token
        ),
        SUBMIT,
    ),
    Row("Board.submit in a league", lambda h, p: h.league.submit(p.regular, p.score), SUBMIT),
    Row("Board.submit in a cup", lambda h, p: h.cup.submit(p.regular, p.score), SUBMIT),
    Row("Board.submit_many", lambda h, p: h.board.submit_many(p.scores), SUBMIT, 50),
    Row("Board.revise", lambda h, p: h.board.revise([p.key], _double), SUBMIT),
    Row("Board.set_score", lambda h, p: h.board.set_score(p.key, p.score), SUBMIT),
    Row("Board.amend", lambda h, p: h.board.amend(p.key, data=p.data), SUBMIT),
    Row(
        "Board.remove", lambda h, p: h.board.remove(p.newcomer), SUBMIT, before=rows.newcomer_joins
    ),
    Row(
        "Board.remove_between",
        lambda h, p: h.board.remove_between(None, -1),
        SUBMIT,
        before=rows.newcomer_joins,
    ),
    Row(
        "Board.clear",
        _on_scratch(lambda board: board.clear()),
        linear=True,
        before=rows.scratch_is_filled,
    ),
    Row("Board.hide", lambda h, p: h.cup.hide(p.newcomer), SUBMIT),
    Row(
        "Board.unhide",
        lambda h, p: h.cup.unhide(p.newcomer),
        SUBMIT,
        before=rows.newcomer_is_hidden,
    ),
    Row("Board.freeze", _on_scratch(lambda b: b.freeze()), SUBMIT, before=rows.scratch_exists),
    Row("Board.unfreeze", _on_scratch(lambda b: b.unfreeze()), SUBMIT, before=rows.scratch_exists),
    Row("Board.describe", lambda h, p: h.board.describe(title=p.newcomer), SUBMIT),
    Row("Board.mirror", lambda h, p: h.board.mirror()),
    Row("Mirror.teams", lambda h, p: h.board.mirror().teams()),
    Row(
        "Board.changes",
        _on_scratch(lambda b: b.changes()),
        "View.top",
        before=rows.scratch_has_a_feed,
    ),
    Row(
        "Board.feed_end",
        _on_scratch(lambda b: b.feed_end()),
        "View.get",
        before=rows.scratch_has_a_feed,
    ),
    Row("Board.history", lambda h, p: h.cup.history(p.regular), SUBMIT),
    Row(
        "Board.void",
        lambda h, p: h.cup.void(p.regular, token=p.token),
        SUBMIT,
        3,
        before=rows.regular_submits,
    ),
    Row(
        "Board.unvoid",
        lambda h, p: h.cup.unvoid(p.regular, token=p.token),
        "Board.void",
        before=rows.regular_is_voided,
    ),
    Row("Board.attempts_left", lambda h, p: h.cup.attempts_left(p.regular), GET),
    Row("Board.grant_attempts", lambda h, p: h.cup.grant_attempts(p.regular), SUBMIT),
    Row(
        "Board.settle",
        _on_scratch(lambda board: board.settle(_pay)),
        SUBMIT,
        3,
        before=rows.tournament_has_closed,
    ),
]

PARTS = [
    Row(
        "Board.submit with a part",
        lambda h, p: h.series.submit(p.regular, p.score, part=p.race),
        SUBMIT,
    ),
    Row("Board.parts", lambda h, p: h.series.parts(p.regular), GET),
    Row(
        "Board.remove a part",
        lambda h, p: h.series.remove(p.regular, part=STRUCK_RACE),
        SUBMIT,
        before=rows.regulars_race,
    ),
    Row(
        "Board.remove_part",
        lambda h, p: h.series.remove_part(STRUCK_RACE),
        "Board.parts",
        lambda game: game.regulars,
        linear=True,
        before=rows.regulars_race,
    ),
]

PERIODS = [
    Row("PeriodicBoard.current", lambda h, p: h.league.current(), GET),
    Row("PeriodicBoard.previous", lambda h, p: h.league.previous(), GET),
    Row("PeriodicBoard.at", lambda h, p: h.league.at(time.time() - p.score), GET),
    Row("PeriodicBoard.period", lambda h, p: h.league.period("2026-W20"), GET),
    Row("PeriodicBoard.key", lambda h, p: h.league.key(), GET),
    Row("PeriodicBoard.bounds", lambda h, p: h.league.bounds(), GET),
    Row("PeriodicBoard.keys", lambda h, p: h.league.keys(), GET, 2),
    Row("PeriodicBoard.previous_ranks", lambda h, p: h.league.previous_ranks(p.regulars), GET, 50),
    Row(
        "PeriodicBoard.settle",
        _on_scratch(lambda board: board.settle(_pay)),
        SUBMIT,
        3,
        before=rows.period_has_ended,
    ),
    Row("LeaguePeriod.seat", lambda h, p: h.league.seat(p.regular), GET, 3),
    Row("LeaguePeriod.cohort", lambda h, p: h.league.cohort(p.regular), GET, 2),
    Row(
        "LeaguePeriod.cohorts",
        lambda h, p: h.league.cohorts(),
        GET,
        lambda game: game.regulars / 30,
        linear=True,
    ),
    Row("Cohort.id", lambda h, p: _then(h.league.cohort(p.regular), lambda c: c.id), GET, 2),
    Row("Cohort.tier", lambda h, p: _then(h.league.cohort(p.regular), lambda c: c.tier), GET, 2),
    Row("League.tier", lambda h, p: h.league.tier(p.regular), GET, 2),
    Row("League.place", lambda h, p: h.league.place(p.regular, "gold"), SUBMIT),
]

STORE = [
    Row("connect", _connect_and_close, linear=True),
    Row("wrap", lambda h, p: aio.wrap(p.game.store), SUBMIT),
    Row("Leaderboard", lambda h, p: Leaderboard(), SUBMIT, 5),
    Row("Store.close", _into_memory(lambda h, p, store: store.close()), SUBMIT, 5),
    Row("Store.open", lambda h, p: h.store.open("game:all"), GET),
    Row("Store.board", lambda h, p: h.store.board("game:all", update="replace"), GET),
    Row("Store.periodic", lambda h, p: h.store.periodic("daily", cycle="daily"), GET),
    Row("Store.league", lambda h, p: h.store.league("game:league", size=30), GET),
    Row("Store.rolling", lambda h, p: h.store.rolling("recent", window=3600, step=60), GET),
    Row("Store.boards", lambda h, p: h.store.boards(), GET, 5),
    Row(
        "Store.alter",
        lambda h, p: h.store.alter("scratch", order="low"),
        "Board.submit_many",
        lambda game: game.regulars / 50,
        linear=True,
        before=rows.scratch_is_filled,
    ),
    Row(
        "Store.drop",
        lambda h, p: h.store.drop("scratch"),
        linear=True,
        before=rows.scratch_is_filled,
    ),
    Row(
        "Store.submit",
        lambda h, p: h.store.submit(p.regular, {"game:all": p.score, "game:league": p.score}),
        SUBMIT,
        2,
    ),
    Row("Store.commit", lambda h, p: h.store.commit(_match(p), token=p.token), SUBMIT, 10),
    Row(
        "Store.void",
        lambda h, p: h.store.void("game", p.regular, token=p.token),
        "Board.void",
        before=rows.regular_submits,
    ),
    Row(
        "Store.unvoid",
        lambda h, p: h.store.unvoid("game", p.regular, token=p.token),
        "Board.void",
        before=rows.regular_is_voided,
    ),
    Row("Store.set_profile", lambda h, p: h.store.set_profile(p.key, p.profile), SUBMIT),
    Row("Store.profiles", lambda h, p: h.store.profiles(p.regulars), GET, 50),
    Row("Store.find", lambda h, p: h.store.find(p.profile["name"][:3], 10), GET, 20),
    Row("Store.entries", lambda h, p: h.store.entries(p.regular), GET, 7),
    Row("Store.export_player", lambda h, p: h.store.export_player(p.regular), GET, 100),
    Row(
        "Store.merge",
        lambda h, p: h.store.merge(p.newcomer, p.key),
        SUBMIT,
        10,
        before=rows.guest_plays,
    ),
    Row("Store.hidden", lambda h, p: h.store.hidden(), GET, 20),
    Row("Store.hide", lambda h, p: h.store.hide(p.newcomer), "Board.hide", 7),
    Row(
        "Store.unhide",
        lambda h, p: h.store.unhide(p.newcomer),
        "Board.unhide",
        7,
        before=rows.newcomer_is_hidden,
    ),
    Row(
        "Store.erase",
        lambda h, p: h.store.erase(p.newcomer),
        linear=True,
        before=rows.newcomer_joins,
    ),
    Row(
        "Store.clone",
        lambda h, p: h.store.clone("game:cup", "scratch", overwrite=True),
        "Board.submit_many",
        lambda game: game.regulars / 50,
        linear=True,
    ),
    _whole("Store.backup", lambda h, p: h.store.backup(p.path)),
    _whole("Store.copy_to", _into_memory(lambda h, p, target: h.store.copy_to(target))),
    Row(
        "Store.move_to",
        _into_memory(_move_a_copy),
        "Store.copy_to",
        2,
        linear=True,
    ),
    _whole("Store.dump", lambda h, p: h.store.dump(io.BytesIO())),
    _whole(
        "Store.load",
        _into_memory(lambda h, p, target: target.load(p.game.dump())),
        before=rows.dump_exists,
    ),
]

LIBRARY = [*READS, *WRITES, *PARTS, *PERIODS, *STORE]
