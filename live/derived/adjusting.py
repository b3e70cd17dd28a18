"""Penalties and bonuses: what a host adds to an entrant's total, with a reason."""

from hashlib import blake2b

from msgspec import Struct
from msgspec.structs import asdict, replace

from live import wire
from live.derived.tables import adjustment_rows
from live.derived.tables.adjustment_rows import ADJUST, UNDO, Adjustment, Detail
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields, stand_ins
from live.ranking.player_commands import Note
from live.ranking.scores import from_units, to_units
from live.record.by_player import audit as recorded_audit
from live.service.current.access import Access
from live.service.current.locking import locked_unread
from live.service.hosting import audit
from live.wire import AdjustmentInfo, Scope, Window

_MOST = 100
"""That stand for one entrant in one period."""
_LONGEST_REASON = 200


class NewAdjustment(wire.Request):
    player: wire.Id
    amount: wire.Score
    """It is added to the score, so a penalty is negative unless the lowest wins."""
    reason: str
    id: wire.Id = None
    """Sending the same one again for this player changes nothing."""


class PeriodQuery(Struct):
    window: Window | None = None
    period: str | None = None


def _info(given: Adjustment) -> AdjustmentInfo:
    detail = given.detail
    return AdjustmentInfo(
        given.id, given.entrant, detail.period, detail.score, detail.reason, given.is_withdrawn
    )


async def add(access: Access, query: PeriodQuery, body: NewAdjustment) -> AdjustmentInfo:
    """Give an entrant of a derived board a penalty or a bonus in one period."""
    board, player = access.board, fields.identifier(body.player)
    if not board.rules.from_:
        raise Refusal(
            "conflict", f"board is {quoted(board.name)}: it is not made from others, so correct a score"
        )
    if not (units := to_units(body.amount, board.rules.decimals, "amount")):
        raise Invalid(
            f"amount is {quoted(body.amount)}: expected a number that does not round to 0", "amount"
        )
    if not (reason := fields.text(body.reason, "reason", _LONGEST_REASON).strip()):
        raise Invalid("reason is empty: expected a few words, which spectators will see", "reason")
    key = None if fields.unset(body.id) else fields.identifier(body.id, "id")
    period = await _ranked_in(access, Scope(window=query.window, period=query.period), player)
    if not board.adjusted:
        await access.revision.revise(replace(board, adjusted=True))
        access.revision.start_over()
    entrant = player if board.ranks_groups else stand_ins.across_boards(player)
    async with locked_unread(access, entrant) as action:
        given = await access.revision.recorded(adjustment_rows.of, board, [entrant])
        if repeated := [each for each in given if key and each.detail.key == key]:
            return _info(repeated[0])
        if sum(each.detail.period == period and not each.is_withdrawn for each in given) >= _MOST:
            raise Refusal("conflict", f"player is {quoted(player)}: they have {_MOST} of these already")
        detail = Detail(period, from_units(units, board.rules.decimals), reason, key)
        line = audit.line(access, ADJUST, **asdict(detail))
        await action.commit([], [Note(entrant, line)])
    return _info(Adjustment(line.id, entrant, detail, False, False))


async def _ranked_in(access: Access, scope: Scope, player: str) -> str:
    """The name of the period. The player's first score may only just have been acknowledged."""
    ranking = access.ranking(scope)
    if not (await ranking.find([player.encode()]))[1]:
        await access.backend.features.catch_up(access.revision)
        if not (await ranking.find([player.encode()]))[1]:
            raise Refusal("unranked", f"player is {quoted(player)}: they have no score here")
    return ranking.period.name


async def withdraw(access: Access, id: str) -> AdjustmentInfo:
    """Take a penalty or a bonus back. Repeating this changes nothing."""
    board, revision = access.board, access.revision
    if line := await revision.recorded(recorded_audit.line, board.id, id):
        async with locked_unread(access, line.player) as action:
            for given in await revision.recorded(adjustment_rows.of, board, [line.player]):
                if given.id == id:
                    if not given.is_withdrawn:
                        await action.commit([], [_withdrawal(access, given)])
                    return _info(given._replace(is_withdrawn=True))
    raise Refusal("not_found", f"id is {quoted(id)}: this board has no such penalty or bonus")


def _withdrawal(access: Access, given: Adjustment) -> Note:
    detail = replace(given.detail, key=given.id)
    return Note(given.entrant, audit.line(access, UNDO, [given.id], **asdict(detail)))


async def merge(access: Access, giver: str, taker: str) -> bool:
    """Those of open periods go along with the scores. Returns whether there were any.

    The taker's lines have the same ids at every try, so a merge that is taken up again doubles none.
    """
    board = access.board
    if not board.adjusted or board.ranks_groups:
        return False
    async with locked_unread(access, giver) as giving:
        given = await access.revision.recorded(adjustment_rows.of, board, [giver])
        if moving := [each for each in given if not each.is_withdrawn and board.is_open(each.detail.period)]:
            async with locked_unread(access, taker) as taking:
                await taking.commit([], [_copy(access, each, taker) for each in moving])
            await giving.commit([], [_withdrawal(access, each) for each in moving])
    return bool(moving)


def _copy(access: Access, given: Adjustment, taker: str) -> Note:
    """It keeps the time with which its id starts."""
    same_id = given.id[:14] + blake2b(f"{given.id} {taker}".encode(), digest_size=10).hexdigest()
    return Note(taker, replace(audit.line(access, ADJUST, **asdict(given.detail)), id=same_id))
