"""Submissions, from request to answer: checked as a whole, split over shards, planned again if stale."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple

import msgspec

from live import codec
from live.auth.callers import ADMIN, HOST, PLAYER, SUBMITTER
from live.errors import Invalid, Refusal, Unavailable, quoted
from live.ranking import fields
from live.ranking.items import Item
from live.ranking.submissions import reference
from live.service import journal, lifecycle
from live.service.access import Access, Call
from live.service.catalog import PATIENCE, CachedBoard
from live.service.outcomes import outcomes, refusal
from live.store.keys import shard_of
from live.store.writer import STALE, Result, Results
from live.wire import MAX_ARRAY, Bare, Outcome, Receipt, Rejection, Scope, Submission

Array = Annotated[list[Submission], msgspec.Meta(max_length=MAX_ARRAY)]


def read_array(data: bytes, binary: bool) -> list[Any]:
    """Submissions; or, where that is all they are, ones that need no further checks."""
    try:
        submissions: list[Any] = codec.decoder(list[Bare], binary)(data)
        ids = "".join([submission.player for submission in submissions])
        plain = ids.isascii() and "\0" not in ids
    except (ValueError, RecursionError):
        plain = False
    if not plain:
        submissions = codec.decode(data, list[Submission], binary)
    if len(submissions) > MAX_ARRAY:
        raise Refusal(
            "too_large", f"The array has {len(submissions):,} items: expected at most {MAX_ARRAY:,}"
        )
    return submissions


def read_one_or_array(data: bytes, binary: bool) -> Any:
    is_one = data[:1] < b"\x90" if binary else data.lstrip()[:1] == b"{"
    return codec.decode(data, Submission, binary) if is_one else read_array(data, binary)


class SubmitQuery(msgspec.Struct, frozen=True):
    results: bool = False
    log: bool = False


class ResultsQuery(Scope, frozen=True, kw_only=True):
    results: bool = False


async def submit(call: Call, board: str, query: SubmitQuery, body: Submission | Array) -> Outcome | Receipt:
    """Submit one score or an array."""
    if isinstance(body, list):
        return await Batch(call, board, body, query.results, query.log).run()
    receipt = await Batch(call, board, [body], True, query.log, single=True).run()
    if receipt.rejected:
        raise Refusal(receipt.rejected[0].code, receipt.rejected[0].message)
    return (receipt.results or [])[0]


async def submit_anywhere(call: Call, query: SubmitQuery, body: Array) -> Receipt:
    """Submit an array whose items each name a board."""
    return await Batch(call, None, body, query.results, query.log).run()


async def set_results(call: Call, board: str, query: ResultsQuery, body: Array) -> Receipt:
    """Set results outright in one period."""
    return await Batch(call, board, body, query.results, False, outright=query).run()


class _Plan(NamedTuple):
    access: Access
    indexes: Sequence[int]
    items: list[Item]
    debounced: bool


class Batch:
    def __init__(
        self,
        call: Call,
        board: str | None,
        submissions: list[Any],
        detailed: bool,
        log: bool,
        single: bool = False,
        outright: Scope | None = None,
    ) -> None:
        self._call = call
        self._backend = call.backend
        self._submissions = submissions
        self._detailed = detailed
        self._log = log
        self._single = single
        self._outright = outright
        self._stamp = call.backend.clock.stamp(len(submissions))
        self._pending: dict[str, Sequence[int]] = (
            {board: range(len(submissions))} if board else self._by_board()
        )
        self._flights: list[tuple[_Plan, asyncio.Future[Results]]] = []
        self._begun = False
        """Once anything may have applied, a refusal concerns only its own items."""
        self._rejected: list[Rejection] = []
        self._outcomes: dict[int, Outcome] = {}
        if call.caller.level < ADMIN:
            for name in self._pending:
                call.caller.require(HOST if outright else SUBMITTER if log else PLAYER, name)
            call.gate.charge(call.caller, call.address, max(0, len(submissions) - 1))

    def _by_board(self) -> dict[str, Sequence[int]]:
        boards: dict[str, list[int]] = {}
        for index, submission in enumerate(self._submissions):
            name = getattr(submission, "board", None)
            if type(name) is not str or name not in boards:
                try:
                    boards[fields.board_name(name)] = []
                except Invalid as error:
                    raise Invalid(f"[{index}].{error.message}") from None
            boards[name].append(index)  # type: ignore[index]
        return {**boards}

    async def run(self) -> Receipt:
        await self.send()
        return await self.receipt()

    async def send(self) -> None:
        """Return once every item is checked and in line for its shard."""
        catalog, plans = self._backend.catalog, []
        if len(self._pending) > 1:
            await asyncio.gather(*(catalog.fresh(name) for name in self._pending if not catalog.cached(name)))
        for name, indexes in self._pending.items():
            try:
                plans.append(await catalog.use(name, partial(self._plan, indexes)))
            except Refusal as error:
                if not self._begun or isinstance(error, Unavailable):
                    raise
                for index in indexes:
                    self._reject(index, error)
        self._pending = {}
        for plan in plans:
            known = plan.access.known
            for shard, part in _by_shard(plan, len(known.shards)).items():
                written = self._backend.writer.write(
                    known.terms, known.shards[shard], part.items, part.debounced
                )
                self._flights.append((part, written))

    async def receipt(self) -> Receipt:
        deadline = time.monotonic() + PATIENCE
        while self._flights:
            flights, self._flights = self._flights, []
            stale: dict[CachedBoard, list[int]] = {}
            answered: dict[Access, dict[int, tuple[Item, Result]]] = {}
            for (access, indexes, items, _), written in flights:
                again = 0
                for place, result in (await written).items():
                    if result is STALE:
                        stale.setdefault(access.known, []).append(indexes[place])
                        again += 1
                    elif error := refusal(items[place][0], result):
                        self._reject(indexes[place], error)
                    elif self._detailed:
                        answered.setdefault(access, {})[indexes[place]] = items[place], result
                self._begun = self._begun or again < len(items)
            for access, results in answered.items():
                self._outcomes.update(zip(results, await outcomes(access, [*results.values()])))
            if stale:
                await asyncio.gather(*(self._backend.catalog.recover(known, deadline) for known in stale))
                self._pending = {known.board.name: sorted(indexes) for known, indexes in stale.items()}
                await self.send()
        count = len(self._submissions)
        self._rejected.sort(key=lambda rejection: rejection.index)
        detail = [self._outcomes[index] for index in range(count)] if self._detailed else None
        return Receipt(count - len(self._rejected), self._rejected, detail)

    def _reject(self, index: int, error: Refusal) -> None:
        self._rejected.append(Rejection(index, error.code, error.message))
        if self._detailed:
            player = fields.identifier(self._submissions[index].player)
            self._outcomes[index] = Outcome("rejected", player, code=error.code)

    async def _plan(self, indexes: Sequence[int], known: CachedBoard) -> _Plan:
        access = Access(self._backend, self._call.caller, known)
        trusted, intake, submissions = access.level >= SUBMITTER, known.intake, self._submissions
        if not trusted and not (access.level == PLAYER and known.board.rules.player_submit):
            needed = "player_submit" if access.level else "guests"
            raise Refusal("forbidden", f"board is {quoted(known.board.name)}: it does not set {needed}")
        await lifecycle.check_writable(self._backend, known)
        now = self._backend.clock.now()
        if not intake.is_current(self._stamp, now):
            self._stamp = self._backend.clock.stamp(len(submissions))
        plain = trusted and not (self._detailed or self._log or self._outright)
        bare = plain and len(indexes) == len(submissions) > 0 and type(submissions[0]) is Bare
        if bare and (items := intake.bare(submissions, self._stamp, now)):
            return _Plan(access, indexes, items, intake.debounces)
        scope = self._outright and access.ranking(self._outright)
        if not indexes:
            await self._backend.reader.position(known.board, known.shards[0])
        items = []
        try:
            for index in indexes:
                submission, stamp = submissions[index], self._stamp + index
                if type(submission) is Bare:
                    submission = Submission(submission.player, submission.score)
                if not fields.unset(submission.board) and submission.board != known.board.name:
                    raise Invalid(
                        f"board is {quoted(submission.board)}: expected {known.board.name}, or none"
                    )
                if scope:
                    item = intake.outright(submission, scope.period, scope.address.group, stamp, now)
                else:
                    item = intake.submission(submission, stamp, now)
                if not plain:
                    self._finish(access, submission, item, stamp)
                items.append(item)
        except Invalid as error:
            raise error if self._single else Invalid(f"[{index}].{error.message}") from None
        return _Plan(access, indexes, items, False)

    def _finish(self, access: Access, submission: Submission, item: Item, stamp: int) -> None:
        caller, (player, target, _, _, extras) = access.caller, item
        assert extras is not None
        if access.level < SUBMITTER:
            if player != caller.player:
                raise Refusal("forbidden", f"player is {quoted(player)}: this token submits only as its own")
            if not fields.unset(submission.at):
                raise Refusal("forbidden", f"at is {quoted(submission.at)}: a player may not choose it")
            for group in {address.group for address in target.addresses} - {"", *caller.groups}:
                raise Refusal("forbidden", f"groups has {quoted(group)}: the token does not name it")
        if self._detailed:
            extras["answer"] = True
        if self._log:
            extras["log"] = journal.scored(access, reference(stamp, player), "score", item)


def _by_shard(plan: _Plan, shards: int) -> dict[int, _Plan]:
    if shards == 1:
        return {0: plan} if plan.items else {}
    parts: dict[int, Any] = {}
    for index, item in zip(plan.indexes, plan.items):
        shard = shard_of(item[0].encode(), shards)
        part = parts.get(shard) or parts.setdefault(shard, _Plan(plan.access, [], [], plan.debounced))
        part[1].append(index)
        part[2].append(item)
    return parts
