"""Which replays are kept: those of held scores, and those behind an entry in the first places.

An entry that has one says so in its rung, so every read, view and copy shows that at no cost. Once a period
is final its entries stay as they are, and keep their replays.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from live.auth.callers import OWNER
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.record import boards
from live.record.by_player import held, players, replays
from live.record.sql.database import Transaction
from live.service.current.access import Access
from live.service.current.locking import Action, locked
from live.service.current.revision import Revision
from live.service.reads.opening import open_ranking


async def _leading(
    revision: Revision, addresses: Iterable[Address], wanted: Collection[str]
) -> dict[tuple[str, int], bool]:
    """For these players' entries in the first places, by player and time, whether they are all marked."""
    board, layout, found = revision.board, revision.board.layout, dict[tuple[str, int], bool]()
    for address in addresses if board.rules.replays else ():
        ranking = open_ranking(revision, board.calendar.named(address.period), address)
        for row in (await ranking.find([player.encode() for player in wanted]))[1]:
            if board.rules.replays and row.rank <= board.rules.replays.top:
                key = layout.player(row.rung).decode(), layout.time(row.rung)
                found[key] = found.get(key, True) and layout.has_replay(row.rung)
    return found


class Worth(NamedTuple):
    """The times of a player's attempts whose replays are kept."""

    leading: set[int]
    held: list[int]
    """Oldest first."""


async def worth_keeping(access: Access, action: Action) -> Worth:
    board, player = access.board, action.player
    waiting = await access.revision.recorded(held.of_player, board.id, player) if board.rules.replays else []
    whole = [address for address in action.results if not address.group and board.can_change(address)]
    leading = await _leading(access.revision, whole, [player])
    return Worth({at for _, at in leading}, [row.at for row in waiting])


async def mark(access: Access, action: Action, replayed: Collection[int]) -> None:
    """Ends the action by making the player's entries say which have one: those with these times."""
    layout, changes = access.board.layout, {}
    for address, result in action.results.items():
        marked = layout.marked(result, layout.time(result) in replayed)
        if marked != result and access.board.can_change(address):
            changes[address] = marked
    await action.commit(action.puts(changes))


def _open_rankings(db: Transaction, board: Board) -> list[Address]:
    periods = filter(board.is_open, (period.name for period in boards.periods(db, board.id)))
    return [Address(period, "", public) for period in periods for public in {False, bool(board.frozen_since)}]


async def prune(revision: Revision) -> None:
    """Drops those that are no longer kept. Only players who seem to have any are locked."""
    board, read = revision.board, revision.backend.record.read
    if not (stored := await read(replays.unsettled, board.id)):
        return
    leading = await _leading(revision, await read(_open_rankings, board), stored)
    doubted = {
        (player, at) for player, times in stored.items() for at in times if not leading.get((player, at))
    }
    if board.rules.replays:
        waiting = await read(held.of_players, board.id, {player for player, _ in doubted})
        doubted -= {(row.player, row.at) for row in waiting}
    for player in sorted({player for player, _ in doubted}):
        await _prune_player(Access(OWNER, revision), player)


async def _prune_player(access: Access, player: str) -> None:
    """Files go last. If that is cut short, the next look finds them again."""
    board, record = access.board, access.backend.record
    async with locked(access, player) as action:
        if (await record.read(players.facts, board.id, player)).banned:
            return
        stored = await record.read(replays.times, board.id, player)
        final = _in_final_periods(board, action.results)
        kept = stored & final.union(*await worth_keeping(access, action))
        await mark(access, action, kept)
        await record.write(replays.sort_out, board.id, player, stored - kept, stored & final)


def _in_final_periods(board: Board, results: Mapping[Address, bytes]) -> set[int]:
    marked = (result for address, result in results.items() if not board.can_change(address))
    return {board.layout.time(result) for result in marked if board.layout.has_replay(result)}
