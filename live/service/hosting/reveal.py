"""The reveal: showing a frozen board's hidden results, player by player."""

from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from live import codec
from live.errors import Refusal
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.ranking.player_commands import Announce, Reveal
from live.record.by_player import held, players, reveals
from live.record.sql.database import Transaction
from live.service.current.access import Access
from live.service.current.revision import Revision
from live.service.reads.opening import open_ranking
from live.service.reads.rankings import Found, Ranking
from live.store.presence import present
from live.wire import Count, Entry, Request, Scope

_ONE_BY_ONE = 200
"""With more players than this still to reveal, they go in batches."""
_BATCH = 500
_RANKINGS_PER_COMMAND = 200


class Step(Struct):
    player: str
    name: str | None
    before: int | None = field(name="from")
    entry: Entry | None
    place: int | None
    """The entry's row, which is not its rank where ties are shared."""


class Coming(Struct):
    player: str
    name: str | None
    before: int | None = field(name="from")
    to: int | None


class Status(Struct):
    viewers: int
    held: int
    hidden: int
    frozen: bool
    next: Coming | None
    last: Step | None


async def status(access: Access, query: Scope) -> Status:
    """How many are watching, and what waits for the host."""
    board, coming = access.board, None
    viewers = await present(access.backend.store, access.revision.shards[0].viewers)
    public = access.ranking(replace(query, audience="public"))
    hidden = await _hidden(access, public)
    for move in await _moves(public, hidden[:1]):
        (name,) = await access.ranking(replace(query, audience=None)).names([move.player.encode()])
        coming = Coming(move.player, name.decode() or None, move.before, move.to)
    waiting = await access.revision.recorded(held.count, board.id)
    last = (await last_step(access, query)).last
    return Status(sum(viewers.values()), waiting, len(hidden), bool(board.frozen_since), coming, last)


async def _hidden(access: Access, public: Ranking) -> list[players.Hidden]:
    """An archived period has no public copy, since nothing in it can be hidden."""
    if public.archived or not public.address.public:
        return []
    return await access.revision.recorded(players.hidden, access.board.id, public.address)


class LastStep(Struct):
    last: Step | None


async def last_step(access: Access, query: Scope) -> LastStep:
    """The step that the running reveal took last."""
    public = access.ranking(replace(query, audience="public"))
    if not public.address.public:
        return LastStep(None)
    last = await access.revision.recorded(reveals.last_step, access.board.id, public.address)
    if not last:
        return LastStep(None)
    (step,) = await _steps(public, [_Move(last.player, last.rank_before, None)])
    has_been_taken_off = last.has_entry and not step.entry
    return LastStep(None if has_been_taken_off else step)


class RevealRequest(Request):
    steps: Count | None = None
    until: Annotated[int, Meta(ge=0, le=10**9)] | None = None
    remaining: Annotated[int, Meta(ge=0, le=10**9)] | None = None


class Revealed(Struct, omit_defaults=True):
    revealed: list[Step]
    remaining: int
    repeated: bool = False


async def reveal(access: Access, query: Scope, body: RevealRequest) -> Revealed:
    """Show the hidden results of the lowest-placed players."""
    if not access.board.frozen_since:
        raise Refusal("conflict", "The board is not frozen")
    await access.backend.features.catch_up(access.revision)
    public = access.ranking(replace(query, audience="public"))
    hidden = await _hidden(access, public)
    if body.remaining not in (None, len(hidden)):
        return Revealed([], len(hidden), repeated=True)
    wanted, done, steps = hidden[: body.steps or (1 if body.until is None else None)], 0, list[Step]()

    async def reveal_batch(_: Revision) -> None:
        nonlocal done, wanted
        waiting = wanted[done:]
        batch = waiting[: 1 if len(waiting) <= _ONE_BY_ONE else min(_BATCH, len(waiting) - _ONE_BY_ONE)]
        moves = [*takewhile(lambda move: move.is_below(body.until or 0), await _moves(public, batch))]
        steps.extend(await _take_steps(access, public, moves))
        done += len(moves)
        if len(moves) < len(batch):
            wanted = wanted[:done]

    await reveal_batch(access.revision)
    # If the board changes now, the reveal stops: starting over would take more steps than were asked for.
    while wanted[done:] and await access.backend.catalog.attempt(access.revision, reveal_batch):
        pass
    return Revealed(steps, len(hidden) - done, repeated=bool(done and not steps))


