"""Two ids, one person: one player's attempts become another's, and both are folded again.

On each board the one player takes the attempts before the other gives them up. They get ids that are the same
at every try, so a merge that was cut short in between counts nothing twice when it is finished.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple

from msgspec import Struct, field, json

from live import wire
from live.auth.callers import HOST, Caller
from live.errors import Invalid, Refusal, Unavailable, quoted
from live.ranking import allowance, fields, leagues
from live.ranking.addresses import Address, shard_of
from live.ranking.attempts import Attempt, sender_name
from live.ranking.board import GUESTS
from live.ranking.commands import Manner, Scores
from live.ranking.ledger import Removal
from live.ranking.patterns import is_prefix
from live.ranking.player_commands import Enrol, Note, Reject, Rename, SetTier, Step, Unlist
from live.record.by_player import replays, whereabouts
from live.record.by_player.held import HeldRow
from live.service.backend import Backend
from live.service.current.access import Access, Call
from live.service.current.several import on_each
from live.service.families import inheriting
from live.service.hosting import audit
from live.service.hosting.editing import Editor, editing
from live.service.leagues import seating


class Merge(wire.Request):
    from_: wire.Id = field(name="from")
    into: wire.Id
    boards: wire.Patterns | None = None
    """Narrows it, where the same id means someone else on another board."""


class Merged(Struct):
    boards: int
    """On how many there were attempts or held scores to move."""


class _Name(Struct):
    """What the taker is called already."""

    text: str
    is_public: bool

    def suits(self, access: Access) -> bool:
        """A name from a private board stays off public ones, and off rosters, which those may follow."""
        is_in_view = access.board.rules.public or is_prefix(access.board.name)
        return (self.is_public or not is_in_view) and access.revision.name_rule.allows(self.text)


class _Job(Struct):
    """Is recorded until it is done, so the recorder resumes one whose worker has died."""

    giver: str
    taker: str
    boards: Sequence[str]
    credential: str
    actor: int | str
    known_as: _Name | None = None


async def merge(call: Call, body: Merge) -> Merged:
    """Fold one player's attempts and results into another's, on every board that the caller hosts."""
    backend, caller = call.backend, call.caller
    giver, taker = fields.identifier(body.from_, "from"), fields.identifier(body.into, "into")
    if giver == taker or taker.startswith(wire.ERASED):
        raise Invalid(f"into is {quoted(taker)}: expected another player, who has not been erased")
    reach = caller.boards if body.boards is None else body.boards
    for pattern in reach:
        caller.require(HOST, pattern)

    async def check_not_banned(access: Access) -> None:
        found = {} if access.board.rules.from_ else await inheriting.in_force(access.revision, [giver, taker])
        for player in (player for player, facts in found.items() if facts.banned):
            raise Refusal(
                "banned", f"player {quoted(player)} is banned on {access.board.name}: lift that first"
            )

    there = await backend.recorded(whereabouts.holding, giver, reach)
    await on_each(backend, caller, there, check_not_banned)
    known_as = await _known_as(call, taker, reach)
    job = json.encode(_Job(giver, taker, reach, caller.id, caller.sender, known_as))
    name = blake2b(job, digest_size=16).hexdigest()
    await backend.documents.put("merging", name, job, backend.clock.now())
    moved, refusals = await _finish(backend, name, job)
    if refusals:
        raise refusals[0]
    return Merged(moved)


async def _known_as(call: Call, player: str, reach: Sequence[str]) -> _Name | None:
    """Their name on the first board that has one, public boards first."""

    async def name_on(access: Access) -> _Name | None:
        if access.board.rules.from_:
            return None
        name = (await inheriting.stored(access.revision, [player]))[player].name
        return _Name(name, access.board.rules.public) if name and name != player else None

    there = await call.backend.recorded(whereabouts.showing, player, reach)
    found = await on_each(call.backend, call.caller, sorted(there), name_on)
    return max(filter(None, found.values()), key=lambda name: name.is_public, default=None)


async def resume(backend: Backend, name: str) -> None:
    if job := await backend.documents.get("merging", name):
        await _finish(backend, name, job)


async def _finish(backend: Backend, name: str, document: bytes) -> tuple[int, list[Refusal]]:
    """Returns on how many boards anything moved, and why some were left as they are."""
    job, refusals = json.decode(document, type=_Job), list[Refusal]()
    caller = Caller(HOST, job.boards, job.credential, sender_name(job.actor))

    async def on(access: Access) -> bool:
        if not await backend.documents.get("merging", name):
            return False  # A slow worker and the recorder may both be at it, and the other has finished.
        try:
            if access.board.rules.from_:
                return any(
                    [await feature.merge(access, job.giver, job.taker) for feature in backend.features]
                )
            return await _merge_on(access, job.giver, job.taker, job.known_as)
        except Unavailable:
            raise
        except Refusal as error:
            refusals.append(Refusal(error.code, f"{access.board.name} was not merged. {error.message}"))
            return False

    there = await backend.recorded(whereabouts.holding, job.giver, job.boards)
    moved = await on_each(backend, caller, [board for board in there if not is_prefix(board)], on)
    if not refusals:  # The boards have needed the rosters as they were.
        await on_each(backend, caller, sorted(filter(is_prefix, there), key=len, reverse=True), on, at_once=1)
    await backend.put_document("merging", name, b"")
    return sum(moved.values()), refusals


async def _merge_on(access: Access, giver: str, taker: str, known_as: _Name | None) -> bool:
    """The giver stays locked throughout, so another merge of theirs finds all or nothing."""
    board, record = access.board, access.backend.record
    async with editing(access, giver) as giving:
        replayed = {*giving.dossier.replays}
        async with editing(access, taker) as taking:
            if giving.dossier.facts.banned or taking.dossier.facts.banned:
                raise Refusal("banned", "One of the two has just been banned")
            change = _GroupChange.of(giving.dossier.facts.groups, taking.dossier.facts.groups)
            attempts = [_take(taking, each) for each in _as_taken_over(giving, change)]
            if times := replayed & {each.at for each in attempts}:
                await record.write(replays.copy, board.id, giver, taker, times)
                taking.dossier = taking.dossier._replace(replays={*taking.dossier.replays, *times})
            facts = await _passed_facts(access, giving, taking, known_as)
            await (taking.commit("merge", attempts, first=facts) if attempts else taking.action.commit(facts))
        passed = await _pass_held(access, giving.dossier.held, taker, change)
        if times := replayed & {each.at for each in passed}:
            await record.write(replays.copy, board.id, giver, taker, times)
        if board.rules.notify:  # The two may be on different shards, whose events come in any order.
            await access.revision.wait_for_tables()
        await _give_up(access, giving, passed, bool(attempts))
    return bool(attempts or passed)


class _GroupChange(NamedTuple):
    """From the giver's lasting groups to the taker's. A taker who has none keeps the giver's."""

    left: set[str]
    joined: set[str]

    @classmethod
    def of(cls, givers: Collection[str], takers: Collection[str]) -> "_GroupChange":
        return cls({*givers} - {*takers} if takers else set(), {*takers} - {*givers})


