"""What a write to several models should do: all of it, or none."""

from collections import Counter
from contextlib import contextmanager
from copy import deepcopy
from datetime import UTC, datetime

from leaderboard import InvalidInput, LeaderboardError

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
NOTHING = (None, None, None, None, False, None)  # What a repeat says of an erased player.


@contextmanager
def all_or_none(*models):
    for model in models:
        model.uncapped = deepcopy(model.periods) if model.rules["cap"] else None
    names = ("periods", "written", "tokens", "stamp", "spent", "shelved")
    saved = [
        deepcopy({name: getattr(model, name) for name in names}) | {"log": list(model.log)}
        for model in models
    ]
    try:
        yield
    except LeaderboardError:
        for model, state in zip(models, saved, strict=True):
            vars(model).update(state)
        raise
    finally:
        for model in models:
            model.uncapped = None


def commit(submissions, token=None, noted=True):
    """Of (model, key, score, options): the results, with the ranks around the whole commit."""
    seen, slots, sent = Counter(), [], {}
    for model, key, score, options in submissions:
        own = options.get("token", token)
        seen[model, key, own] += 1
        slots.append(own and (own, seen[model, key, own]))
        if own and noted:
            sent[model] = sent.get(model, frozenset()) | {
                (key, score, options.get("part"), slots[-1])
            }
    repeated = {each for each in sent if each.commits.get(sent[each], EPOCH) > each.clock.now}

    def ranks():
        return [model.rank(key, options.get("at")) for model, key, _, options in submissions]

    before, done = ranks(), []
    with all_or_none(*{model for model, *_ in submissions}):
        for (model, key, score, options), slot in zip(submissions, slots, strict=True):
            if slot and model in repeated:
                if not model.is_in_bounds(score):
                    raise InvalidInput
                expires, _, first = model.tokens.get((key, slot), (EPOCH, None, None))
                done.append((model, None, True, first if expires > model.clock.now else NOTHING))
                continue
            result = model.submit(key, score, **options | {"token": slot and slot[0]}, slot=slot)
            done.append((model, (key, slot), model.replayed, result))
    for model in sent.keys() - repeated:
        model.commits[sent[model]] = model.clock.now + model.rules["token_ttl"]
    results = []
    for (model, slot, replayed, result), old, new in zip(done, before, ranks(), strict=True):
        results.append(result if replayed else (new, result[1], old, *result[3:]))
        if slot in model.tokens:
            model.tokens[slot] = (*model.tokens[slot][:2], results[-1])
    return results
