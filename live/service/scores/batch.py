"""The submissions of one request, from checking them as a whole to the answer.

Those that were planned under an old revision of their board are planned again.
"""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from live.auth.callers import ADMIN, HOST, PLAYER, SUBMITTER
from live.errors import Invalid, Refusal, Unavailable
from live.ranking import fields
from live.ranking.commands import AGAIN, UNCLOSED, Result, Score, Scores
from live.service import seating
from live.service.access import Access, Call
from live.service.boards import families
from live.service.catalog import PATIENCE, CachedBoard
from live.service.scores.leagues import add_leagues
from live.service.scores.outcomes import Answered, outcomes, refusal
from live.service.scores.planning import Planner, ResultsQuery, Share
from live.store.connection import Stale
from live.wire import Outcome, Receipt, Rejection


class Batch:
    def __init__(
        self,
        call: Call,
        board: str | None,
        submissions: list[Any],
        detailed: bool,
        log: bool,
        single: bool = False,
        outright: ResultsQuery | None = None,
    ) -> None:
        self._call = call
        self._backend = call.backend
        self._submissions = submissions
        self._detailed = detailed
        self._trusted = call.caller.level >= SUBMITTER
        self._pending: dict[str, Sequence[int]] = (
            {board: range(len(submissions))} if board else _by_board(submissions)
        )
        if call.caller.level < ADMIN:
            for name in self._pending:
                call.caller.require(HOST if outright else SUBMITTER if log else PLAYER, name)
            call.gate.charge(call.caller, call.address, max(0, len(submissions) - 1))
        self._planner = Planner(call, submissions, detailed, log, single, outright)
        self._shares: list[Share] = []
        self._written: asyncio.Future[None] | None = None
        self._begun = False
        """Once anything may have applied, a refusal concerns only its own submissions."""
        self._rejected: dict[int, Rejection] = {}
        self._outcomes: dict[int, Outcome] = {}

    async def run(self) -> Receipt:
        await self.send()
        return await self.receipt()

    async def send(self) -> None:
        """Return once every submission is checked and in line for its shard."""
        backend, catalog, shares = self._backend, self._backend.catalog, []
        if len(self._pending) > 1:
            await asyncio.gather(*(catalog.fresh(name) for name in self._pending if not catalog.cached(name)))
        for name, indexes in self._pending.items():
            try:
                try:
                    shares += await catalog.use(name, partial(self._planner.plan, indexes))
                except Refusal as error:
                    if not (error.code == "unknown_board" and self._trusted and indexes):
                        raise
                    await self._create_boards(name)
                    shares += await catalog.use(name, partial(self._planner.plan, indexes))
            except Refusal as error:
                if not self._begun:
                    self._planner.give_up()
                if not self._begun or isinstance(error, Unavailable):
                    raise
                for index in indexes:
                    self._reject(index, error)
        self._pending, self._shares = {}, shares
        self._written = backend.writer.write(shares, len(self._submissions))

    async def _create_boards(self, missing: str) -> None:
        """Families make the boards that are missing, all at once unless each must be refused by itself."""
        catalog, pending = self._backend.catalog, self._pending
        others = [] if self._begun else [name for name in pending if not catalog.cached(name)]
        found = await asyncio.gather(*map(catalog.fresh, others))
        names = dict.fromkeys([missing, *(name for name, known in zip(others, found) if not known)])
        await families.create_boards(
            self._call, names, lambda board: self._planner.check(board, pending[board.name])
        )

    async def receipt(self) -> Receipt:
        deadline, count = time.monotonic() + PATIENCE, len(self._submissions)
        self._backend.writer.tally.submitted += count
        while self._written:
            await self._written
            self._written = None
            again: dict[CachedBoard, list[int]] = {}
            answered: dict[Access, dict[int, Answered]] = {}
            stale = set()
            for share in self._shares:
                if indexes := self._take_results(share, answered):
                    again.setdefault(share.access.known, []).extend(indexes)
                    if AGAIN in share.results.values():
                        stale.add(share.access.known)
            for access, own in answered.items():
                told = await outcomes(access, [*own.values()])
                if access.board.rules.league:
                    await add_leagues(access, [*own.values()], told)
                self._outcomes.update(zip(own, told))
            if again:
                await self._close_cohorts()
                await asyncio.gather(*(self._backend.catalog.recover(known, deadline) for known in stale))
                self._pending = {known.board.name: sorted(indexes) for known, indexes in again.items()}
                await self.send()
        rejected = [rejection for _, rejection in sorted(self._rejected.items())] if self._rejected else []
        detail = [self._outcomes[index] for index in range(count)] if self._detailed else None
        return Receipt(count - len(rejected), rejected, detail)

    async def _close_cohorts(self) -> None:
        for share in self._shares:
            if any(result.status == UNCLOSED for result in share.results.values()):
                players = [fields.identifier(self._submissions[index].player) for index in share.indexes]
                with suppress(Stale):  # The scores are then turned back once more.
                    await seating.close_archived(self._backend, share.access.known, players)

    def _take_results(self, share: Share, answered: dict[Access, dict[int, Answered]]) -> Sequence[int]:
        """Returns the indexes of the submissions that are to be planned again."""
        if type(share.commands[0]) is Scores:
            return self._take_bare_results(share)
        again = []
        for place, result in share.results.items():
            command, index = share.commands[place], share.indexes[place]
            assert isinstance(command, Score)
            if result is AGAIN or result.status == UNCLOSED:
                again.append(index)
            elif error := refusal(command.player, result.status):
                self._reject(index, error)
            elif self._detailed:
                answered.setdefault(share.access, {})[index] = Answered(command, result)
        self._begun = self._begun or len(again) < len(share.commands)
        return again

    def _take_bare_results(self, share: Share) -> Sequence[int]:
        again: list[int] = []
        done: list[tuple[Scores, Result]] = []
        for place, command in enumerate(share.commands):
            assert isinstance(command, Scores)
            if share.results[place].status == "applied":
                done.append((command, share.results[place]))
            else:
                again += command.offsets
        self._begun = self._begun or bool(done)
        if share.cache_key:
            return self._take_debounced(share, done)
        for command, result in done:
            for refused in result.refused:
                self._refuse(command.offsets[refused.index], refused.status)
        return again

    def _take_debounced(self, share: Share, done: list[tuple[Scores, Result]]) -> Sequence[int]:
        """Takes the results when only each player's best was sent. Returns the indexes to plan again.

        A refusal counts for all of that player's scores. Sending a best score twice is harmless.
        """
        cache = self._backend.best_cache
        if len(done) < len(share.commands):
            self._planner.distrust_cache()
            return share.indexes
        refused = {command.players[r.index]: r.status for command, result in done for r in result.refused}
        for index in share.indexes if refused else ():
            if status := refused.get(self._submissions[index].player):
                self._refuse(index, status)
        for command, result in () if refused else done:
            cache.learn(share.cache_key, result.version, dict(zip(command.players, command.scores)))
        return ()

    def _refuse(self, index: int, status: str) -> None:
        error = refusal(self._submissions[index].player, status)
        assert error
        self._reject(index, error)

    def _reject(self, index: int, error: Refusal) -> None:
        self._rejected[index] = Rejection(index, error.code, error.message)
        if self._detailed:
            player = fields.identifier(self._submissions[index].player)
            self._outcomes[index] = Outcome("rejected", player, code=error.code)


def _by_board(submissions: list[Any]) -> dict[str, Sequence[int]]:
    boards: dict[Any, list[int]] = {}
    for index, submission in enumerate(submissions):
        name = getattr(submission, "board", None)
        if type(name) is not str or name not in boards:
            try:
                boards[fields.board_name(name)] = []
            except Invalid as error:
                raise Invalid(f"[{index}].{error.message}") from None
        boards[name].append(index)
    return {**boards}