async def _passed_facts(access: Access, giving: Editor, taking: Editor, known_as: _Name | None) -> list[Step]:
    """The name, the lasting groups and the tier, where the taker has none.

    The taker's name on another board goes first, or the giver's would replace it on a total of the two.
    """
    given, own, steps = giving.own_facts, taking.dossier.facts, list[Step]()
    if given.name and not own.name and (access.board.name != GUESTS or own.player.startswith(wire.GUEST)):
        name = own.player if given.name == given.player else given.name
        name = known_as.text if known_as and known_as.suits(access) else name
        steps.append(Rename(own.player, name, bool(given.pinned), hidden=True))
    if given.groups and not own.lasting:
        steps.append(Enrol(own.player, given.groups))
    if not (taking.dossier.seats or own.placement) and (placement := await _placement(access, giving)):
        steps.append(SetTier(own.player, placement))
    return steps


async def _placement(access: Access, giving: Editor) -> str | None:
    """The giver's tier. Where their last period is not final, their results there go to the taker too."""
    if giving.own_facts.placement or not (giving.dossier.seats and access.board.has_league):
        return giving.own_facts.placement
    seat = giving.dossier.seats[-1]
    if access.board.has_sealed(seat.period):
        return str(await seating.placement_after(access.revision, giving.action.player, seat))
    return str(leagues.Placement(max(seat.start, 0), seat.tier))


