"""Beginning a family's roster, and making it known to the family's boards.

A board reads only the rosters that its own document names, so one whose families have none pays nothing.
"""

from collections.abc import Iterable, Iterator
from functools import partial

from msgspec.structs import replace

from live.ranking import fields, updates
from live.ranking.board import GUESTS, Board, decode_board
from live.record import boards
from live.record.boards import Stored
from live.service.backend import Backend
from live.service.current.revision import Revision
from live.store.documents import BoardChange
from live.wire import Rules

_TOLD_AT_ONCE, _BYTES_AT_ONCE = 50, 50_000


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
    has_told = True
    while has_told:  # A board that changed meanwhile was passed over.
        await backend.tables.wait_for_all_logged()
        has_told, after = False, ""
        while page := await backend.record.read(boards.within, prefix, after, _TOLD_AT_ONCE):
            some = [*_first_bytes(page)]
            has_told |= await _tell(backend, prefix, some)
            after = some[-1].name


def _first_bytes(page: Iterable[Stored]) -> Iterator[Stored]:
    """Every write waits behind these documents, and a logo or a list of denied words makes one large."""
    room = _BYTES_AT_ONCE
    for stored in page:
        yield stored
        if (room := room - len(stored.document)) <= 0:
            return


async def _tell(backend: Backend, prefix: str, some: Iterable[Stored]) -> bool:
    """Returns whether any had yet to be told. The other shards of those that know are brought up to date."""
    changes = []
    for stored in some:
        board = decode_board(stored.document)
        if prefix not in board.families:
            told = with_families(board, {*board.families, prefix}).revised(backend.clock.now())
            changes.append(BoardChange(stored.document.encode(), told, stored.due))
        elif board.generation.shards > 1:
            await backend.catalog.use_if_there(board.name, Revision.settle)
    await backend.documents.put_boards(changes)
    return bool(changes)


def with_families(board: Board, families: set[str]) -> Board:
    return replace(board, families=tuple(sorted(families, key=len, reverse=True)))
