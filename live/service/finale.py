"""The host's end of an event: freeze, reveal and thaw."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from live import codec
from live.errors import Refusal
from live.ranking.items import Address, Item, order
from live.record import players
from live.service import lifecycle
from live.service.access import Access
from live.service.edits import Edit, apply, edited
from live.service.rankings import Found, Ranking
from live.store.connection import Stale
from live.store.presence import present
from live.wire import BoardInfo, Count, Entry, Request, Scope

_ONE_BY_ONE = 200
"""With more players than this still to reveal, they go in batches."""
_BATCH = 500


async def freeze(access: Access) -> BoardInfo:
    """Hide every later score from all but hosts."""
    if access.board.frozen_since:
        return await _unchanged(access)
    await lifecycle.check_freezable(access.backend, access.board)
    return (await lifecycle.freeze(access.backend, access.known)).board.info()


async def thaw(access: Access) -> BoardInfo:
    """Show everything."""
    if not access.board.frozen_since:
        return await _unchanged(access)
    return (await lifecycle.thaw(access.backend, access.known)).board.info()


async def _unchanged(access: Access) -> BoardInfo:
    async with access.reading_record():
        return access.board.info()


class Status(Struct):
    viewers: int
    held: int
    hidden: int
    frozen: bool


async def status(access: Access, query: Scope) -> Status:
    """How many are watching, and what waits for the host."""
    board = access.board
    viewers = await present(access.backend.store, access.known.shards[0].viewers)
    hidden = await _hidden(access, access.ranking(query)) if board.frozen_since else []
    held = await access.recorded(players.held_count, board.id)
    return Status(sum(viewers.values()), held, len(hidden), bool(board.frozen_since))


class RevealRequest(Request):
    steps: Count | None = None
    until: Annotated[int, Meta(ge=0, le=10**9)] | None = None


class Step(Struct):
    player: str
    before: int | None = field(name="from")
    entry: Entry | None


class Revealed(Struct):
    revealed: list[Step]
    remaining: int


async def reveal(access: Access, query: Scope, body: RevealRequest) -> Revealed:
    """Show the hidden results of the lowest-placed players."""
    if not access.board.frozen_since:
        raise Refusal("conflict", "The board is not frozen")
    ranking = access.ranking(replace(query, audience="public"))
    hidden, steps = await _hidden(access, ranking), list[Step]()
    wanted = hidden[: body.steps or (1 if body.until is None else None)]
    try:
        while waiting := wanted[len(steps) :]:
            batch = waiting[: 1 if len(waiting) <= _ONE_BY_ONE else min(_BATCH, len(waiting) - _ONE_BY_ONE)]
            before = await _find(ranking, batch)
            batch = [
                player for player in batch if player not in before or before[player].rank > (body.until or 0)
            ]
            if not batch:
                break
            steps += await _take_steps(access, ranking, batch, before)
    except Stale:
        if not steps:  # Starting over would take more steps than were asked for.
            raise
    return Revealed(steps, len(hidden) - len(steps))


async def _hidden(access: Access, ranking: Ranking) -> list[str]:
    return await access.recorded(players.hidden, access.board.id, *ranking.address[:2])


async def _find(ranking: Ranking, wanted: Sequence[str]) -> dict[str, Found]:
    _, found = await ranking.find([player.encode() for player in wanted])
    return {ranking.board.layout.player(row.member).decode(): row for row in found}


async def _take_steps(
    access: Access, ranking: Ranking, batch: list[str], before: dict[str, Found]
) -> list[Step]:
    for _ in range(5):  # A conflict means that a score came in since the record was read.
        if all(result.status != "conflict" for result in await apply(access, await _copies(access, batch))):
            break
    else:
        raise Refusal("conflict", "The results are changing too fast to reveal: close the event first")
    after, entry = await _find(ranking, batch), access.board.layout.entry
    steps = [
        Step(
            player,
            before[player].rank if player in before else None,
            entry(*after[player]) if player in after else None,
        )
        for player in batch
    ]
    await apply(
        access, [order(step.player, notice=(*ranking.address[:2], codec.to_json(step))) for step in steps]
    )
    return steps


async def _copies(access: Access, batch: list[str]) -> list[Item]:
    """Items that make the players' public entries the same as their true ones."""
    board, items = access.board, []
    for player, (entries, name) in zip(batch, await access.recorded(players.truths, board.id, batch)):
        edits: dict[Address, Edit] = {}
        for address in {address._replace(public=False) for address in entries}:
            if not board.is_archived(board.calendar.named(address.period)):
                result = board.layout.stored(entries[address]) if address in entries else b""
                edits |= {address: Edit(result, result), address._replace(public=True): Edit(result)}
        items += edited(player, edits, {"public_name": name}.copy)
    return items
