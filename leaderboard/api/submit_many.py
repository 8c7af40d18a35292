"""One `submit_many`: in chunks where the store needs that, and from where it was cut short."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from typing import Any

from leaderboard.api import submit
from leaderboard.api.address import (
    Address,
    Follower,
    PeriodAddress,
    following,
    period_kept_changing,
)
from leaderboard.api.session import MOST_TRIES, Transaction
from leaderboard.api.turns import transact_in_turn
from leaderboard.backends.contract import CHUNK, Batch, ClockMoved, WritesRefused
from leaderboard.backends.diagnostics import BOARD_CHANGED, note_retry
from leaderboard.backends.operations import PutRecords, RequireRecord
from leaderboard.backends.records import BATCH, Record
from leaderboard.rules.errors import (
    BatchError,
    InvalidInput,
    LeaderboardError,
    StoreError,
    StoreMoved,
    shown,
)
from leaderboard.rules.submits import CheckedSubmit, Items, rereadable, time_of, with_options
from leaderboard.rules.values import check_text


class BatchJob(Follower):
    def __init__(
        self, address: Address, items: Items, shared: Mapping[str, Any], token: str | None
    ) -> None:
        self._address: Address = address
        self._items = rereadable(items)
        self._shared = {name: value for name, value in shared.items() if value is not None}
        self._token = None if token is None else check_text(token, "token")
        self._digest = ""
        self._receipt: Record | None = None  # The token's BATCH record, as last seen.
        self._applied = self._in_flight = self._total = 0

    async def run(self) -> int:
        try:
            await self._apply()
        except LeaderboardError as error:
            is_refusal = isinstance(error, StoreMoved) or not isinstance(error, StoreError)
            if is_refusal and not self._applied:
                raise
            unknown = isinstance(error, StoreError) and not isinstance(error, WritesRefused)
            uncertain = self._in_flight if unknown else 0
            progress = f"the first {self._applied} of {self._total} items were applied"
            progress += f", and the next {uncertain} may be" if uncertain else ""
            raise BatchError(f"{error} ({progress})", self._applied, uncertain) from error
        return self._total

    @following
    async def _apply(self) -> None:
        address = self._address
        submits = address.checker.batch(self._items, self._shared)
        self._total, limit = len(submits), address.backend.batch_limit
        if len(submits) > limit and isinstance(address, PeriodAddress) and address.pinned:
            address.scopes(map(time_of, submits))  # Refuses a time outside the period.
        if self._token:
            self._digest = _digest(address, submits)
            if address.rules.history:
                submits = [with_options(each, batch_token=self._token) for each in submits]
        await self._skip_applied(address)
        while self._applied < len(submits):
            chunk = submits[self._applied : self._applied + limit]
            await submit.expire_if_due(
                address, len(chunk), bool(self._token) or submit.has_token(chunk)
            )
            await self._send_next_chunk(address, submits, chunk)

    async def _send_next_chunk(
        self, address: Address, submits: Sequence[CheckedSubmit], chunk: Sequence[CheckedSubmit]
    ) -> None:
        for tries in range(MOST_TRIES):
            if tries:
                note_retry(tries, address.board.name, BOARD_CHANGED)
            with suppress(ClockMoved):
                send = partial(self._try_next_chunk, address, submits)
                return await transact_in_turn({address: submit.keys_of(chunk)}, send)
        raise period_kept_changing()

    async def _try_next_chunk(
        self, address: Address, submits: Sequence[CheckedSubmit], transaction: Transaction
    ) -> None:
        if transaction.conflicts:  # Another caller may be sending the same batch.
            self._in_flight = 0
            await self._skip_applied(address)
        if not (chunk := submits[self._applied : self._applied + address.backend.batch_limit]):
            return
        steps: Batch = []
        if old := self._receipt:
            expires = address.backend.now() + address.token_ttl
            new = old._replace(value=(self._digest, self._applied + len(chunk)), time=expires)
            steps = [(address.stored, RequireRecord(old)), (address.stored, PutRecords([new]))]
        self._in_flight = len(chunk)
        await submit.send(transaction, [submit.BoardSubmits(address, chunk)], steps, ranked=False)
        self._in_flight, self._applied = 0, self._applied + len(chunk)
        self._receipt = new if old else None

    async def _skip_applied(self, address: Address) -> None:
        """Skip what an earlier call with this token applied."""
        if self._token:
            receipt = await address.session.record(address.stored, Record(BATCH, "", self._token))
            if receipt.is_live(address.backend.now()):
                digest, applied = receipt.value
                if digest != self._digest:
                    raise InvalidInput(f"token {shown(self._token)} was used for another batch")
                self._applied = applied
            self._receipt = receipt


def _digest(address: Address, submits: Sequence[CheckedSubmit]) -> str:
    digest, score = blake2b(digest_size=16), address.layout.score
    for start in range(0, len(submits), CHUNK):
        chunk = [(key, score(sort_score)) for key, sort_score, _ in submits[start : start + CHUNK]]
        digest.update(ascii(chunk).encode())
    if address.rules.parts:
        digest.update(ascii([options and options.part for _, _, options in submits]).encode())
    return digest.hexdigest()
