"""The recorder makes a family's boards follow its log, line by line.

Scores read the roster for themselves. This is for what boards hold already: a ban takes entries out, a name
replaces the one that shows, and results move to a team. Each board does that as if a host had asked it.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from live.auth.callers import ADMIN, OWNER, Caller
from live.batching import in_parts
from live.errors import Refusal, Unavailable
from live.ranking import patterns, stand_ins
from live.ranking.player_commands import Enrol, Rename
from live.record import boards
from live.record.by_player import audit, players, whereabouts
from live.record.by_player.audit import ECHO, Logged
from live.record.sql.database import Transaction
from live.record.upkeep import recorders
from live.runner import Turn
from live.service.backend import Backend
from live.service.current.access import Access
from live.service.current.revision import Revision
from live.service.current.several import on_each
from live.service.families import inheriting, rosters
from live.service.hosting import bans, teams
from live.wire import MAX_PAGE

_LINES_AT_ONCE = 1000
_BOARDS_IN_A_STEP = 50
_PATIENCE = 25
_UNTIL_THE_NEXT_TRY = 0.5


async def wait(roster: Revision) -> None:
    """Until the family's boards have followed all that its log holds by now."""
    owed = await roster.recorded(audit.spreading_span, roster.board.id)
    read, deadline = roster.backend.record.read, time.monotonic() + _PATIENCE
    while owed and (left := await read(audit.spreading_span, roster.board.id)) and left.start < owed.stop:
        if time.monotonic() > deadline:
            raise Unavailable("This is stored, but some of the family's boards have yet to follow")
        await asyncio.sleep(0.01)


async def spread(backend: Backend, roster: int, prefix: str, turn: Turn) -> None:
    while lines := await backend.record.read(audit.spreading, roster, _LINES_AT_ONCE):
        # A score that was planned before these lines is now either in the tables, or will be planned again.
        found = await backend.catalog.use_if_there(
            prefix, partial(inheriting.read, players=[lines[0].player])
        )
        for reading in found.readings if found else ():
            await backend.documents.fence(reading)
        for _, run in groupby(lines, lambda line: (line.action, line.actor)):
            alike = [*run]
            await backend.tables.wait_for_all_logged()
            await _spread_run(backend, prefix, alike, turn)
            await backend.record.write(audit.note_spread, roster, alike)


async def _spread_run(backend: Backend, prefix: str, lines: Sequence[Logged], turn: Turn) -> None:
    """A board that cannot be written to just now holds up the family's later lines, but no other board."""
    caller = Caller(ADMIN, ("*",), ECHO, lines[0].actor)
    left = await backend.record.read(_concerned, prefix, lines)

    async def follow(access: Access) -> None:
        await _follow(access, left[access.board.name])

    async def on(name: str) -> None:
        try:
            await on_each(backend, caller, [name], follow, trust_cache=True)
        except Unavailable:
            return
        except Refusal:
            pass  # The line has no meaning on this board, as when it names a period that the board lacks.
        del left[name]

    while left:
        # A board stays banned while an inner family's roster is, so those go first, from the outside in.
        for inner in sorted(filter(patterns.is_prefix, left), key=len):
            await on(inner)
        for some in in_parts([] if any(map(patterns.is_prefix, left)) else [*left], _BOARDS_IN_A_STEP):
            await asyncio.gather(*map(on, some))
            await turn.again()
        await turn.again(_UNTIL_THE_NEXT_TRY if left else 0)


def _concerned(db: Transaction, prefix: str, lines: Sequence[Logged]) -> dict[str, list[Logged]]:
    """By board, those of these lines that it has to follow. They all have the same action."""
    action, found = lines[0].action, defaultdict[str, list[Logged]](list)
    if action in ("rename", "enrol", "move"):
        by_player = defaultdict[str, list[Logged]](list)
        for line in lines:
            by_player[line.player].append(line)
        for name, own in whereabouts.of_many(db, prefix, by_player, with_entries=action != "enrol").items():
            found[name] = [line for player in sorted(own) for line in by_player[player]]
    else:
        for line in lines:
            names = {*whereabouts.banning(db, line.player, [prefix])} if action != "remove" else set()
            if action == "unban":
                erased = stand_ins.of_a_ban(line.player, recorders.ban_key(db))
                names |= {*whereabouts.banning(db, erased, [prefix])}
            else:
                names = {*whereabouts.holding(db, line.player, [prefix])} - names
            for name in names:
                found[name].append(line)
    found.pop(prefix, None)
    return dict(found)


async def _follow(access: Access, lines: Sequence[Logged]) -> None:
    action, board = lines[0].action, access.board
    if board.rules.from_:
        await access.revision.confirm()
    elif action == "rename":
        await access.revision.send(
            [Rename(line.player, line.details["name"], line.details["pin"]) for line in lines]
        )
    elif action in ("enrol", "move"):
        lines = [line for line in lines if line.details.get("since", 0) <= board.created]
        await access.revision.confirm()
        await access.revision.send([Enrol(line.player, ()) for line in lines])
        if action == "move" and not board.has_league:
            await teams.move_results(access, {line.player: line.details["team"] for line in lines})
    else:
        for line in lines:
            if action == "ban":
                await bans.ban(access, bans.Whom(line.player))
            elif action == "unban":
                await bans.lift(access, line.player, only_if_banned=True)
            else:
                await bans.remove(access, bans.RemoveQuery(line.player, **line.details["query"]))


async def join_late(revision: Revision) -> Revision:
    """For a board that was made while its roster was begun. Names and groups come with the next score."""
    board, backend = revision.board, revision.backend
    families = {*(await backend.record.read(boards.rosters_over, [board.name]))[board.name]}
    if families <= {*board.families}:
        return revision
    revision = await revision.revise(rosters.with_families(board, families))
    for some in in_parts([*await revision.recorded(players.entered, board.id, "", 10 * MAX_PAGE)], MAX_PAGE):
        for facts in (await inheriting.of(revision, some)).values():
            if facts.banned:
                await bans.ban(Access(OWNER, revision), bans.Whom(facts.player))
    return revision
