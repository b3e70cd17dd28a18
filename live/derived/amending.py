"""Passes a host's amendment of a source's final period on to the same period of a derived board."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain

from live.auth.callers import OWNER
from live.batching import in_parts
from live.derived.tables import link_rows, part_rows, past_rows, place_rows, source_reads, work_queue
from live.derived.tables.place_rows import Reading
from live.derived.tables.work_queue import Amendment, Naming, NewTotal, PartKey, Revising
from live.ranking import patterns
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.ranking.effects import ERASURE
from live.ranking.player_commands import Revise
from live.record.by_player import audit, whereabouts
from live.record.sql.database import Transaction
from live.service.backend import Backend
from live.service.current.access import Access
from live.service.current.locking import locked
from live.service.current.revision import Revision
from live.wire import ERASED

_AT_ONCE = 50


def part_keys(amendment: Amendment) -> list[PartKey]:
    return [
        PartKey(amendment.source, player, amendment.revised.period) for player in amendment.revised.players
    ]


def by_action(amendments: Sequence[Amendment]) -> list[list[Amendment]]:
    """One action comes from each of the sources that it has reached."""
    found = defaultdict[tuple[str, str, str], list[Amendment]](list)
    for each in amendments:
        found[each.revised.period, each.revised.cause, each.revised.about].append(each)
    return [*found.values()]


async def have_come_by_all_ways(backend: Backend, board: Board) -> bool:
    """Whether no amendment is still on its way, from a family or through the boards that feed this one.

    Each level is looked at once the tables have all that the level before it has sent.
    """
    families = await backend.record.read(audit.removing)
    if any(patterns.reach(families, source.board) for source in board.sources):
        return False
    for level in await backend.record.read(link_rows.derived_levels, board.id):
        await backend.tables.wait_for_all()
        if await backend.record.read(work_queue.has_amendments, level):
            return False
    await backend.tables.wait_for_all()
    return True


def add_up(
    db: Transaction,
    board: Board,
    amendments: Sequence[Amendment],
    sources: Mapping[int, Board],
    readings: Mapping[PartKey, Reading],
    unsent: Sequence[Revising],
) -> Revising | None:
    """For one action. None if no entry has to change.

    After an erasure only the parts do, as the board erases by itself.
    """
    revised = amendments[0].revised
    period, making = revised.period, past_rows.making_of(db, board, revised.period)
    followed = [each for each in amendments if making and each.source in making.followed]
    if not (making and followed):
        return None
    own = {key: readings[key] for each in followed for key in part_keys(each)}
    formula, places = making.formula, {}
    if formula.points:
        stand_ins = (place_rows.unplaced_stand_ins(db, board.id, each.source, period) for each in followed)
        unplaced = {*chain.from_iterable(stand_ins)} - own.keys()
        place_rows.move(db, board.id, source_reads.readings(db, formula, sources, unplaced))
        places = place_rows.move(db, board.id, own)
    changed = part_rows.exchange(db, board.id, formula, own, places)
    results, totals = part_rows.results_afresh(db, board.id, formula, changed), []
    coming = {t.player: t.result for each in unsent if each.revised.period == period for t in each.totals}
    for (entrant, _), result in results.items() if revised.cause != ERASURE else ():
        player, rung = _entry(db, board, period, entrant)
        if result != (standing := coming.get(player, board.layout.stored(rung))):
            totals.append(NewTotal(player, result, bool(standing)))
    return Revising(revised, totals) if totals else None


def newcomers(amendments: Sequence[Amendment], revisings: Sequence[Revising]) -> list[Naming]:
    """Those whom an amendment gives their first entry in a period, and who may need a name."""
    new = {total.player for revising in revisings for total in revising.totals if not total.replaces_one}
    return [
        Naming(source, player, "joined")
        for source, revised in amendments
        for player in new & {*revised.players}
    ]


def _entry(db: Transaction, board: Board, period: str, entrant: str) -> tuple[str, bytes]:
    """The entrant's id here, which for a stand-in may have a number after it, and their rung if any."""
    sql = "SELECT player, member FROM entries WHERE board = ? AND period = ? AND player BETWEEN ? AND ?"
    last = entrant + "-~" if entrant.startswith(ERASED) and not board.ranks_groups else entrant
    return next(iter(db.rows(sql, board.id, period, entrant, last)), (entrant, b""))


async def send(revision: Revision, revising: Revising) -> None:
    revised, players = revising.revised, [total.player for total in revising.totals]
    for some in in_parts(revising.totals, _AT_ONCE):
        amend = partial(_amend, Access(OWNER, revision), Address(revised.period))
        for error in filter(None, await asyncio.gather(*map(amend, some), return_exceptions=True)):
            raise error
    is_known = revised.about and await _has_not_been_erased(revision.backend, revised.about)
    await revision.send(
        [Revise(players[0], revised.period, players, revised.cause, revised.about if is_known else "")]
    )


async def _has_not_been_erased(backend: Backend, player: str) -> bool:
    """An erasure reaches only the events that there are by its end, and this board may be further behind."""
    return not await backend.documents.get("erasing", player) and bool(
        await backend.recorded(whereabouts.holding, player)
    )


async def _amend(access: Access, address: Address, total: NewTotal) -> None:
    """An entry that has gone since the total was worked out has been erased, and must not come back."""
    async with locked(access, total.player) as action:
        standing = action.results.get(address, b"")
        if standing != total.result and (standing or not total.replaces_one):
            copies = {address, address._replace(public=bool(access.board.frozen_since))}
            await action.commit(action.puts(dict.fromkeys(sorted(copies), total.result)))
