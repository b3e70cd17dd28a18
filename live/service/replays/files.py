"""Uploading and downloading a replay."""

from typing import Annotated

from msgspec import Meta, Struct

from live.auth.callers import HOST, SUBMITTER
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields
from live.record import boards
from live.record.by_player import replays
from live.record.sql.database import Transaction
from live.service.current.access import Access
from live.service.current.locking import locked
from live.service.replays import keeping
from live.wire import Kept, Scope

Key = Annotated[str, Meta(pattern="^[0-9a-f]{1,14}$")]
"""An attempt's time: see `attempts.replay_key`."""
_MOST_HELD = 5
"""Of one player's held scores, so many of the oldest can be given one."""


class UploadQuery(Struct):
    player: str
    key: Key


async def upload(access: Access, query: UploadQuery, body: bytes) -> Kept:
    """Give an attempt its replay. The body is the file itself, and the first one stands."""
    access.check_submits()
    board, backend = access.board, access.backend
    player, at = fields.identifier(query.player), int(query.key, 16)
    if access.level < SUBMITTER:
        access.caller.check_own(board, player, ())
    if not board.rules.replays:
        raise Refusal("conflict", f"board is {quoted(board.name)}: it does not set replays")
    if not body:
        raise Invalid("The body is empty: expected the replay")
    async with locked(access, player) as action:
        stored = await backend.record.read(replays.times, board.id, player)
        worth = await keeping.worth_keeping(access, action)
        # Anyone can have a score held, so those leave half of the room to the first places.
        room = backend.settings.replay_bytes // (1 if at in worth.leading else 2)
        is_wanted = at in {*stored, *worth.leading, *worth.held[:_MOST_HELD]}
        if is_kept := is_wanted and await backend.record.write(_add, board.id, player, at, body, room):
            await keeping.mark(access, action, {*stored, at})
    if access.sees_copy():  # Any other answer would tell of a rank that the freeze hides.
        return Kept(True)
    if is_wanted and not is_kept:
        raise Refusal("replays_full", f"Replays have filled their {room:,} bytes: raise LIVE_REPLAY_BYTES")
    return Kept(is_kept)


def _add(db: Transaction, board: int, player: str, at: int, data: bytes, room: int) -> bool:
    """The janitor looks at it, so that the file is marked or dropped even if this worker dies now."""
    boards.bring_forward(db, [board], 1)
    return replays.add(db, board, player, at, data, room)


class ReplayQuery(Scope, frozen=True, kw_only=True):
    player: str
    key: Key | None = None


async def read(access: Access, query: ReplayQuery) -> bytes:
    """That of the player's entry, as the caller sees it. A host may ask for any by its key."""
    player, layout, at = fields.identifier(query.player), access.board.layout, None
    if query.key:
        access.caller.require(HOST, access.board.name)
        at = int(query.key, 16)
    else:
        _, found = await access.ranking(query).find([player.encode()])
        at = next((layout.time(row.rung) for row in found if layout.has_replay(row.rung)), None)
    if at is None or not (data := await access.backend.record.read(replays.one, access.board.id, player, at)):
        raise Refusal("not_found", f"player is {quoted(player)}: they have no replay here")
    return data
