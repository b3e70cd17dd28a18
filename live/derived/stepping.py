"""One step of a derived board: read what changed at its sources, add it up, and send the results."""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple

from live.ranking.board import Board
from live.ranking.derived import Formula
from live.ranking.derived_commands import Forget, TakeName, Total
from live.record import derived_parts, derived_reading, derived_work
from live.record.database import Transaction
from live.record.derived_parts import Reading
from live.record.derived_reading import Agenda
from live.record.derived_sources import Link
from live.record.derived_work import Changes, Naming, Queued, Spot
from live.service.backend import Backend
from live.service.catalog import CachedBoard
from live.service.sending import to_players
from live.store.connection import Stale


class _Sending(NamedTuple):
    totals: list[Total]
    names: list[Naming]
    forgotten: list[Forget]
    reminders: list[Queued]
    """Tasks that have all this sent again, unless they are finished."""


async def step(backend: Backend, known: CachedBoard) -> None:
    record, board = backend.record, known.board
    agenda = await record.read(derived_reading.agenda, board.id)
    if not agenda.done:
        return
    changes, links = agenda.changes, agenda.links
    formula = Formula(board, {source: link.name for source, link in links.items()})
    open_periods = {*filter(board.is_open, {spot.period for spot in changes.spots})}
    spots = [spot for spot in changes.spots if spot.period in open_periods]
    read = {each.source for each in (*spots, *changes.names)}  # type: ignore[attr-defined]
    needed = {source: links[source] for source in read & links.keys()}

    sources = await _sources(backend, needed, cached=True)
    readings = await record.read(derived_reading.readings, formula, sources, spots)
    await _confirm(backend, needed, sources)
    sending = await record.write(_add_up, board, formula, agenda, readings)

    names: list[TakeName] = []
    if sending.names:
        names = await record.read(derived_reading.names, sources, sending.names)
        await _confirm(
            backend, {n.source: needed[n.source] for n in sending.names if n.source in needed}, sources
        )
    # Names go first, so that no view shows a newcomer by id.
    commands: list[TakeName | Total | Forget] = [*names, *sending.totals, *sending.forgotten]
    if commands:
        await to_players(backend, known, commands)
    if sending.reminders:
        await record.write(derived_work.finish, board.id, sending.reminders)


async def _sources(backend: Backend, links: Mapping[int, Link], cached: bool) -> dict[int, Board]:
    """Raises Stale if one has been deleted, frozen or thawed, as a review is then on its way."""
    catalog = backend.catalog
    known = {source: catalog.cached(link.name) if cached else None for source, link in links.items()}

    def is_as_linked(source: int) -> bool:
        found = known[source]
        return bool(
            found and (found.board.id, found.board.frozen_since) == (source, links[source].frozen_since)
        )

    doubted = [source for source in links if not is_as_linked(source)]
    known.update(zip(doubted, await asyncio.gather(*(catalog.fresh(links[s].name) for s in doubted))))
    if not all(map(is_as_linked, doubted)):
        raise Stale
    return {source: found.board for source, found in known.items() if found}


async def _confirm(backend: Backend, links: Mapping[int, Link], read_as: Mapping[int, Board]) -> None:
    """A hidden score can reach the tables before its board's freeze does, so Redis is asked after a read."""
    for source, board in (await _sources(backend, links, cached=False)).items():
        if board.revision != read_as[source].revision:
            raise Stale


def _add_up(
    db: Transaction, board: Board, formula: Formula, agenda: Agenda, readings: Mapping[Spot, Reading]
) -> _Sending:
    derived_work.hold(db, board.id, board.claim)
    changes = agenda.changes
    changed = derived_parts.exchange(db, board.id, formula, readings)
    left = [spot for spot in changes.spots if spot.source not in agenda.links and spot not in readings]
    derived_parts.drop_final(db, board.id, left, [])
    _erase_from_final_periods(db, board, agenda)
    for slot in *changes.slots, *derived_parts.slots_of(db, board.id, changes.erased_here):
        if board.is_open(slot.period):
            changed.setdefault(slot, [])
    results = derived_parts.results(db, board.id, formula, changed)

    names, erased = [], []
    if not formula.by_group:
        firsts = (new for exchanges in changed.values() for old, new in exchanges if new and not old)
        names = [
            *dict.fromkeys(Naming(part.source, part.player, "joined") for part in firsts),
            *changes.names,
        ]
        remaining = {slot.entrant for slot in derived_parts.slots_of(db, board.id, changes.erased_at_source)}
        erased = sorted(set(changes.erased_at_source) - remaining)

    unsent = Changes(slots=[*results], names=names, erased_at_source=erased)
    reminders = derived_work.add(db, board.id, [unsent] if unsent else [], min(q.since for q in agenda.done))
    for rest in agenda.unfinished:
        derived_work.add(db, board.id, [rest.task], rest.since)
    derived_work.finish(db, board.id, agenda.done)
    totals = [Total(entrant, period, result) for (entrant, period), result in results.items()]
    return _Sending(totals, names, [*map(Forget, erased)], reminders)


def _erase_from_final_periods(db: Transaction, board: Board, agenda: Agenda) -> None:
    """In open periods, an erasure is followed like any other change."""
    for player in {*agenda.changes.erased_at_source, *agenda.changes.erased_here}:
        spots = derived_parts.spots_of(db, board.id, [(source, player) for source in agenda.links])
        final = [spot for spot in spots if not board.is_open(spot.period)]
        slots = [
            slot for slot in derived_parts.slots_of(db, board.id, [player]) if not board.is_open(slot.period)
        ]
        derived_parts.make_anonymous(db, board.id, final)
        derived_parts.drop_final(db, board.id, final, slots)
