"""What one entry of a derived board is made of."""

from typing import Annotated

from msgspec import Meta

from live import wire
from live.derived.arithmetic import Formula, Part
from live.derived.tables import adjustment_rows, field_rows, link_rows, part_rows, past_rows
from live.derived.tables.work_queue import TotalKey
from live.errors import Refusal, quoted
from live.ranking import fields, stand_ins
from live.ranking.board import Board
from live.ranking.scores import from_units
from live.record.sql.database import Transaction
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
    ranking, wanted = access.ranking(query), range(query.after, query.after + query.limit + 1)
    _, found = await ranking.find([player.encode()])
    if not found:
        raise Refusal("unranked", f"player is {quoted(player)}: they have no score here")
    entry, (period, group, public) = board.layout.entry(found[0].rung), ranking.address
    if not public:
        entrant = player if board.ranks_groups else stand_ins.across_boards(player)
        parts = await access.revision.recorded(
            _recorded, board, TotalKey(entrant, period, group), entry, wanted
        )
    elif entry.parts is None:
        raise Refusal("conflict", "The board is frozen: only hosts can list its parts until it thaws")
    else:
        parts = _shown(entry)[wanted.start : wanted.stop]
    following = str(wanted[-1]) if len(parts) > query.limit else None
    return wire.PartList(period, player, parts[: query.limit], following)


def _shown(entry: wire.Entry) -> list[wire.Part]:
    return [
        wire.Part(name, value, name in (entry.dropped or ()), missed=name in (entry.missed or ()))
        for name, value in (entry.parts or {}).items()
    ]


def _recorded(
    db: Transaction, board: Board, total_key: TotalKey, entry: wire.Entry, wanted: range
) -> list[wire.Part]:
    """Penalties and bonuses come first."""
    adjustments = [
        wire.Part(board.name, each.detail.score, False, id=each.id, reason=each.detail.reason)
        for each in adjustment_rows.of(db, board, [total_key.entrant])
        if each.detail.period == total_key.period and not each.is_withdrawn
    ]
    rest = range(max(0, wanted.start - len(adjustments)), max(0, wanted.stop - len(adjustments)))
    formula = link_rows.formula_of(board, link_rows.links(db, board.id))
    if not (formula.by_group or formula.rule.last) and entry.parts is not None:
        parts = [part for part in _shown(entry) if part.board != board.name][rest.start : rest.stop]
    else:
        past = None if board.is_open(total_key.period) else past_rows.when_final(db, board, total_key.period)
        parts = _from_rows(db, board, past or formula, total_key, rest)
    return adjustments[wanted.start : wanted.stop] + parts


def _from_rows(
    db: Transaction, board: Board, formula: Formula, total_key: TotalKey, wanted: range
) -> list[wire.Part]:
    """A group's parts come best first, and a player's in the order of the rounds."""
    rule, layout = formula.rule, board.layout
    if formula.by_group and formula.can_use_sums:  # It may have too many to read them all.
        some = part_rows.best_first(db, board.id, total_key, len(wanted), wanted.start)
        judged = [(part, index >= (rule.best or wanted.stop)) for index, part in zip(wanted, some)]
    else:
        judged = _judged(db, board, formula, total_key)[wanted.start : wanted.stop]
    return [
        wire.Part(
            formula.sources[part.source],
            from_units(part.cost * layout.sign, layout.decimals),
            is_dropped,
            (part.player or None) if formula.by_group else None,
            part.period if rule.last else None,
            missed=not part.player,
        )
        for part, is_dropped in judged
        if part.source in formula.sources
    ]


def _judged(db: Transaction, board: Board, formula: Formula, total_key: TotalKey) -> list[tuple[Part, bool]]:
    """All the parts, each with whether it is dropped."""
    if board.is_open(total_key.period):
        field = field_rows.now(db, board.id, total_key.address)
    else:
        field = field_rows.counted(db, board.id, formula, total_key.period)[total_key.address]
    every = formula.best_first(part_rows.of(db, board.id, [total_key])[total_key], field)
    judged = [(part, index >= formula.how_many_count(len(every))) for index, part in enumerate(every)]
    return (
        judged if formula.by_group else sorted(judged, key=lambda each: -formula.rounds_back(each[0].round))
    )
