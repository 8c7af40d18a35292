"""A player's profile."""

from collections.abc import Mapping, Sequence

from leaderboard.api.session import Session, Transaction
from leaderboard.backends.contract import STORE, Scope
from leaderboard.backends.records import PROFILE, Record, profile_records
from leaderboard.rules.values import Key


async def put_profiles(
    session: Session, texts: Mapping[Key, str | None], overwrite: bool = True
) -> None:
    scope = Scope(STORE)

    async def put(transaction: Transaction) -> None:
        held = (await session.backend.fetch(scope, [Record(PROFILE, key) for key in texts])).records
        records: dict[object, Record] = {}
        for old in held:
            if overwrite or not old.value:
                text = texts[old.key]
                gone = [each.absent() for each in profile_records(old.key, old.value or "")]
                for record in gone + (profile_records(old.key, text) if text else []):
                    records[record[:3]] = record
        await transaction.replace(scope, held, [*records.values()])

    await session.transact([STORE], put)


async def profile_texts(session: Session, keys: Sequence[Key]) -> dict[Key, str]:
    """The JSON of those players' profiles that have one."""
    found = await session.backend.fetch(Scope(STORE), [Record(PROFILE, key) for key in keys])
    return {record.key: record.value for record in found.records if record.value}
