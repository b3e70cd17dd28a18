"""The reveal: showing a frozen board's hidden results, player by player."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from live import codec
from live.errors import Refusal
from live.ranking.addresses import Address
from live.ranking.commands import Announce, Reveal
from live.record import held, players
from live.record.database import Transaction
from live.service.access import Access
from live.service.boards import lifecycle
from live.service.reads.rankings import Found, Ranking
from live.service.sending import to_players
from live.store.connection import Stale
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
    viewers = await present(access.backend.store, access.known.shards[0].viewers)
    public = access.ranking(replace(query, audience="public"))
    hidden = await access.recorded(players.hidden, board.id, public.address) if board.frozen_since else []
    for move in await _moves(public, hidden[:1]):
        (name,) = await access.ranking(replace(query, audience=None)).names([move.player.encode()])
        coming = Coming(move.player, name.decode() or None, move.before, move.to)
    waiting, last = await access.recorded(held.count, board.id), (await last_step(access, query)).last
    return Status(sum(viewers.values()), waiting, len(hidden), bool(board.frozen_since), coming, last)


class LastStep(Struct):
    last: Step | None


async def last_step(access: Access, query: Scope) -> LastStep:
    """The step that the running reveal took last."""
    public = access.ranking(replace(query, audience="public"))
    last = await access.backend.documents.last_step(access.known.shards) if public.address.public else None
    if not last or public.address[:2] != (last.period.decode(), last.group.decode()):
        await access.backend.reader.position(access.board, access.known.shards[0])
        return LastStep(None)
    (step,) = await _steps(public, [_Move(last.player.decode(), codec.from_json(last.step)["from"], None)])
    return LastStep(step)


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
        await access.backend.reader.position(access.board, access.known.shards[0])
        raise Refusal("conflict", "The board is not frozen")
    public = access.ranking(replace(query, audience="public"))
    hidden = await access.recorded(players.hidden, access.board.id, public.address)
    if body.remaining not in (None, len(hidden)):
        return Revealed([], len(hidden), repeated=True)
    wanted, done, steps = hidden[: body.steps or (1 if body.until is None else None)], 0, list[Step]()
    try:
        while waiting := wanted[done:]:
            batch = waiting[: 1 if len(waiting) <= _ONE_BY_ONE else min(_BATCH, len(waiting) - _ONE_BY_ONE)]
            moves = [*takewhile(lambda move: move.is_below(body.until or 0), await _moves(public, batch))]
            steps += await _take_steps(access, public, moves)
            done += len(moves)
            if len(moves) < len(batch):
                break
    except Stale:
        if not done:  # Starting over would take more steps than were asked for.
            raise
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
    return {ranking.board.layout.player(row.member).decode(): row for row in found}


async def _moves(public: Ranking, hidden: Sequence[players.Hidden]) -> list[_Move]:
    if not hidden:
        return []
    shown = await _find(public, [player for player, _ in hidden])
    keys = [public.board.rank_key(member) for _, member in hidden]
    moves = []
    for (player, _), key, ahead in zip(hidden, keys, (await public.counts(keys))[1]):
        old = shown.get(player)
        to = sum(ahead) + 1 - bool(old and old.member < key) if key else None
        moves.append(_Move(player, old.rank if old else None, to))
    return moves


async def _take_steps(access: Access, public: Ranking, moves: Sequence[_Move]) -> list[Step]:
    """A player whom another request has revealed meanwhile is left out."""
    backend, known = access.backend, access.known
    if not moves:
        return []
    commands = await access.recorded(_revealing, access, public.address, [move.player for move in moves])
    await lifecycle.check_writable(backend, known)
    results = await to_players(backend, known, commands)
    shown = {command.player for command, result in zip(commands, results) if result.status == "applied"}
    steps = await _steps(public, [move for move in moves if move.player in shown])
    period, group, _ = public.address
    await to_players(
        backend, known, [Announce(step.player, period, group, codec.to_json(step)) for step in steps]
    )
    return steps


def _revealing(db: Transaction, access: Access, watched: Address, wanted: Sequence[str]) -> list[Reveal]:
    """The watched ranking comes last, so a player counts as hidden there until all of theirs are shown."""
    board, commands, watched = access.board, [], watched._replace(public=False)
    for player in wanted:
        own = {address._replace(public=False) for address in players.results(db, board, player)} - {watched}
        addresses = [*(a for a in own if not board.is_archived(board.calendar.named(a.period))), watched]
        for start in range(0, len(addresses), _RANKINGS_PER_COMMAND):
            some = addresses[start : start + _RANKINGS_PER_COMMAND]
            commands.append(Reveal(player, [a.table for a in some], [a.prefix for a in some]))
    return commands


async def _steps(public: Ranking, moves: Sequence[_Move]) -> list[Step]:
    """As the public board now shows them."""
    found = await _find(public, [move.player for move in moves])
    names = await public.names([move.player.encode() for move in moves])
    _, aheads = await public.counts([row.member for row in found.values()])
    places = {player: sum(ahead) + 1 for player, ahead in zip(found, aheads)}
    entries = {player: public.board.layout.entry(*row) for player, row in found.items()}
    return [
        Step(
            move.player, name.decode() or None, move.before, entries.get(move.player), places.get(move.player)
        )
        for move, name in zip(moves, names)
    ]
