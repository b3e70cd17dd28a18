"""What an operation is given: who is calling and, if it is about one board, a revision of that board."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from live.auth.callers import HOST, PLAYER, SUBMITTER, Caller
from live.auth.gate import Gate
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields, leagues, sources
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.service.backend import Backend
from live.service.current.revision import Revision
from live.service.leagues import seating
from live.service.reads.opening import open_ranking
from live.service.reads.rankings import Ranking
from live.wire import Scope

P = ParamSpec("P")
T = TypeVar("T")
T_contra = TypeVar("T_contra", contravariant=True)
S = TypeVar("S", bound=Scope)


class Reply(Protocol[T_contra]):
    """Takes the end of one request, for an operation that deals with many at once."""

    def answer(self, result: T_contra | Refusal) -> None: ...

    def fail(self, error: Exception) -> None: ...


Rest = Coroutine[None, None, None]
"""What is left to do for a request. It answers by itself, and never raises."""


async def answer_with(reply: Reply[T], work: Awaitable[T]) -> None:
    try:
        reply.answer(await work)
    except Exception as error:
        reply.fail(error)


class Call:
    __slots__ = ("address", "backend", "caller", "gate")

    def __init__(self, backend: Backend, gate: Gate, caller: Caller, address: str) -> None:
        self.backend = backend
        self.gate = gate
        self.caller = caller
        self.address = address

    def on(
        self,
        board: str,
        operation: Callable[Concatenate["Access", P], Awaitable[T]],
        *args: P.args,
        **kw: P.kwargs,
    ) -> Awaitable[T]:
        """Run an operation under the board's newest revision, and again if that changes before it is done."""
        return self.backend.catalog.use(
            board, lambda revision: operation(Access(self.caller, revision), *args, **kw)
        )


class Asking(Struct, gc=False):
    """One of several requests that differ only in who sends them, and which player they are about."""

    caller: Caller
    player: bytes


class Access:
    """Exists only if the caller may read the board."""

    __slots__ = ("backend", "board", "caller", "level", "revision")

    def __init__(self, caller: Caller, revision: Revision) -> None:
        self.backend = revision.backend
        self.caller = caller
        self.revision = revision
        self.board = revision.board
        self.level = caller.level_on(revision.board)

    def sees_copy(self, audience: str | None = None) -> bool:
        """Whether the caller reads the public copy of a frozen board."""
        return bool(self.board.frozen_since) and (self.level < HOST or audience == "public")

    @property
    def must_not_learn_totals(self) -> bool:
        """Whether the caller adds to frozen sums that are not their own, which an overflow would betray."""
        return bool(self.board.frozen_since) and self.level == SUBMITTER and self.board.rules.keep == "sum"

    def ranking(self, scope: Scope) -> Ranking:
        period = self.board.period(scope, self.backend.clock.now())
        group = fields.identifier(scope.group, "group") if scope.group else ""
        if group:
            sources.check_has_groups(self.board.rules, group)
        return open_ranking(
            self.revision, period, Address(period.name, group, self.sees_copy(scope.audience))
        )

    async def seated(self, scope: S) -> S:
        """The scope with `cohort_of` turned into the group of that player's cohort."""
        if scope.group:
            raise Invalid("cohort_of is given with group: expected one or the other")
        player, public = fields.identifier(scope.cohort_of, "cohort_of"), self.sees_copy(scope.audience)
        period = seating.period_of(self.board, scope, self.backend.clock.now())
        found = await seating.standings(self.revision, period, [player], public)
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


async def as_it_stands(access: Access) -> Board:
    """The operation that gives a board, if the caller may read it."""
    return access.board
