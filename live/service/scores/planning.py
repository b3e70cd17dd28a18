"""Turns a request's submissions for one board into commands for its shards."""

from collections.abc import Hashable, Sequence
from typing import Any

from live.auth.callers import SUBMITTER
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields, names
from live.ranking.addresses import Address, by_shard
from live.ranking.board import Board
from live.ranking.commands import Command, Score, Scores, Submit
from live.ranking.submissions import Intake, Target, check_begun, unbeaten
from live.service.access import Access, Call
from live.service.boards import lifecycle
from live.service.catalog import CachedBoard
from live.service.hosting import audit
from live.store.terms import Terms
from live.store.write_queue import FLUSH_COST, Part
from live.wire import Bare, Scope, Submission

_PER_TURN = 500
"""Submissions that are planned before other requests get a turn."""


class Share(Part):
    """The commands for one shard, and the indexes of the submissions that they stand for."""

    __slots__ = ("access", "cache_key", "indexes")

    def __init__(
        self,
        access: Access,
        terms: Terms,
        commands: Sequence[Command],
        indexes: Sequence[int],
        cache_key: Hashable = None,
    ) -> None:
        """`cache_key` is the key into the best-score cache, or None if the submissions were not debounced."""
        super().__init__(terms, commands)
        self.access = access
        self.indexes = indexes
        self.cache_key = cache_key


class ResultsQuery(Scope, frozen=True, kw_only=True):
    results: bool = False
    keep_names: bool = False


