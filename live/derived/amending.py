"""Passes a host's amendment of a source's final period on to the same period of a derived board."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from live.auth.callers import OWNER
from live.batching import in_parts
from live.derived.arithmetic import Entrant, Formula, Round
from live.derived.tables import (
    adjustment_rows,
    field_rows,
    link_rows,
    part_rows,
    past_rows,
    place_rows,
    source_reads,
    work_queue,
)
from live.derived.tables.place_rows import Reading
from live.derived.tables.work_queue import Amendment, Naming, NewTotal, PartKey, Revising, TotalKey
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


async def have_come_by_all_ways(backend: Backend, board: Board, sources: Iterable[str]) -> bool:
    """Whether no amendment is still on its way, from a family or through the boards that feed this one.

    Each level is looked at once the tables have all that the level before it has sent.
    """
    families = await backend.record.read(audit.removing)
    if any(patterns.reach(families, source) for source in sources):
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
    period, formula = revised.period, past_rows.when_final(db, board, revised.period)
    if not formula:
        return None
    before = field_rows.counted(db, board.id, formula, period)
    followed = [] if formula.rule.last else [each for each in amendments if each.source in formula.sources]
    followed = [each for each in followed if not has_outlasted(sources[each.source], board, period)]
    changed = {*_exchange(db, board, formula, followed, sources, readings), *adjusted(db, board, amendments)}
    if revised.cause == ERASURE or not changed:
        return None
    fields = field_rows.counted(db, board.id, formula, period)
    if any(field_rows.differ(formula, before[each], fields[each]) for each in {*before, *fields}):
        changed.update(part_rows.total_keys_in(db, board.id, period))
    entrants = {key: Entrant(parts) for key, parts in part_rows.of(db, board.id, sorted(changed)).items()}
    earlier = (total for each in unsent if each.revised.period == period for total in each.totals)
    coming, totals = {(total.player, total.group): total.result for total in earlier}, []
    for total_key, entrant in adjustment_rows.added_to(db, board, entrants).items():
        result, (player, rung) = (
            formula.result(entrant, fields[total_key.address]),
            _entry(db, board, total_key),
        )
        if result != (standing := coming.get((player, total_key.group), board.layout.stored(rung))):
            totals.append(NewTotal(player, result, bool(standing), total_key.group))
    return Revising(revised, totals) if totals else None


def has_outlasted(source: Board, board: Board, period: str) -> bool:
    """Whether it went on after the board had closed, so that its results hold scores that must not count."""
    return board.closes < source.calendar.named(period).end


def _exchange(
    db: Transaction,
    board: Board,
    formula: Formula,
    amendments: Sequence[Amendment],
    sources: Mapping[int, Board],
    readings: Mapping[PartKey, Reading],
) -> part_rows.Changed:
    keys = {key for each in amendments for key in part_keys(each)}
    own, placings = {key: readings[key] for key in keys}, {}
    if formula.rule.points:
        rounds = {Round(each.source, each.revised.period) for each in amendments}
        unplaced = {key for round in rounds for key in place_rows.unplaced(db, board.id, round)} - keys
        placed = own | source_reads.readings(db, formula, sources, unplaced)
        placings = place_rows.move(db, board.id, formula, placed)
    return part_rows.exchange(db, board.id, formula, own, placings)


def read(
    db: Transaction, board: Board, sources: Mapping[int, Board], amendments: Sequence[Amendment]
) -> dict[PartKey, Reading]:
    """Each period is read by the rule that it became final under."""
    by_period, readings = defaultdict[str, list[PartKey]](list), dict[PartKey, Reading]()
    for each in amendments:
        by_period[each.revised.period] += part_keys(each) if each.source != board.id else []
    for period, keys in by_period.items():
        if formula := past_rows.when_final(db, board, period):
            readings |= source_reads.readings(db, formula, sources, keys)
    return readings


def adjusted(db: Transaction, board: Board, amendments: Sequence[Amendment]) -> list[TotalKey]:
    """The entries that the penalties and bonuses among these count in."""
    own = {(each.revised.players[0], each.revised.period) for each in amendments if each.source == board.id}
    total_keys = part_rows.total_keys_of(db, board.id, {entrant for entrant, _ in own})
    return [total_key for total_key in total_keys if (total_key.entrant, total_key.period) in own]


def newcomers(amendments: Sequence[Amendment], revisings: Sequence[Revising]) -> list[Naming]:
    """Those whom an amendment gives their first entry in a period, and who may need a name."""
    new = {total.player for revising in revisings for total in revising.totals if not total.replaces_one}
    return [
        Naming(source, player, "joined")
        for source, revised in amendments
        for player in new & {*revised.players}
    ]


def _entry(db: Transaction, board: Board, total_key: TotalKey) -> tuple[str, bytes]:
    """The entrant's id here, which for a stand-in may have a number after it, and their rung if any."""
    entrant, period, group = total_key
    sql = """SELECT player, member FROM entries
        WHERE board = ? AND period = ? AND player BETWEEN ? AND ? AND grp = ?"""
    last = entrant + "-~" if entrant.startswith(ERASED) and not board.ranks_groups else entrant
    return next(iter(db.rows(sql, board.id, period, entrant, last, group)), (entrant, b""))


async def send(revision: Revision, revising: Revising) -> None:
    revised, by_player = revising.revised, defaultdict[str, list[NewTotal]](list)
    for total in revising.totals:
        by_player[total.player].append(total)
    players, amend = [*by_player], partial(_amend, Access(OWNER, revision), revised.period)
    for some in in_parts([*by_player.values()], _AT_ONCE):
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


async def _amend(access: Access, period: str, totals: Sequence[NewTotal]) -> None:
    """For one player. An entry that has gone meanwhile has been erased, and must not come back."""
    async with locked(access, totals[0].player) as action:
        changes: dict[Address, bytes] = {}
        for total in totals:
            address = Address(period, total.group)
            standing = action.results.get(address, b"")
            if standing != total.result and (standing or not total.replaces_one):
                changes[address] = changes[address._replace(public=bool(access.board.frozen_since))] = (
                    total.result
                )
        if changes:
            await action.commit(action.puts(changes))
