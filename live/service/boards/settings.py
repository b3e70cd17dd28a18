"""Making, changing, listing, freezing and deleting boards."""

import asyncio
import time
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from live import wire
from live.errors import Refusal, quoted
from live.ranking import updates
from live.record import boards, documents
from live.service import tokens
from live.service.current.access import Access, Call
from live.service.current.revision import PATIENCE, Revision
from live.wire import BoardInfo, Limit, Rules

_FREEZE_PATIENCE = 15


async def put(call: Call, board: str, body: dict[str, Any]) -> BoardInfo:
    """Create a board, or change the fields given."""
    backend, deadline, revision = call.backend, time.monotonic() + PATIENCE, None
    while not revision:
        changed = await backend.catalog.use_if_there(board, partial(_change, call, body))
        revision = changed or await _create(call, board, body)
    if backend.clock.now() >= revision.board.freezes_at:
        revision = await backend.catalog.use(board, backend.catalog.take_steps)
    while revision.board.resharding and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
        if not (current := await backend.catalog.fresh(board)):
            break
        revision = current
    return revision.board.info()


async def _create(call: Call, name: str, patch: dict[str, Any]) -> Revision | None:
    backend, now = call.backend, call.backend.clock.now()
    new = updates.created(name, updates.patched(Rules(), patch, now), now)
    return await backend.catalog.create(await backend.features.fit(backend, call.caller, None, new, True))


async def _change(call: Call, patch: dict[str, Any], revision: Revision) -> Revision:
    board, now = revision.board, call.backend.clock.now()
    rules = updates.patched(board.rules, patch, now)
    if rules == board.rules:
        await revision.settle()
        return revision
    field = updates.ranking_change(board.rules, rules)
    changed = updates.with_rules(board, rules, now, empty=bool(field))
    fit = partial(call.backend.features.fit, call.backend, call.caller, board, changed)
    if not field:
        return await revision.revise(await fit(afresh=False))
    if not (board.frozen_since or await revision.recorded(boards.holds_scores, board.id)):
        changed, paused = await fit(afresh=True), await revision.pause()
        if not await paused.recorded(boards.holds_scores, board.id):
            # Writers stay paused until the tables have dropped the past, or their first scores would go too.
            changed = replace(changed, revision=paused.board.revision, paused_until=paused.board.paused_until)
            return await (await paused.revise(changed, afresh=True)).resume()
        await paused.resume()
    state = "is frozen" if board.frozen_since else "holds scores"
    raise Refusal(
        "conflict", f"{field} is {quoted(patch.get(field))}: that cannot change while the board {state}"
    )


async def get(access: Access) -> BoardInfo:
    """A board's settings."""
    return access.board.info()


class Deleted(Struct):
    deleted: bool


async def delete(access: Access) -> Deleted:
    """Delete a board, with its history and archive files."""
    # Its tokens would otherwise reach the next board of this name.
    await tokens.revoke_named(access.backend, lambda link: set(link.boards) == {access.board.name})
    for feature in access.backend.features:
        await feature.before_deleting(access.revision)
    await access.revision.delete()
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
    families = await call.backend.record.read(documents.families_among, [board.board for board in page])
    return wire.BoardList(page, page[-1].board if len(found) > query.limit else None, families)


async def freeze(access: Access) -> BoardInfo:
    """Hide every later score from all but hosts."""
    backend, revision = access.backend, access.revision
    if not (revision.board.frozen_since or revision.board.freezing):
        await backend.features.catch_up(revision)
        revision = await revision.revise(replace(revision.board, freezing=True))
    revision = await backend.catalog.take_steps(revision, _FREEZE_PATIENCE)
    if not revision.board.frozen_since:  # It is paused, or being resharded.
        revision.start_over()
    await revision.settle()
    return revision.board.info()


async def thaw(access: Access) -> BoardInfo:
    """Show everything."""
    revision, board = access.revision, access.board
    if board.frozen_since or board.freezing:
        rules = replace(board.rules, freeze_at=None)
        revision = await revision.revise(
            replace(board, rules=rules, frozen_since=0, freezing=False, copy="dropping")
        )
    await revision.settle()
    return revision.board.info()