class _Move(NamedTuple):
    """A player's public rank, and the one that revealing them would give."""

    player: str
    before: int | None
    to: int | None

    def is_below(self, place: int) -> bool:
        return all(rank is None or rank > place for rank in (self.before, self.to))


async def _find(ranking: Ranking, wanted: Sequence[str]) -> dict[str, Found]:
    _, found = await ranking.find([player.encode() for player in wanted])
    return {ranking.board.layout.player(row.rung).decode(): row for row in found}


async def _moves(public: Ranking, hidden: Sequence[players.Hidden]) -> list[_Move]:
    if not hidden:
        return []
    shown = await _find(public, [player for player, _ in hidden])
    keys = [public.board.rank_key(rung) for _, rung in hidden]
    moves = []
    for (player, _), key, ahead in zip(hidden, keys, (await public.counts(keys))[1]):
        old = shown.get(player)
        to = sum(ahead) + 1 - bool(old and old.rung < key) if key else None
        moves.append(_Move(player, old.rank if old else None, to))
    return moves


async def _take_steps(access: Access, public: Ranking, moves: Sequence[_Move]) -> list[Step]:
    """A player whom another request has revealed meanwhile is left out."""
    revision = access.revision
    if not moves:
        return []
    commands = await revision.recorded(_revealing, access.board, public.address, [m.player for m in moves])
    results = await revision.send(commands)
    shown = {command.player for command, result in zip(commands, results) if result.status == "applied"}
    # If the board changes from here on, only the telling starts over: the steps have been taken.
    announce = partial(_announce, public, [move for move in moves if move.player in shown])
    return await access.backend.catalog.use(access.board.name, announce, trust_cache=True)


async def _announce(watched: Ranking, moves: Sequence[_Move], revision: Revision) -> list[Step]:
    period, group, _ = watched.address
    is_frozen = bool(revision.board.frozen_since)
    steps = await _steps(open_ranking(revision, watched.period, Address(period, group, is_frozen)), moves)
    if is_frozen:
        await revision.send_regardless(
            [Announce(step.player, period, group, codec.to_json(step)) for step in steps]
        )
    return steps


def _revealing(db: Transaction, board: Board, watched: Address, wanted: Sequence[str]) -> list[Reveal]:
    """The watched ranking comes last, so a player counts as hidden there until all of theirs are shown."""
    commands, watched = [], watched._replace(public=False)
    for player in wanted:
        own = {address._replace(public=False) for address in players.results(db, board, player)} - {watched}
        addresses = [*(a for a in own if not board.has_archived(a.period)), watched]
        for start in range(0, len(addresses), _RANKINGS_PER_COMMAND):
            some = addresses[start : start + _RANKINGS_PER_COMMAND]
            commands.append(Reveal(player, [a.ladder for a in some], [a.prefix for a in some]))
    return commands


async def _steps(public: Ranking, moves: Sequence[_Move]) -> list[Step]:
    """As the public board now shows them."""
    found = await _find(public, [move.player for move in moves])
    names = await public.names([move.player.encode() for move in moves])
    _, aheads = await public.counts([row.rung for row in found.values()])
    places = {player: sum(ahead) + 1 for player, ahead in zip(found, aheads)}
    entries = {player: public.entry(row) for player, row in found.items()}
    return [
        Step(
            move.player, name.decode() or None, move.before, entries.get(move.player), places.get(move.player)
        )
        for move, name in zip(moves, names)
    ]
