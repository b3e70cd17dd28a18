"""Turns a list's submissions for one board into commands for its shards."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from live.auth.callers import HOST, PLAYER, SUBMITTER, Caller
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields
from live.ranking.addresses import Address, by_shard, shard_of
from live.ranking.attempts import LASTING, PASSING, RESULT, sent_as_text
from live.ranking.board import Board
from live.ranking.commands import Manner, Reading, Score, Scores
from live.ranking.submissions import Intake, Target, unbeaten
from live.ranking.times import moment
from live.service.current.access import Access, Call
from live.service.current.revision import Revision
from live.service.families import inheriting
from live.service.hosting import audit
from live.service.reads.rankings import Ranking
from live.store.write_queue import FLUSH_COST, ShardWrite, mark_as_list
from live.wire import Bare, Scope, Submission

_PER_TURN = 500
"""Submissions that are planned before other requests get a turn."""
_COMMAND_COST = FLUSH_COST // 3
"""A flush may overshoot by one command. Bare scores cost so little that theirs can be a whole flush."""


class ResultsQuery(Scope, frozen=True, kw_only=True):
    results: bool = False
    keep_names: bool = False
    part_of: Annotated[int, Meta(ge=0, lt=2**53)] = 0
    more: bool = False


class Options(Struct, frozen=True, gc=False):
    detailed: bool = False
    """Whether each submission is answered with its outcome."""
    log: bool = False
    in_array: bool = True
    """Whether an error names the submission's index."""
    outright: ResultsQuery | None = None
    """Where the results are set, if they are not submitted."""
    rostered: bool = False
    """Whether a player who is not on the roster is refused."""

    @property
    def least_role(self) -> int:
        return HOST if self.outright else SUBMITTER if self.log else PLAYER


class Share(ShardWrite, kw_only=True):
    """The commands for one shard. The lists go by the numbers of its results."""

    commands: list[Scores]
    access: Access
    indexes: list[int] = field(default_factory=list)
    """Of the submissions that were sent."""
    scores: list[tuple[Manner, Score]] = field(default_factory=list)
    """Only where outcomes are wanted."""
    debounced: Sequence[int] = ()
    """If only each player's best was sent, the indexes of all."""
    cache_key: Hashable = None


