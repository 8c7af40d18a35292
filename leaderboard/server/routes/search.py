"""Finding players on a board by key or name."""

from leaderboard.aio import AsyncView
from leaderboard.rules.names import folded
from leaderboard.rules.values import Key
from leaderboard.server import limits
from leaderboard.server.answers import Entry, Found, present
from leaderboard.server.boards import in_view
from leaderboard.server.calls import Call
from leaderboard.server.guard import Access
from leaderboard.server.inputs import Search
from leaderboard.server.parsing import int_key
from leaderboard.server.players import Grant
from leaderboard.server.routing import BOARD, Routes

routes = Routes("Reads")

_STEP = 250


@routes.add("GET", BOARD + "/search", Access.READ, players=Grant.READ)
async def search(call: Call, query: Search) -> Found:
    """Find players, with their profiles.

    At any rank, it finds the key `q`, and profiles whose `name` or `display_name` has a word that
    starts with `q`. Among the best 5,000 it also finds `q` anywhere in a key, or in a name in the
    profile or the data. The key comes first, then whole names. Letter case and accents do not
    matter.
    """
    view = in_view(call.board, query)
    found = {entry.key: entry for entry in await _at_any_rank(call, view, query)}
    for entry in await _among_the_best(call, view, query):
        found.setdefault(entry.key, entry)
    whole = folded(query.q) or query.q
    ranked = sorted(
        found.values(),
        key=lambda entry: (str(entry.key) != query.q, whole not in map(folded, _names(entry))),
    )
    # Not by how many profiles matched, which would tell of hidden players.
    partial = len(ranked) > query.limit or await view.count() > limits.SEARCH_DEPTH
    return Found(ranked[: query.limit], partial)


async def _at_any_rank(call: Call, view: AsyncView, query: Search) -> list[Entry]:
    key_type = view.rules.keys
    keys: list[Key | None] = [query.q if key_type is str else int_key(query.q)]
    async with call.service.pace.step():
        if not query.teams:
            keys += await call.store.find(query.q, limits.SEARCH_NAMESAKES)
        wanted = dict.fromkeys(key for key in keys if key is not None and type(key) is key_type)
        entries = {entry.key: entry for entry in await view.among(wanted)}
        in_order = [entries[key] for key in wanted if key in entries]
        return await present(call.store, in_order, not query.teams)


async def _among_the_best(call: Call, view: AsyncView, query: Search) -> list[Entry]:
    simplified = folded if folded(query.q) else str.casefold  # Folding drops punctuation.
    wanted = simplified(query.q)
    found: list[Entry] = []
    for offset in range(0, limits.SEARCH_DEPTH, _STEP):
        async with call.service.pace.step():
            entries = await present(call.store, await view.top(_STEP, offset), not query.teams)
            found += (e for e in entries if any(wanted in simplified(n) for n in _names(e)))
        if len(entries) < _STEP or len(found) > limits.SEARCH_NAMESAKES:
            break
    return found


def _names(entry: Entry) -> list[str]:
    sources = [source for source in (entry.profile, entry.data) if isinstance(source, dict)]
    names = [source.get(field) for source in sources for field in ("name", "display_name")]
    return [str(entry.key), *(name for name in names if isinstance(name, str))]
