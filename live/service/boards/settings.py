"""Making, changing, listing, freezing and deleting boards."""

import asyncio
import time
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from live import wire
from live.clock import SECOND
from live.errors import Refusal, Unavailable, quoted
from live.ranking import updates
from live.record import boards, webhooks
from live.service import derived, tokens
from live.service.access import Access, Call
from live.service.boards import lifecycle
from live.service.catalog import PATIENCE, CachedBoard
from live.store.connection import Stale
from live.wire import BoardInfo, Limit, Rules

_FREEZE_PATIENCE = 15


async def put(call: Call, board: str, body: dict[str, Any]) -> BoardInfo:
    """Create a board, or change the fields given."""
    backend, deadline = call.backend, time.monotonic() + PATIENCE
    while True:
        try:
            known = await _put(call, board, body)
            if backend.clock.now() >= known.board.freezes_at:
                known = await lifecycle.catch_up(backend, known)
            break
        except Stale:
            if time.monotonic() > deadline:
                raise Unavailable("The board is being changed") from None
    while known.board.resharding and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
        if not (current := await backend.catalog.fresh(board)):
            break
        known = current
    return known.board.info()


async def _put(call: Call, name: str, patch: dict[str, Any]) -> CachedBoard:
    backend = call.backend
    catalog, known, now = backend.catalog, await backend.catalog.fresh(name), backend.clock.now()
    if known is None:
        new = updates.created(name, updates.patched(Rules(), patch, now), now)
        new = await derived.fitted(backend, call.caller, None, new, afresh=True)
        return await catalog.put(None, new, new.next_chore(int(backend.settings.archive_after * SECOND)))
    board, rules = known.board, updates.patched(known.board.rules, patch, now)
    if rules == board.rules:
        await catalog.settle(known)
        return known
    field = updates.ranking_change(board.rules, rules)
    changed = updates.with_rules(board, rules, now, empty=bool(field))
    if not field:
        return await catalog.put(
            known, await derived.fitted(backend, call.caller, board, changed, afresh=False)
        )
    await backend.tables.wait_for_board(known.tables())
    if not (board.frozen_since or await backend.record.read(boards.holds_scores, board.id)):
        changed = await derived.fitted(backend, call.caller, board, changed, afresh=True)
        known = await catalog.pause(known)
        if not await backend.record.read(boards.holds_scores, board.id):
            # Writers stay paused until the tables have dropped the past, or their first scores would go too.
            changed = replace(changed, revision=known.board.revision, paused_until=known.board.paused_until)
            return await catalog.resume(await catalog.put(known, changed, afresh=True))
        await catalog.resume(known)
    state = "is frozen" if board.frozen_since else "holds scores"
    raise Refusal(
        "conflict", f"{field} is {quoted(patch.get(field))}: that cannot change while the board {state}"
    )


async def get(access: Access) -> BoardInfo:
    """A board's settings."""
    await access.backend.reader.position(access.board, access.known.shards[0])
    return access.board.info()


class Deleted(Struct):
    deleted: bool


async def delete(access: Access) -> Deleted:
    """Delete a board, with its history and archive files."""
    backend, board = access.backend, access.board
    await backend.reader.position(board, access.known.shards[0])
    # These would otherwise reach the next board of this name.
    await tokens.revoke_named(backend, lambda link: set(link.boards) == {board.name})
    await backend.record.write(webhooks.delete_of_hosts, board.name)
    deleted = await backend.documents.delete_board(access.known.document, board)
    await backend.documents.retire(board, board.generation)
    await backend.tables.wait_for([deleted])
    return Deleted(True)


class ListQuery(Struct):
    limit: Limit = 1000
    after: str = ""


async def listed(call: Call, query: ListQuery) -> wire.BoardList:
    """The boards that the caller may read, by name, without their logos."""
    caller = call.caller
    patterns = () if caller.guest else caller.boards
    found = await call.backend.record.read(boards.listed, query.after, query.limit + 1, patterns)
    page = [replace(board.info(), logo=None) for board in found[: query.limit]]
    return wire.BoardList(page, page[-1].board if len(found) > query.limit else None)


async def freeze(access: Access) -> BoardInfo:
    """Hide every later score from all but hosts."""
    backend, known = access.backend, access.known
    if not (known.board.frozen_since or known.board.freezing):
        if known.board.rules.from_ and not await derived.catches_up(backend, known.board, _FREEZE_PATIENCE):
            raise Unavailable("The board is still being worked out from its sources")
        known = await backend.catalog.put(known, replace(known.board, freezing=True))
    await lifecycle.catch_up(backend, known, _FREEZE_PATIENCE)
    if not known.board.frozen_since:
        raise Stale
    await backend.catalog.settle(known)
    return known.board.info()


async def thaw(access: Access) -> BoardInfo:
    """Show everything."""
    backend, known, board = access.backend, access.known, access.board
    if board.frozen_since or board.freezing:
        rules = replace(board.rules, freeze_at=None)
        known = await backend.catalog.put(
            known, replace(board, rules=rules, frozen_since=0, freezing=False, copy="dropping")
        )
    await backend.catalog.settle(known)
    return known.board.info()
