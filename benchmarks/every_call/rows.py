"""What a row of the tables says, and the steps that some need before their call."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.every_call.game import STRUCK_RACE, WEEK


@dataclass(frozen=True)
class Row:
    """One call. A word after its name, as in "View.top deep", tells it from others of that name.

    call: takes the boards' handles and a Play, for the library; else a Play alone.
    like, times: the library call whose work this one does, and how often. `times` may be a
        function of the Game.
    linear: its documented cost grows with the store. All others are O(log N) at most.
    before: takes the Play, and is not timed.
    """

    name: str
    call: Callable
    like: str = ""
    times: int | Callable = 1
    linear: bool = False
    before: Callable | None = None


def newcomer_joins(play):
    play.game.board.submit(play.newcomer, -1)


def guest_plays(play):
    play.game.board.submit(play.newcomer, play.score)


def newcomer_is_hidden(play):
    play.game.store.hide(play.newcomer)


def regular_submits(play):
    play.game.cup.submit(play.regular, play.score, token=play.token)


def regular_is_voided(play):
    regular_submits(play)
    play.game.cup.void(play.regular, token=play.token)


def regulars_race(play):
    play.game.series.submit_many(dict.fromkeys([play.regular, *play.regulars], 1), part=STRUCK_RACE)


def scratch_is_filled(play):
    play.game.fill_scratch()


def scratch_exists(play):
    play.game.store.drop("scratch")
    play.game.store.board("scratch")


def scratch_has_a_feed(play):
    play.game.store.drop("scratch")
    play.game.store.board("scratch", feed=WEEK).submit_many(dict.fromkeys(play.regulars[:10], 1))


def first_page_is_read(play):
    play.cursor = play.game.board.page().next


def tournament_has_closed(play):
    play.game.store.drop("scratch")
    play.game.store.board("scratch", closes=time.time() - WEEK, settles=True).set_score(play.key, 1)


def period_has_ended(play):
    play.game.store.drop("scratch")
    board = play.game.store.periodic("scratch", cycle="daily", settles=True)
    board.submit(play.key, 1, at=time.time() - WEEK)


def dump_exists(play):
    play.game.dump()
