"""What one entry of a derived board is made of."""

from typing import Annotated

from msgspec import Meta

from live import wire
from live.derived.source_rules import MOST_SOURCES
from live.derived.tables import link_rows, part_rows
from live.derived.tables.work_queue import TotalKey
from live.errors import Refusal, quoted
from live.ranking import fields
from live.ranking.scores import from_units
from live.service.current.access import Access
from live.wire import Limit, Scope


class PartsQuery(Scope, frozen=True, kw_only=True):
    player: str
    limit: Limit = 100
    after: Annotated[int, Meta(ge=0, le=10**12)] = 0


async def listed(access: Access, query: PartsQuery) -> wire.PartList:
    """What each source gave a player of a derived board, or what each member gave a group."""
    board, rule, player = access.board, access.board.rules.from_, fields.identifier(query.player)
    if not rule:
        raise Refusal("conflict", f"board is {quoted(board.name)}: it is not made from other boards")
    ranking, start, stop = access.ranking(query), query.after, query.after + query.limit
    _, found = await ranking.find([player.encode()])
    if not found:
        raise Refusal("unranked", f"player is {quoted(player)}: they have no score here")
    entry, total_key = board.layout.entry(found[0].rung), TotalKey(player, ranking.period.name)
    if rule.by == "group" and not ranking.address.public:
        parts = await _recorded(access, total_key, start, query.limit + 1)
    else:
        if entry.parts is not None:
            parts = [
                wire.Part(name, value, name in (entry.dropped or ())) for name, value in entry.parts.items()
            ]
        elif ranking.address.public:
            raise Refusal("conflict", "The board is frozen: only hosts can list its parts until it thaws")
        else:
            parts = await _recorded(access, total_key, 0, MOST_SOURCES)
        order = {source.board: index for index, source in enumerate(board.sources)}
        parts = sorted(parts, key=lambda part: order.get(part.board, len(order)))[start:]
    following = str(stop) if len(parts) > query.limit else None
    return wire.PartList(total_key.period, player, parts[: query.limit], following)


async def _recorded(access: Access, total_key: TotalKey, skip: int, limit: int) -> list[wire.Part]:
    """Best first."""
    board, rule, layout = access.board, access.board.rules.from_, access.board.layout
    assert rule
    links = await access.backend.record.read(link_rows.links, board.id)
    parts = await access.revision.recorded(part_rows.best_first, board.id, total_key, limit, skip)
    return [
        wire.Part(
            links[part.source].name,
            from_units(part.cost * layout.sign, layout.decimals),
            rule.best is not None and index >= rule.best,
            part.player if rule.by == "group" else None,
        )
        for index, part in enumerate(parts, skip)
        if part.source in links
    ]
