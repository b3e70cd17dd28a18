"""A list of submissions, from checking it as a whole to telling what became of each.

Those that were planned under an old revision of their board are planned again.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from live.auth.callers import SUBMITTER
from live.errors import Invalid, Refusal, Unavailable
from live.ranking import fields
from live.ranking.commands import AGAIN, OUTDATED, ROW, UNCLOSED, Result
from live.ranking.submissions import REFUSALS
from live.service.current.revision import PATIENCE, Revision
from live.service.families.rules import create_boards
from live.service.leagues import seating
from live.service.scores.outcomes import Answered, outcomes, refusal
from live.service.scores.planning import Planner, Share

Tell = Callable[[int, Any], None]
"""Takes a submission's index, and its outcome or its refusal.

If one counts and no outcome is wanted, it is told None where it came alone, and nothing in an array.
"""
_COUNTED = Result("applied")
_BOARDS_IN_A_TURN = 100


class Batch:
    __slots__ = ("_backend", "_begun", "_is_mixed", "_pending", "_planner", "_shares", "_tell", "_written")

    def __init__(self, planner: Planner, by_board: dict[str, Sequence[int]], tell: Tell) -> None:
        self._planner = planner
        self._backend = planner.call.backend
        self._pending = by_board
        self._tell = tell
        self._begun = False
        """Once anything may have applied, a refusal concerns only its own submissions."""
        self._is_mixed = bool(planner.callers) and len(by_board) > 1
        """Whether they came apart and for several boards. One that is not ready must not delay the rest."""

    async def send(self) -> None:
        """Return once every submission is checked and in line for its shard."""
        self._planner.lookup = None
        self._shares = await (self._plan_at_once() if self._is_mixed else self._plan())
        self._written = self._backend.writer.write(self._shares, len(self._planner.submissions))

    async def _plan_at_once(self) -> list[Share]:
        shares = []
        for name, indexes in self._pending.items():
            own = await self._backend.catalog.use_at_once(name, partial(self._planner.plan, indexes))
            if own is None:
                self._set_apart(indexes)
            else:
                shares += own
        return shares

    def _set_apart(self, indexes: Sequence[int]) -> None:
        assert self._planner.set_apart
        for index in indexes:
            self._planner.set_apart(index)

    async def _plan(self) -> list[Share]:
        catalog, shares = self._backend.catalog, []
        if len(self._pending) > 1:
            await asyncio.gather(*(catalog.fresh(name) for name in self._pending if not catalog.cached(name)))
        for number, (name, indexes) in enumerate(self._pending.items(), 1):
            if not number % _BOARDS_IN_A_TURN:
                await self._backend.take_turn()
            plan = partial(self._planner.plan, indexes)
            try:
                try:
                    shares += await catalog.use(name, plan, trust_cache=True)
                except Refusal as error:
                    if (
                        error.code != "unknown_board"
                        or self._planner.call.caller.level < SUBMITTER
                        or not indexes
                    ):
                        raise
                    await self._create_boards(name)
                    shares += await catalog.use(name, plan, trust_cache=True)
            except Refusal as error:
                if not self._begun or isinstance(error, Unavailable):
                    raise
                for index in indexes:
                    self._tell(index, error)
        return shares

    async def _create_boards(self, missing: str) -> None:
        """Families make the boards that are missing, all at once unless each must be refused by itself."""
        catalog, pending = self._backend.catalog, self._pending
        others = [] if self._begun else [name for name in pending if not catalog.cached(name)]
        found = await asyncio.gather(*map(catalog.fresh, others))
        names = dict.fromkeys([missing, *(name for name, revision in zip(others, found) if not revision)])
        await create_boards(
            self._planner.call, names, lambda board: self._planner.check(board, pending[board.name])
        )

    async def finish(self) -> None:
        """Call after `send`. Returns once all are recorded and told of."""
        deadline = time.monotonic() + PATIENCE
        self._backend.writer.tally.submitted += len(self._planner.submissions)
        while True:
            await self._written
            again: list[tuple[Share, Sequence[int]]] = []
            for share in self._shares:
                if share.debounced:
                    indexes = self._take_debounced(share)
                else:
                    indexes, answered = self._take_results(share)
                    if answered:
                        for index, outcome in zip(
                            answered, await outcomes(share.access, [*answered.values()])
                        ):
                            self._tell(index, outcome)
                if indexes and self._is_mixed:
                    self._set_apart(indexes)
                elif indexes:
                    again.append((share, indexes))
            if not again:
                return
            await self._prepare_to_plan_again(again, deadline)
            await self.send()

    def _take_results(self, share: Share) -> tuple[Sequence[int], dict[int, Answered]]:
        """Returns the indexes that are to be planned again, and by index those that are owed an outcome."""
        again, answered = [], {}
        for number, result in share.results.items():
            index = share.indexes[number]
            if result is AGAIN or result.status == UNCLOSED:
                again.append(index)
            elif result.status in REFUSALS:
                self._refuse(index, result.status)
            elif share.scores:
                answered[index] = Answered(*share.scores[number], result)
        if self._planner.callers and not share.scores:
            for number, index in enumerate(share.indexes):
                if index not in again and share.results.get(number, _COUNTED).status not in REFUSALS:
                    self._tell(index, None)
        self._begun = self._begun or len(again) < len(share.indexes)
        return again, answered

    def _take_debounced(self, share: Share) -> Sequence[int]:
        """A refusal counts for all of that player's scores. Sending a best score twice is harmless."""
        submissions = self._planner.submissions
        statuses = [result.status for result in share.results.values()]
        self._begun = self._begun or bool(share.version)
        if not REFUSALS.keys() >= set(statuses):
            self._planner.uses_cache = self._planner.uses_cache and OUTDATED not in statuses
            return share.debounced
        if refused := {
            submissions[share.indexes[n]].player: each.status for n, each in share.results.items()
        }:
            for index in share.debounced:
                if status := refused.get(submissions[index].player):
                    self._refuse(index, status)
        else:
            for command in share.commands:
                bests = dict(zip(command.rows[0::ROW], command.rows[1::ROW]))
                self._backend.best_cache.learn(share.cache_key, share.version, bests)
        return ()

    def _refuse(self, index: int, status: str) -> None:
        error = refusal(fields.identifier(self._planner.submissions[index].player), status)
        assert error
        self._tell(index, error)

    async def _prepare_to_plan_again(self, again: list[tuple[Share, Sequence[int]]], deadline: float) -> None:
        catalog, by_board, stale = self._backend.catalog, defaultdict[str, list[int]](list), set[Revision]()
        for share, indexes in again:
            by_board[share.access.board.name] += indexes
            statuses = {result.status for result in share.results.values()}
            if UNCLOSED in statuses:  # If the board has changed, the scores are turned back once more.
                players = [fields.identifier(self._planner.submissions[index].player) for index in indexes]
                await catalog.attempt(share.access.revision, partial(seating.close_archived, players=players))
            if AGAIN.status in statuses:
                stale.add(share.access.revision)
        await asyncio.gather(*(catalog.recover(revision, deadline) for revision in stale))
        self._pending = {name: sorted(indexes) for name, indexes in by_board.items()}


def by_board(submissions: list[Any]) -> dict[str, Sequence[int]]:
    boards: dict[Any, list[int]] = {}
    for index, submission in enumerate(submissions):
        name = getattr(submission, "board", None)
        if type(name) is not str or name not in boards:
            try:
                boards[fields.board_name(name)] = []
            except Invalid as error:
                raise error.at(index) from None
        boards[name].append(index)
    return {**boards}