async def _pass_held(
    access: Access, rows: Sequence[HeldRow], taker: str, change: _GroupChange
) -> list[HeldRow]:
    """Holds these for the taker too. Returns those that the board did not refuse."""
    revision, commands = access.revision, []
    for waiting in rows:
        score, periods = waiting.as_score(revision.intake), tuple(waiting.periods.split())
        kept = [group for group in score.extras.groups if group not in change.left]
        score.player, score.extras.groups = taker, [*dict.fromkeys([*kept, *sorted(change.joined)])]
        # It keeps the time with which its id starts, and so its place in the queue.
        revision.intake.apply_limits(score, periods, waiting.id[:14] + _digest(waiting.id), waiting.sender)
        score.extras.breaks = waiting.reason
        commands.append(Scores(Manner(periods, attempts_in=allowance.span(access.board, score.at))))
        commands[-1].add(score)
    shard = shard_of(taker.encode(), len(revision.shards))
    results = (await revision.send_to_shards({shard: commands}))[shard] if commands else []
    return [waiting for waiting, result in zip(rows, results) if result.status == "held"]


def _digest(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=10).hexdigest()


def _as_taken_over(giving: Editor, change: _GroupChange) -> Iterator[Attempt]:
    """The giver's attempts in the periods that are not final.

    A result that was set must not replace the taker's attempts, so it becomes a correction. So does what
    stands in for attempts that are not kept.
    """
    ledger, (left, joined) = giving.ledger, change
    rankings, keys = defaultdict[Attempt, set[Address]](set), dict[Attempt, object]()
    for address in sorted(filter(giving.may_change, ledger.inputs)):
        counted = {*ledger.counted(address)}
        also_in = [] if address.group else [address._replace(group=group) for group in joined]
        for position, attempt in enumerate(ledger.inputs[address]):
            is_replaced = attempt not in counted and not attempt.withdrawn
            if not (is_replaced or address.group in left or (address.group in joined and not attempt.id)):
                keys.setdefault(attempt, attempt.id or (address, position))
                rankings[attempt] |= {address, *also_in}
    not_kept = [attempt for attempt in rankings if not attempt.id]
    for attempt in [*not_kept, *filter(rankings.__contains__, ledger.attempts.values())]:
        yield Attempt(
            _digest(giving.action.player, ledger.merged_at, keys[attempt]),
            0,
            "score" if attempt.id and attempt.kind == "score" else "correction",
            attempt.at,
            attempt.columns,
            attempt.meta or b"",
            attempt.sender,
            sorted(rankings[attempt]),
            withdrawn=attempt.withdrawn,
        )


def _take(taking: Editor, attempt: Attempt) -> Attempt:
    if known := taking.ledger.attempts.get(attempt.id):
        known.at, known.columns, known.meta = attempt.at, attempt.columns, attempt.meta
        return known
    taking.ledger.add(attempt)
    if not attempt.withdrawn:
        taking.count_against_limit(attempt, 1)
    return attempt


async def _give_up(access: Access, giving: Editor, passed: Sequence[HeldRow], had_attempts: bool) -> None:
    """Entries in final periods and in a frozen board's public copy stay, with the name that they show."""
    action, player = giving.action, giving.action.player
    final = {a.period for a in (*action.results, *giving.ledger.inputs) if not giving.may_change(a)}
    removal = Removal(None, None, sorted(final))
    changes = dict.fromkeys((a for a in action.results if removal.covers(a) and not a.public), b"")
    steps: list[Step] = [*action.puts(changes), *(Reject(player, waiting.id) for waiting in passed)]
    last: list[Step] = [Unlist(player)] if len(changes) == len(action.results) else []
    if steps or had_attempts:
        last.append(Note(player, audit.line(access, "merge", **removal._asdict()), action.traces(changes)))
    await action.commit(steps, last)
