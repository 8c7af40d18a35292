"""The demo's game, on the live page's store and in the terminal."""

import asyncio
import re
import time
from collections import Counter

from rich.console import Console

from leaderboard import aio, connect
from leaderboard.cli.demo import ROUND, Season
from leaderboard.simulation import CLANS, CUP_SECONDS, TIERS, Game, Tournament
from tests.support.remote import command_line


def test_the_tournament_fills_every_tier_and_ranks_the_clans():
    async def play():
        now = time.time() + 1
        async with await aio.connect("memory://", clock=lambda: now) as store:
            event = Tournament(store, 60)
            await event.open()
            for _ in range(5):
                await event.tick()
            arena, league = await store["arena"], await store["arena:league"]
            return await arena.top(60), await arena.teams().top(), await league.cohorts()

    players, clans, cohorts = asyncio.run(play())
    totals = Counter()
    for entry in players:
        totals[entry.segments["clan"]] += entry.score
    assert {clan.key: clan.score for clan in clans} == totals
    assert {cohort.tier for cohort in cohorts} == set(TIERS)


def test_every_board_is_described_and_the_game_goes_on_after_the_cup():
    async def play():
        now = time.time() + 1
        async with await aio.connect("memory://", clock=lambda: now) as store:
            event = Tournament(store, 60)
            await event.open()
            arena, cup = await store["arena"], await store["cup"]
            now += 10 * CUP_SECONDS
            before = await arena.version, await cup.top()
            await event.tick()
            assert await arena.version != before[0]
            assert await cup.top() == before[1] != []
            return {name: await (await store[name]).display for name in await store.boards()}

    displays = asyncio.run(play())
    assert all(display.title and display.columns for display in displays.values())
    assert displays["time-trial"].columns[0].format == "time"


def test_the_followed_player_changes_tier_as_rounds_pass():
    now, game, console = 1_800_000_000, Game(200), Console(width=80)
    season = Season(connect("memory://", clock=lambda: now), game, game.players[2])
    titles = set()
    for _ in range(20):
        cohort, _ = season.play()
        with console.capture() as shown:
            console.print(cohort)
        assert f" {game.players[2]} " in shown.get()
        titles.add(cohort.title)
        now += ROUND.total_seconds()
    assert len(titles) > 1


def test_the_terminal_demo_shows_the_league_and_the_clans():
    shown = command_line("demo", "--players", "300", "--seconds", "0")
    assert re.search("League, bronze tier +Clans", shown)
    assert sum(clan in shown for clan in CLANS) == 5
    assert "300 players" in shown
