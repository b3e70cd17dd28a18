"""Beginning a family's roster, and making it known to the family's boards.

A board reads only the rosters that its own document names, so one whose families have none pays nothing.
"""

import asyncio
from functools import partial

from msgspec.structs import replace

from live.batching import in_parts
from live.ranking import fields, updates
from live.ranking.board import GUESTS, Board, decode_board
from live.record import boards
from live.service.backend import Backend
from live.service.current.revision import Revision
from live.store.documents import BoardChange
from live.wire import Rules

_TOLD_AT_ONCE = 50


def checked(prefix: str) -> str:
    """`*` alone is the family of all boards."""
    if prefix != "*":
        fields.board_prefix(prefix)
    return prefix


async def begin(backend: Backend, prefix: str, rules: Rules | None = None) -> None:
    """Afterwards the roster is there, and all that is stored in it holds on every board of the prefix.

    `rules` say what players may do to it. Without them it keeps those that it has.
    """
    while not await backend.catalog.use_if_there(prefix, partial(_bring_up_to_date, rules)):
        await backend.catalog.create(
            updates.created(prefix, rules or Rules(guests=prefix == GUESTS), backend.clock.now())
        )


async def _bring_up_to_date(rules: Rules | None, roster: Revision) -> bool:
    board = roster.board
    if not board.announced:
        await _announce(roster.backend, board.name)
    wanted = replace(board, announced=True, rules=rules or board.rules)
    if wanted != board:
        await roster.revise(wanted)
    return True


async def _announce(backend: Backend, prefix: str) -> None:
    """A board that is made from now on finds the roster by itself, or the janitor tells it."""
    while True:
        await backend.tables.wait_for_all_logged()
        changes, sharded = list[BoardChange](), list[str]()
        for some in in_parts(await backend.record.read(boards.within, prefix), _TOLD_AT_ONCE):
            await backend.take_turn()
            for stored in some:
                board = decode_board(stored.document)
                sharded += [board.name] if board.generation.shards > 1 else []
                if prefix not in board.families:
                    told = with_families(board, {*board.families, prefix}).revised(backend.clock.now())
                    changes.append(BoardChange(stored.document.encode(), told, stored.due))
        if not changes:
            await asyncio.gather(*(backend.catalog.use_if_there(name, Revision.settle) for name in sharded))
            return
        await asyncio.gather(*map(backend.documents.put_boards, in_parts(changes, _TOLD_AT_ONCE)))


def with_families(board: Board, families: set[str]) -> Board:
    return replace(board, families=tuple(sorted(families, key=len, reverse=True)))
