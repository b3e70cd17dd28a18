"""Two ids, one person: one player's attempts become another's, and both are folded again.

On each board the one player takes the attempts before the other gives them up. They get ids that are the same
at every try, so a merge that was cut short in between counts nothing twice when it is finished.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from hashlib import blake2b

from msgspec import Struct, field, json

from live import wire
from live.auth.callers import HOST, Caller
from live.errors import Invalid, Refusal, Unavailable, quoted
from live.ranking import fields, leagues
from live.ranking.addresses import Address, shard_of
from live.ranking.attempts import Attempt, sender_name
from live.ranking.commands import Manner, Scores
from live.ranking.ledger import Removal
from live.ranking.patterns import is_prefix
from live.ranking.player_commands import Enrol, GiveFirstSeat, Note, Reject, Rename, Step, Unlist
from live.record.by_player import held as recorded_held
from live.record.by_player import players, replays, seats, whereabouts
from live.service.backend import Backend
from live.service.current.access import Access, Call
from live.service.current.several import on_each
from live.service.families import inheriting
from live.service.hosting import audit, held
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


class _Job(Struct):
    """Is recorded until it is done, so the recorder resumes one whose worker has died."""

    giver: str
    taker: str
    boards: Sequence[str]
    credential: str
    actor: int | str


async def merge(call: Call, body: Merge) -> Merged:
    """Fold one player's attempts and results into another's, on every board that the caller hosts."""
    backend, caller = call.backend, call.caller
    giver, taker = fields.identifier(body.from_, "from"), fields.identifier(body.into, "into")
    if giver == taker:
        raise Invalid(f"into is {quoted(taker)}: expected another player than from")

    reach = caller.boards if body.boards is None else body.boards
    for pattern in reach:
        caller.require(HOST, pattern)

    async def check_not_banned(access: Access) -> None:
        for player in (giver, taker) if not access.board.rules.from_ else ():
            if (await _facts(access, player)).banned:
                raise Refusal(
                    "banned", f"player {quoted(player)} is banned on {access.board.name}: lift that first"
                )

    await on_each(
        backend, caller, await backend.recorded(whereabouts.holding, giver, reach), check_not_banned
    )
    job = json.encode(_Job(giver, taker, reach, caller.id, caller.sender))
    name = blake2b(job, digest_size=16).hexdigest()
    await backend.documents.put("merging", name, job, backend.clock.now())
    moved, refusals = await _finish(backend, name, job)
    if refusals:
        raise refusals[0]
    return Merged(moved)


async def resume(backend: Backend, name: str) -> None:
    if job := await backend.documents.get("merging", name):
        await _finish(backend, name, job)


async def _finish(backend: Backend, name: str, document: bytes) -> tuple[int, list[Refusal]]:
    """Returns on how many boards anything moved, and why some were left as they are."""
    job, refusals = json.decode(document, type=_Job), list[Refusal]()
    caller = Caller(HOST, job.boards, job.credential, sender_name(job.actor))

    async def on(access: Access) -> bool:
        try:
            return not access.board.rules.from_ and await _merge_on(access, job.giver, job.taker)
        except Unavailable:
            raise
        except Refusal as error:
            refusals.append(Refusal(error.code, f"{access.board.name} was not merged. {error.message}"))
            return False

    there = await backend.recorded(whereabouts.holding, job.giver, job.boards)
    moved = await on_each(backend, caller, [board for board in there if not is_prefix(board)], on)
    # The boards have needed the rosters as they were.
    await on_each(backend, caller, sorted(filter(is_prefix, there), key=len, reverse=True), on, at_once=1)
    await backend.put_document("merging", name, b"")
    return sum(moved.values()), refusals


async def _facts(access: Access, player: str) -> players.Facts:
    own = (await inheriting.read(access.revision, [player])).facts.get(player, players.Facts(player))
    return own.over((await inheriting.of(access.revision, [player])).get(player))


async def _merge_on(access: Access, giver: str, taker: str) -> bool:
    board = access.board
    await _pass_facts(access, giver, taker)
    await _pass_tier(access, giver, taker)
    passed = await _pass_held(access, giver, taker)
    async with editing(access, giver) as giving, editing(access, taker) as taking:
        if giving.dossier.facts.banned or taking.dossier.facts.banned:
            raise Refusal("banned", "One of the two has just been banned")
        attempts = [*_as_taken_over(giving, taking.dossier.facts.groups)]
        if times := ({each.at for each in attempts} | {each.at for each in passed}) & {
            *giving.dossier.replays
        }:
            await access.backend.record.write(replays.copy, board.id, giver, taker, times)
            taking.dossier = taking.dossier._replace(replays={*taking.dossier.replays, *times})
        if attempts:
            await taking.commit(
                "merge", [_take(taking, attempt, board.rules.max_attempts) for attempt in attempts]
            )
            await access.backend.tables.wait_for_board(access.revision.ladders())  # For the events' order.
        await _give_up(access, giving, passed, bool(attempts))
    return bool(attempts or passed)


async def _pass_facts(access: Access, giver: str, taker: str) -> None:
    """The name and the lasting groups, where the taker has none."""
    given, own = (
        (await inheriting.read(access.revision, [giver])).facts.get(giver),
        await _facts(access, taker),
    )
    if given and given.name and not own.name:
        await access.revision.send(
            [Rename(taker, taker if given.name == giver else given.name, given.pinned, hidden=True)]
        )
    if given and given.groups and not own.lasting:
        await access.revision.send([Enrol(taker, given.groups)])


async def _pass_tier(access: Access, giver: str, taker: str) -> None:
    """To a taker who has never played in the league."""
    board, league = access.board, access.board.rules.league
    if not (league and (seated := await access.revision.recorded(seats.of_player, board.id, giver))):
        return
    seat = seated[-1]
    tier = leagues.tier_of(seat.cohort) or ""
    if seat.was_played and board.has_sealed(seat.period):
        period = board.calendar.named(seat.period)
        if standing := (await seating.standings(access.revision, period, [giver], public=False)).get(giver):
            tier = leagues.tier_after(league, standing)
    await access.revision.send([GiveFirstSeat(taker, str(leagues.starting_seat(tier)))])


async def _pass_held(access: Access, giver: str, taker: str) -> list[recorded_held.HeldRow]:
    """Holds the giver's held scores for the taker too. Returns those that the board did not refuse."""
    revision, passed = access.revision, []
    shard = shard_of(taker.encode(), len(revision.shards))
    for waiting in await revision.recorded(recorded_held.of_player, access.board.id, giver):
        score, periods = held.as_score(access, waiting), tuple(waiting.periods.split())
        score.player, command = taker, Scores(Manner(periods))
        # It keeps the time with which its id starts, and so its place in the queue.
        revision.intake.apply_limits(score, periods, waiting.id[:14] + _digest(waiting.id), waiting.sender)
        score.extras.breaks = waiting.reason
        command.add(score)
        revision.check_writable()
        (result,) = (await revision.send_to_shards({shard: [command]}))[shard]
        passed += [waiting] if result.status == "held" else []
    return passed


