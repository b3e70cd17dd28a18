"""What an operation is given: who is calling and, if it is about one board, a revision of that board."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Concatenate, ParamSpec, TypeVar

from live.auth.callers import HOST, Caller
from live.auth.gate import Gate
from live.ranking import fields
from live.ranking.addresses import Address
from live.record.database import Transaction
from live.service.backend import Backend
from live.service.catalog import CachedBoard
from live.service.reads.banded import open_ranking
from live.service.reads.rankings import Ranking
from live.wire import Scope

P = ParamSpec("P")
T = TypeVar("T")
S = TypeVar("S", bound=Scope)


class Call:
    __slots__ = ("address", "backend", "caller", "gate")

    def __init__(self, backend: Backend, gate: Gate, caller: Caller, address: str) -> None:
        self.backend = backend
        self.gate = gate
        self.caller = caller
        self.address = address


class Access:
    """Exists only if the caller may read the board. Whatever uses it may raise Stale."""

    __slots__ = ("backend", "board", "caller", "known", "level")

    def __init__(self, backend: Backend, caller: Caller, known: CachedBoard) -> None:
        self.backend = backend
        self.caller = caller
        self.known = known
        self.board = known.board
        self.level = caller.level_on(known.board)

    def sees_copy(self, audience: str | None = None) -> bool:
        """Whether the caller reads the public copy of a frozen board."""
        return bool(self.board.frozen_since) and (self.level < HOST or audience == "public")

    def ranking(self, scope: Scope) -> Ranking:
        period = self.board.period(scope, self.backend.clock.now())
        group = fields.identifier(scope.group, "group") if scope.group else ""
        return open_ranking(
            self.backend, self.known, period, Address(period.name, group, self.sees_copy(scope.audience))
        )

    async def seated(self, scope: S) -> S:
        """The scope with `cohort_of` turned into the group of that player's cohort."""
        return scope

    @asynccontextmanager
    async def reading_record(self) -> AsyncIterator[None]:
        """Waits for the tables. They have no revision to check, so the board's is checked around the read."""
        await self.backend.tables.wait_for_board(self.known.tables())
        yield
        await self.backend.reader.position(self.board, self.known.shards[0])

    async def recorded(
        self, job: Callable[Concatenate[Transaction, P], T], *args: P.args, **kw: P.kwargs
    ) -> T:
        async with self.reading_record():
            return await self.backend.record.read(job, *args, **kw)