class Planner(Struct):
    call: Call
    submissions: list[Any]
    options: Options
    stamp: int
    """The time of the first submission, unless it has its own. Each later one is a microsecond later."""
    callers: Sequence[Caller] = ()
    """Who sent each, if they came apart. Those for one board have the same rights on it."""
    set_apart: Callable[[int], None] | None = None
    """If given, it takes the index of a submission that is refused, and the others go on without that."""
    uses_cache: bool = True
    lookup: inheriting.Lookup | None = None
    """Is begun by the first board that inherits anything, and must be dropped before planning again."""

    async def plan(self, indexes: Sequence[int], revision: Revision) -> list[Share]:
        shares = await self._plan(indexes, revision)
        if revision.board.rules.notify and not self.callers:
            if (query := self.options.outright) and query.part_of:
                mark_as_list(shares, query.part_of, query.more)
            elif len(indexes) > 1:
                mark_as_list(shares)
        return shares

    async def _plan(self, indexes: Sequence[int], revision: Revision) -> list[Share]:
        backend, intake, options = revision.backend, revision.intake, self.options
        caller = self.callers[indexes[0]] if self.callers else self.call.caller
        access, now = Access(caller, revision), backend.clock.now()
        if access.level < SUBMITTER or access.board.rules.from_:
            access.check_submits()
        revision.check_writable()
        target = intake.target(self.stamp, now)
        if not target.whole:  # A period has closed while the request waited.
            self.stamp = backend.clock.stamp(len(self.submissions))
            target = intake.target(self.stamp, now)
        ranking = access.ranking(options.outright) if options.outright else None
        if ranking:
            access.board.check_begun(ranking.period, now)
        if not indexes:
            await revision.confirm()
            return []
        inherited = await self._inherited(revision, indexes) if access.board.inherits else inheriting.NOTHING
        if (
            type(self.submissions[0]) is Bare
            and not self.callers
            and intake.takes_bare
            and access.level >= SUBMITTER
            and not (options.detailed or options.log or ranking or access.must_not_learn_totals)
            and not (options.rostered or inherited.facts)
            and target.periods
            and self.stamp + len(self.submissions) in target.times
        ):
            return self._plan_bare(access, target, indexes, inherited.readings)
        shares: dict[int, Share] = {}
        for start in range(0, len(indexes), _PER_TURN):
            if start:
                await backend.take_turn()
            self._add(shares, access, ranking, indexes[start : start + _PER_TURN], inherited, now)
        backend.writer.tally.flushed += len(indexes)
        return [*shares.values()]

    async def _inherited(self, revision: Revision, indexes: Sequence[int]) -> inheriting.Inherited:
        self.lookup = self.lookup or inheriting.Lookup(revision.backend, _players_of(self.submissions))
        inherited = await self.lookup.on(revision, _players_of(self.submissions[index] for index in indexes))
        if self.options.rostered:  # The write script takes anyone who comes with a name to be on the roster.
            for player in inherited.facts.keys() - await self.lookup.listed(revision.board):
                inherited.facts[player] = inherited.facts[player]._replace(name="")
        return inherited

    def check(self, board: Board, indexes: Sequence[int]) -> None:
        """Raises unless a board that is yet to be made could read these submissions."""
        intake, now, refusals = Intake(board), self.call.backend.clock.now(), []
        for index in indexes:
            try:
                intake.submit(self._submission(index, board.name), self.stamp + index, now)
            except Invalid as error:
                self._refuse(index, error)
                refusals.append(error)
        if len(refusals) == len(indexes):
            raise refusals[0]

    def _refuse(self, index: int, error: Refusal) -> None:
        if not self.set_apart:
            raise error.at(index) if self.options.in_array and isinstance(error, Invalid) else error from None
        self.set_apart(index)

    def _submission(self, index: int, board: str) -> Submission:
        submission: Submission | Bare = self.submissions[index]
        if isinstance(submission, Bare):
            return Submission(submission.player, submission.score)
        if submission.board not in (None, board, ""):
            raise Invalid(f"board is {quoted(submission.board)}: expected {board}, or none")
        return submission

    def _plan_bare(
        self, access: Access, target: Target, indexes: Sequence[int], readings: tuple[Reading, ...]
    ) -> list[Share]:
        """Needs no Python for each submission, and on a `best` board leaves out those that are beaten."""
        revision, submissions, sign = access.revision, self.submissions, access.board.layout.sign
        routes: dict[int, Sequence[int]] = {0: indexes}
        if len(revision.shards) > 1:
            places = by_shard([submissions[index].player for index in indexes], len(revision.shards))
            routes = {shard: [indexes[place] for place in own] for shard, own in places.items()}
        shares, size = [], FLUSH_COST // len(target.periods)
        common = target.periods, _sent(access, target), target.league_period
        for shard, own in routes.items():
            share = Share(revision.shard_rules[shard], commands=[], access=access, indexes=[*own])
            manner = Manner(*common, readings=readings)
            if revision.intake.debounces:
                share.debounced, share.cache_key = own, (share.shard_rules, target.periods)
                bests = access.backend.best_cache.get(share.cache_key if self.uses_cache else None)
                share.indexes = unbeaten(submissions, own, sign, bests.scores)
                thinned = len(share.indexes) < len(own)
                manner = Manner(
                    *common, debounced=True, assumed=bests.version, thinned=thinned, readings=readings
                )
            # Even with none left, the assumption is checked.
            for start in range(0, len(share.indexes) or 1, size):
                some = share.indexes[start : start + size]
                players = [submissions[index].player for index in some]
                scores = [sign * submissions[index].score for index in some]
                share.commands.append(Scores.bare(manner, players, scores, [self.stamp + i for i in some]))
            access.backend.writer.tally.flushed += len(share.indexes)
            shares.append(share)
        return shares

    def _add(
        self,
        shares: dict[int, Share],
        access: Access,
        ranking: Ranking | None,
        indexes: Sequence[int],
        inherited: inheriting.Inherited,
        now: int,
    ) -> None:
        revision, options, name = access.revision, self.options, access.board.name
        intake, shards, shard, last_target = revision.intake, len(revision.shards), 0, None
        may_hold = intake.limited or access.must_not_learn_totals
        facts, readings, refused_names = inherited
        if ranking:
            manner = self._manner_of_setting(access, ranking, readings)
        for index in indexes:
            try:
                submission, stamp = self._submission(index, name), self.stamp + index
                if ranking:
                    score = intake.set(submission, ranking.period, ranking.address.group, stamp, now)
                    if score.player in facts:
                        inheriting.pass_on(facts[score.player], score)
                else:
                    score, target = intake.submit(submission, stamp, now)
                    if target is not last_target:
                        manner, last_target = self._manner(access, target, may_hold, readings), target
                    if facts and score.player in facts:
                        inheriting.pass_on(facts[score.player], score)
                        score.own_extras().refused_default = refused_names.get(score.player, "")
                    if manner.own:
                        _check_own(access, self.callers[index] if self.callers else access.caller, score)
                    if may_hold or options.log:
                        self._refer(access, score, manner, stamp, may_hold)
            except Refusal as error:
                self._refuse(index, error)
                continue
            if shards > 1:
                shard = shard_of(score.player.encode(), shards)
            share = shares.get(shard)
            if share is None:
                share = shares[shard] = Share(
                    revision.shard_rules[shard], commands=[Scores(manner)], access=access
                )
            elif (last := share.commands[-1]).entries >= _COMMAND_COST or last.manner != manner:
                share.commands.append(Scores(manner))
            share.commands[-1].add(score)
            share.indexes.append(index)
            if options.detailed:
                share.scores.append((manner, score))

    def _manner(
        self, access: Access, target: Target, may_hold: bool, readings: tuple[Reading, ...]
    ) -> Manner:
        shown, own = target.shown if self.options.detailed else "", access.level < SUBMITTER
        # Measured from a hidden score, a gain would tell a submitter what that score is.
        is_hidden = access.level == SUBMITTER and access.sees_copy()
        return Manner(
            target.periods,
            _sent(access, target),
            target.league_period,
            shown,
            own,
            access.caller.guest,
            Address(target.shown, public=is_hidden).ladder if may_hold else "",
            may_hold and access.must_not_learn_totals,
            attempts_in=target.attempts_in,
            readings=readings,
            rostered=self.options.rostered,
        )

    def _manner_of_setting(self, access: Access, ranking: Ranking, readings: tuple[Reading, ...]) -> Manner:
        assert self.options.outright
        period, group = ranking.period, ranking.address.group
        league_period = None if group else ranking.revision.intake.league_period_among([period])
        shown, keep_names = period.name if self.options.detailed else "", self.options.outright.keep_names
        sent = sent_as_text((period.name,), access.caller.sender, RESULT, self.options.outright.part_of)
        return Manner(
            (period.name,),
            sent,
            league_period,
            shown,
            own=keep_names,
            sets=True,
            group=group,
            readings=readings,
        )

    def _refer(self, access: Access, score: Score, manner: Manner, stamp: int, may_hold: bool) -> None:
        """A score that is held and its line in the log have the same id."""
        reference = access.backend.ids.new(stamp)
        if may_hold and not score.extras.refuse:
            access.revision.intake.apply_limits(score, manner.periods, reference, audit.actor(access))
        if self.options.log:
            score.own_extras().line = audit.scored(access, reference, "score", score)


def _sent(access: Access, target: Target) -> str:
    return sent_as_text(
        target.periods, access.caller.sender, LASTING if access.board.rules.max_attempts else PASSING
    )


def _check_own(access: Access, caller: Caller, score: Score) -> None:
    """What a player's token may not do."""
    caller.check_own(access.board, score.player, score.extras.groups)
    if score.extras.timed:
        raise Refusal(
            "forbidden", f"at is {quoted(moment(score.at).isoformat())}: a player may not choose it"
        )
    if score.name and not access.revision.name_rule.allows(score.name):
        score.own_extras().refused_name, score.name = score.name, ""


def _players_of(submissions: Iterable[Submission | Bare]) -> set[str]:
    """An id that is not valid is left out here, and refused when its submission is planned."""
    players = set()
    for submission in submissions:
        try:  # noqa: SIM105
            players.add(fields.identifier(submission.player))
        except Invalid:
            pass
    return players
