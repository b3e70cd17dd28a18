"""What an operation is given: who is calling and, if it is about one board, a revision of that board."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from typing import Concatenate, ParamSpec, TypeVar

from msgspec.structs import replace

from live.auth.callers import HOST, PLAYER, SUBMITTER, Caller
from live.auth.gate import Gate
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields, leagues
from live.ranking.addresses import Address
from live.record.database import Transaction
from live.service import seating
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
        if scope.group:
            raise Invalid("cohort_of is given with group: expected one or the other")
        player, public = fields.identifier(scope.cohort_of, "cohort_of"), self.sees_copy(scope.audience)
        period = seating.period_of(self.board, scope, self.backend.clock.now())
        found = await seating.standings(self.backend, self.known, period, [player], public)
        group = found[player].cohort if found else leagues.COHORT  # That alone is a group with no entries.
        return replace(scope, period=period.name, group=group, cohort_of=None)

    def check_not_derived(self, instead: str) -> None:
        if self.board.rules.from_:
            raise Refusal(
                "conflict", f"board is {quoted(self.board.name)}: it is made from other boards, so {instead}"
            )

    def check_submits(self) -> None:
        """Raises unless the board takes the caller's submissions."""
        if self.level < SUBMITTER and not (self.level == PLAYER and self.board.rules.player_submit):
            needed = "player_submit" if self.level else "guests"
            raise Refusal("forbidden", f"board is {quoted(self.board.name)}: it does not set {needed}")
        self.check_not_derived("send this to those")

    def check_own(self, player: str, groups: Iterable[str]) -> None:
        """Raises unless a player's token may speak for this player, and name these groups."""
        if player != self.caller.player:
            raise Refusal("forbidden", f"player is {quoted(player)}: this token acts only as its own")
        for group in groups:
            if group not in self.caller.groups and group not in self.board.rules.open_groups:
                raise Refusal(
                    "forbidden", f"groups has {quoted(group)}: neither the token nor open_groups names it"
                )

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