class Planner:
    __slots__ = (
        "_call",
        "_detailed",
        "_log",
        "_outright",
        "_single",
        "_stamp",
        "_submissions",
        "_uses_cache",
    )

    def __init__(
        self,
        call: Call,
        submissions: list[Any],
        detailed: bool,
        log: bool,
        single: bool,
        outright: ResultsQuery | None,
    ) -> None:
        self._call = call
        self._submissions = submissions
        self._detailed = detailed
        self._log = log
        self._single = single
        self._outright = outright
        self._uses_cache = True
        self._stamp = call.backend.clock.stamp(len(submissions))
        """The time of the first submission, unless it has its own. Each later one is a microsecond later."""

    def give_up(self) -> None:
        self._call.backend.clock.give_back(self._stamp, len(self._submissions))

    def distrust_cache(self) -> None:
        self._uses_cache = False

    async def plan(self, indexes: Sequence[int], known: CachedBoard) -> list[Share]:
        backend, board, intake, submissions = self._call.backend, known.board, known.intake, self._submissions
        access, now = Access(backend, self._call.caller, known), backend.clock.now()
        if access.level < SUBMITTER or board.rules.from_:
            access.check_submits()
        if now not in board.writable:
            await lifecycle.wait_until_writable(backend, known)
        target = intake.target(self._stamp, now)
        if not target.whole:  # A period has closed while the request waited.
            self._stamp = backend.clock.stamp(len(submissions))
            target = intake.target(self._stamp, now)
        if not indexes:
            self._scope(access, now)
            await backend.reader.position(board, known.shards[0])
            return []
        if (
            type(submissions[0]) is Bare
            and intake.takes_bare
            and access.level >= SUBMITTER
            and not (self._detailed or self._log or self._outright)
            and target.periods
            and self._stamp + len(submissions) in target.times
        ):
            return self._plan_bare(access, target, indexes)
        commands = await self._commands(access, indexes, now)
        backend.writer.tally.flushed += len(commands)
        if len(known.shards) == 1:
            return [Share(access, known.terms[0], commands, indexes)]
        return [
            Share(access, known.terms[shard], [commands[i] for i in own], [indexes[i] for i in own])
            for shard, own in by_shard([command.player for command in commands], len(known.shards)).items()
        ]

    def check(self, board: Board, indexes: Sequence[int]) -> None:
        """Raises unless a board that is yet to be made could read these submissions."""
        intake, now = Intake(board), self._call.backend.clock.now()
        try:
            for index in indexes:
                intake.submit(self._submission(index, board.name), self._stamp + index, now)
        except Invalid as error:
            raise self._located(error, index) from None

    def _submission(self, index: int, board: str) -> Submission:
        submission: Submission | Bare = self._submissions[index]
        if isinstance(submission, Bare):
            return Submission(submission.player, submission.score)
        if submission.board not in (None, board, ""):
            raise Invalid(f"board is {quoted(submission.board)}: expected {board}, or none")
        return submission

    def _located(self, error: Invalid, index: int) -> Invalid:
        return error if self._single else Invalid(f"[{index}].{error.message}")

    def _plan_bare(self, access: Access, target: Target, indexes: Sequence[int]) -> list[Share]:
        known, submissions, sign = access.known, self._submissions, access.board.layout.sign
        routes: dict[int, Sequence[int]] = {0: indexes}
        if len(known.shards) > 1:
            places = by_shard([submissions[index].player for index in indexes], len(known.shards))
            routes = {shard: [indexes[place] for place in own] for shard, own in places.items()}
        shares, size = [], FLUSH_COST // len(target.periods)
        for shard, own in routes.items():
            sent, cache_key, assumed = own, None, b""
            if known.intake.debounces:
                cache_key = known.terms[shard], target.periods
                bests = access.backend.best_cache.get(cache_key if self._uses_cache else None)
                sent, assumed = unbeaten(submissions, own, sign, bests.scores), bests.version
            commands = []
            for start in range(0, len(sent) or 1, size):  # Even with none left, the assumption is checked.
                offsets = [*sent[start : start + size]]
                players = [submissions[index].player for index in offsets]
                scores = [sign * submissions[index].score for index in offsets]
                commands.append(
                    Scores(target.periods, self._stamp, offsets, players, scores, assumed, target.round)
                )
            access.backend.writer.tally.flushed += len(sent)
            shares.append(Share(access, known.terms[shard], commands, own, cache_key))
        return shares

    def _scope(self, access: Access, now: int) -> Any:
        """The ranking in which results are set outright, if they are."""
        ranking = self._outright and access.ranking(self._outright)
        if ranking:
            check_begun(ranking.period, now)
        return ranking

    async def _commands(self, access: Access, indexes: Sequence[int], now: int) -> list[Score]:
        intake, name, scope = access.known.intake, access.board.name, self._scope(access, now)
        plain = not (self._detailed or self._log or intake.limited or access.level < SUBMITTER)
        commands: list[Score] = []
        try:
            for index in indexes:
                submission, stamp = self._submission(index, name), self._stamp + index
                if self._outright:
                    result = intake.set(submission, scope.period, scope.address.group, stamp, now)
                    result.shown = scope.period.name if self._detailed else ""
                    result.keep_name = self._outright.keep_names
                    commands.append(result)
                else:
                    commands.append(command := intake.submit(submission, stamp, now))
                    if not plain:
                        self._complete(access, command, submission, stamp, now)
                if not len(commands) % _PER_TURN:
                    await access.backend.take_turn()
        except Invalid as error:
            raise self._located(error, index) from None
        return commands

    def _complete(
        self, access: Access, command: Submit, submission: Submission, stamp: int, now: int
    ) -> None:
        intake = access.known.intake
        if access.level < SUBMITTER:
            _check_own(access, command, submission)
        shown = intake.target(command.at, now).shown
        if self._detailed:
            command.shown = shown
        if self._log or intake.limited:
            reference = access.backend.ids.new(stamp)
            if intake.limited and not command.refuse:
                # Measured from a hidden score, a gain would tell a submitter what that score is.
                baseline = Address(shown, public=access.level == SUBMITTER and access.sees_copy())
                intake.apply_limits(command, reference, baseline)
            if self._log:
                command.line = audit.scored(access, reference, "score", command)


def _check_own(access: Access, command: Submit, submission: Submission) -> None:
    """What a player's token may not do."""
    access.check_own(command.player, command.groups)
    if not fields.unset(submission.at):
        raise Refusal("forbidden", f"at is {quoted(submission.at)}: a player may not choose it")
    command.own, command.guest = True, access.caller.guest
    if command.name and not names.is_allowed(command.name, access.board.rules.names):
        command.refuse = command.refuse or "name_refused"
