"""How a player's result has changed."""

from typing import Annotated

from msgspec import Meta

from live import wire
from live.ranking import fields
from live.ranking.board import Board
from live.ranking.times import NEVER, moment
from live.record.rankings import trail
from live.service.current.access import Access
from live.wire import Limit, Scope


class HistoryQuery(Scope, frozen=True, kw_only=True):
    player: str
    limit: Limit = 100
    after: Annotated[int, Meta(ge=0, le=NEVER)] = NEVER


async def history(access: Access, query: HistoryQuery) -> wire.History:
    """How a player's result has changed, newest first."""
    board, address, player = access.board, access.ranking(query).address, fields.identifier(query.player)
    hide = board.frozen_since if address.public else 0
    rows = await access.revision.recorded(
        trail.history, board, address, player, query.after, query.limit + 1, hide
    )
    following = str(rows[-2].recorded_at) if len(rows) > query.limit else None
    return wire.History(
        address.period, player, [change(board, row) for row in rows[: query.limit]], following
    )


def change(board: Board, row: trail.Row) -> wire.Change:
    if not row.result:
        return wire.Change(None, None, moment(row.recorded_at))
    entry = board.during(row.address.period).layout.entry(row.result[: board.layout.head])
    return wire.Change(entry.score, entry.at, moment(row.recorded_at), entry.subscores, entry.overflow)
