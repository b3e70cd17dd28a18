"""A family's roster, and the held scores, log and attempts of all its boards as one list each."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from operator import attrgetter
from typing import TypeVar

from msgspec.structs import replace

from live.batching import in_parts
from live.ranking import fields, patterns
from live.ranking.attempts import PublicId, no_such
from live.record.by_player import audit as recorded_audit
from live.record.by_player import held as recorded_held
from live.record.by_player import whereabouts
from live.service.current.access import Access, Call
from live.service.current.several import on_each
from live.service.families.rosters import checked
from live.service.hosting import attempts, audit, held, roster
from live.wire import Outcome

Item = TypeVar("Item", held.HeldScore, audit.LogLine)

_BOARDS_AT_ONCE = 16


async def players(call: Call, board: str, query: roster.RosterQuery) -> roster.Roster:
    """The players whom the family itself has given a name, a ban or lasting groups."""
    found = await on_each(call.backend, call.caller, [checked(board)], partial(roster.listed, query=query))
    return found.get(board, roster.Roster([], None))


async def _merged(
    call: Call,
    firsts: Mapping[str, str],
    read: Callable[[Access], Awaitable[list[Item]]],
    count: int,
    newest_first: bool,
) -> list[Item]:
    """The first `count` of all boards' items. With the id of each one's first, few need be read."""
    items: list[Item] = []
    for some in in_parts(sorted(firsts, key=firsts.__getitem__, reverse=newest_first), _BOARDS_AT_ONCE):
        if len(items) == count and (firsts[some[0]] < items[-1].id) == newest_first:
            break
        for name, own in (await on_each(call.backend, call.caller, some, read, trust_cache=True)).items():
            items += [replace(item, board=name) for item in own]
        items = sorted(items, key=attrgetter("id"), reverse=newest_first)[:count]
    return items


async def held_scores(call: Call, board: str, query: held.HeldQuery) -> held.HeldList:
    """Undecided submissions on every board of the prefix, oldest first."""
    queues = await call.backend.recorded(recorded_held.on_each, checked(board), query.after, query.player)

    async def read(access: Access) -> list[held.HeldScore]:
        return (await held.listed(access, replace(query, limit=query.limit + 1))).held

    firsts = {name: queue.first for name, queue in queues.items() if queue.first}
    found = await _merged(call, firsts, read, query.limit + 1, newest_first=False)
    page, total = found[: query.limit], sum(queue.total for queue in queues.values())
    return held.HeldList(page, total, page[-1].id if len(found) > query.limit else None)


async def decide(call: Call, board: str, id: str, body: held.Decision) -> Outcome:
    """The same, on whichever board of the prefix holds it."""
    if name := await call.backend.recorded(whereabouts.board_with, checked(board), "held", id):
        return await call.on(name, held.decide, id, body)
    raise held.no_such(id)


async def log(call: Call, board: str, query: audit.LogQuery) -> audit.Log:
    """The family's own lines, and those of every board of the prefix."""
    wanted = query.wanted(with_echoes=False)
    firsts = await call.backend.recorded(recorded_audit.newest_on_each, checked(board), wanted)
    read = partial(audit.lines, wanted=wanted, limit=query.limit + 1)
    return audit.Log.of(await _merged(call, firsts, read, query.limit + 1, newest_first=True), query.limit)


async def undo(call: Call, board: str, id: str) -> attempts.Undone:
    """The same, on whichever board of the prefix has that line."""
    if name := await call.backend.recorded(whereabouts.board_with, checked(board), "actions", id):
        return await call.on(name, attempts.undo, id)
    raise audit.no_such_line(id)


async def attempts_of(call: Call, board: str, query: attempts.AttemptsQuery) -> attempts.AttemptList:
    """A player's attempts on every board of the prefix, newest first."""
    player, with_history = fields.identifier(query.player), []

    async def read(access: Access) -> list[attempts.Listed]:
        if access.board.rules.from_ or access.board.is_roster:
            return []
        with_history.append(access.board.rules.history)
        return await attempts.page(access, player, query)

    names = await call.backend.recorded(whereabouts.holding, player, [checked(board)])
    found = await on_each(call.backend, call.caller, names, read)
    merged = [
        each._replace(info=replace(each.info, board=name)) for name, own in found.items() for each in own
    ]
    return attempts.AttemptList.of(player, merged, query.limit, all(with_history))


async def edit(call: Call, board: str, id: str, body: attempts.Edit) -> attempts.AttemptInfo:
    """The same, on whichever board of the prefix has it."""
    name = PublicId.parse(id).board
    if patterns.is_prefix(name) or not patterns.reach([checked(board)], name):
        raise no_such(id)
    return replace(await call.on(name, attempts.put, id, body), board=name)