def _digest(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=10).hexdigest()


def _as_taken_over(giving: Editor, groups: Collection[str]) -> Iterator[Attempt]:
    """The giver's attempts in the periods that are not final. They go to the taker's lasting `groups`.

    A result that was set must not replace the taker's attempts, so it becomes a correction. So does what
    stands in for attempts that are not kept.
    """
    ledger, own = giving.ledger, {*giving.dossier.facts.groups}
    left, joined = own - {*groups} if groups else set(), {*groups} - own
    rankings, keys = defaultdict[Attempt, set[Address]](set), dict[Attempt, object]()
    for address in sorted(filter(giving.may_change, ledger.inputs)):
        counted = {*ledger.counted(address)}
        for position, attempt in enumerate(ledger.inputs[address]):
            is_replaced = attempt not in counted and not attempt.withdrawn
            if not (is_replaced or address.group in left or (address.group in joined and not attempt.id)):
                keys.setdefault(attempt, attempt.id or (address, position))
                rankings[attempt] |= {
                    address,
                    *(address._replace(group=g) for g in joined if not address.group),
                }
    for attempt in [
        *(each for each in rankings if not each.id),
        *filter(rankings.__contains__, ledger.attempts.values()),
    ]:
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


def _take(taking: Editor, attempt: Attempt, max_attempts: int | None) -> Attempt:
    if known := taking.ledger.attempts.get(attempt.id):
        known.at, known.columns, known.meta = attempt.at, attempt.columns, attempt.meta
        return known
    taking.ledger.add(attempt)
    taking.more_attempts += bool(max_attempts and attempt.kind == "score" and not attempt.withdrawn)
    return attempt


async def _give_up(
    access: Access, giving: Editor, passed: Sequence[recorded_held.HeldRow], had_attempts: bool
) -> None:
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
