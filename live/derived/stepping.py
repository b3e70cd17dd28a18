"""One step of a derived board: read what changed at its sources, add it up, and send the results."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from live.clock import SECOND
from live.derived import amending
from live.derived.arithmetic import Formula
from live.derived.commands import Forget, Restate, TakeName, Total
from live.derived.recipes import Recipe
from live.derived.rolling import feeds_an_open_period, may_never_begin
from live.derived.tables import (
    adjustment_rows,
    field_rows,
    link_rows,
    part_rows,
    place_rows,
    shown_rows,
    source_reads,
    tally_rows,
    work_queue,
)
from live.derived.tables.link_rows import FollowedSource
from live.derived.tables.place_rows import Reading
from live.derived.tables.source_reads import Agenda
from live.derived.tables.work_queue import STEP, Amendment, Changes, Naming, PartKey, PutOff, Queued, Revising
from live.ranking.board import Board
from live.record import boards
from live.record.sql.database import Transaction
from live.service.backend import Backend
from live.service.current.revision import Revision

_LONGEST_GATHERING = 10 * SECOND
_OVERLAPS = 3
"""New scores wait for one more lot of totals than this."""


class SourceChanged(Exception):
    """The step is to be taken again, perhaps after a review."""


class Left(Enum):
    """What a step has left to do."""

    NOTHING = auto()
    BACKLOG = auto()
    AFTERMATH = auto()
    """A few scores have moved so many other players that the step had to stop."""


class _Sending(NamedTuple):
    totals: list[Total | Restate]
    names: list[Naming]
    forgotten: list[Forget]
    revisings: list[Revising]
    reminders: list[Queued]
    """Tasks that have all this sent again, unless they are finished."""
    left: Left
    links: Mapping[int, FollowedSource]
    sources: Mapping[int, Board]
    """As they were when they were read."""


async def step(revision: Revision) -> Left:
    """In a long scan, the record works out the next totals while Redis takes the last."""
    backend, board, record = revision.backend, revision.board, revision.backend.record
    agenda = await record.read(source_reads.agenda, board.id)
    if _must_gather(board, agenda):
        if not await amending.have_come_by_all_ways(
            backend, board, (link.name for link in agenda.links.values())
        ):
            raise SourceChanged
        agenda = await record.read(source_reads.agenda, board.id)
    if not agenda.done:
        return Left.NOTHING
    sending = await _work_out(revision, agenda)
    # What a freeze shows is restated in order, which two unsent lots of totals would not be after a fault.
    for _ in range(0 if board.frozen_since else _OVERLAPS):
        if sending.left != Left.BACKLOG:
            break
        if not (agenda := await record.read(source_reads.agenda, board.id, only_scans=True)).done:
            break
        both = _send(revision, sending), _work_out(revision, agenda)
        error, following = await asyncio.gather(*both, return_exceptions=True)
        if error:
            raise error
        if isinstance(following, BaseException):
            raise following
        sending = following
    await _send(revision, sending)
    return sending.left


async def _work_out(revision: Revision, agenda: Agenda) -> _Sending:
    backend, board, record = revision.backend, revision.board, revision.backend.record
    if agenda.recipe != Recipe.of(board):
        raise SourceChanged
    changes, links = agenda.changes, agenda.links
    formula = link_rows.formula_of(board, links)
    periods = {
        each for each in {key.period for key in changes.part_keys} if feeds_an_open_period(board, each)
    }
    part_keys = [part_key for part_key in changes.part_keys if part_key.period in periods]
    counting = [part_key for part_key in part_keys if _counts(board, links, part_key)]
    changes.amendments = [each for each in changes.amendments if each.source in (*links, board.id)]
    amended = _of_final_periods(board, changes.amendments)
    read = {each.source for each in (*counting, *amended, *changes.names)}  # type: ignore[attr-defined]
    needed = {source: links[source] for source in read & links.keys()}

    sources = await _sources(backend, needed, cached=True)
    readings = dict.fromkeys(part_keys, Reading({}, {}))
    readings |= await record.read(source_reads.readings, formula, sources, counting) if counting else {}
    of_final = await record.read(amending.read, board, sources, amended) if amended else {}
    await _confirm(backend, needed, sources)
    if amended or changes.revisings:  # Totals are compared with the entries, which an earlier step has sent.
        await revision.wait_for_tables()
    return await record.write(_add_up, board, formula, agenda, sources, readings, of_final)


async def _send(revision: Revision, sending: _Sending) -> None:
    backend, board, record = revision.backend, revision.board, revision.backend.record
    names: list[TakeName] = []
    if sending.names:
        names = await record.read(source_reads.names, sending.sources, sending.names)
        named = {each.source for each in sending.names} & sending.sources.keys()
        await _confirm(backend, {source: sending.links[source] for source in named}, sending.sources)
    # Names go first, so that no view shows a newcomer by id.
    commands: list[TakeName | Total | Restate | Forget] = [*names, *sending.totals, *sending.forgotten]
    if commands:
        await revision.send_regardless(commands, as_list=True)
    for revising in sending.revisings:
        await amending.send(revision, revising)
    if sending.reminders:
        await record.write(work_queue.finish, board.id, sending.reminders)


def _must_gather(board: Board, agenda: Agenda) -> bool:
    """An action may come through several sources, and is told once. None holds the board up for long."""
    if len(agenda.links) < 2 or all(each.source == board.id for each in agenda.changes.amendments):
        return False
    return abs(time.time_ns() // 1000 - min(queued.since for queued in agenda.done)) < _LONGEST_GATHERING


def _counts(board: Board, links: Mapping[int, FollowedSource], part_key: PartKey) -> bool:
    """If not, its source has left, its day has rolled off, or the board closes before its period."""
    source, _, period = part_key
    return source in links and links[source].takes(period) and not may_never_begin(board, period)


def _of_final_periods(board: Board, amendments: Sequence[Amendment]) -> list[Amendment]:
    return [each for each in amendments if board.has_final(each.revised.period)]


async def _sources(backend: Backend, links: Mapping[int, FollowedSource], cached: bool) -> dict[int, Board]:
    """If one has been deleted, frozen, thawed or given new rules, a review is on its way."""
    catalog = backend.catalog
    revisions = {source: catalog.cached(link.name) if cached else None for source, link in links.items()}

    def is_as_linked(source: int) -> bool:
        found = revisions[source]
        return bool(found and found.board.id == source and links[source].describes(found.board))

    doubted = [source for source in links if not is_as_linked(source)]
    revisions.update(zip(doubted, await asyncio.gather(*(catalog.fresh(links[s].name) for s in doubted))))
    if not all(map(is_as_linked, doubted)):
        raise SourceChanged
    return {source: found.board for source, found in revisions.items() if found}


async def _confirm(
    backend: Backend, links: Mapping[int, FollowedSource], read_as: Mapping[int, Board]
) -> None:
    """A hidden score can reach the tables before its board's freeze does, so Redis is asked after a read."""
    for source, board in (await _sources(backend, links, cached=False)).items():
        if board.revision != read_as[source].revision:
            raise SourceChanged


def _add_up(
    db: Transaction,
    board: Board,
    formula: Formula,
    agenda: Agenda,
    sources: Mapping[int, Board],
    readings: Mapping[PartKey, Reading],
    of_final: Mapping[PartKey, Reading],
) -> _Sending:
    work_queue.hold(db, board.id, board.claim)
    changes, rest = agenda.changes, PutOff()
    of_deleted = [key for key in changes.part_keys if key.source not in agenda.links and key not in readings]
    places = place_rows.move(db, board.id, formula, readings, may_stop=True) if formula.rule.points else {}
    if formula.rule.points and (put_off := [key for key in readings if key not in places]):
        changes, erasures = changes.split_off_erasures()
        rest = PutOff(put_off)
        rest.extend(erasures)
        readings = {key: reading for key, reading in readings.items() if key in places}
    changed = part_rows.exchange(db, board.id, formula, readings, places)
    restated = [each for each in changes.restated if each.frozen_since == board.frozen_since]
    if board.frozen_since:
        counting = {key: found for key, found in readings.items() if _counts(board, agenda.links, key)}
        restated += shown_rows.follow(db, board, formula, changed, counting)
        shown_rows.erase(db, board.id, changes.erased_at_source)
    part_rows.make_anonymous(db, board.id, of_deleted)
    revisings = [*changes.revisings]
    for action in amending.by_action(_of_final_periods(board, changes.amendments)):
        revisings += filter(None, [amending.add_up(db, board, action, sources, of_final, revisings)])
    _erase_from_final_periods(db, board, agenda._replace(changes=changes))
    marked = [*changes.total_keys, *amending.adjusted(db, board, changes.amendments)]
    marked += part_rows.total_keys_of(db, board.id, changes.erased_here)
    open_periods = {*filter(board.is_open, {total_key.period for total_key in marked})}
    changed = {total_key: [] for total_key in marked if total_key.period in open_periods} | changed
    entrants = tally_rows.entrants(db, board.id, formula, changed)
    fields, field_has_changed = field_rows.follow(db, board, formula, changed, entrants)
    results = {
        total_key: formula.result(entrant, fields[total_key.address])
        for total_key, entrant in adjustment_rows.added_to(db, board, entrants).items()
    }

    names, erased = [], []
    if not formula.by_group:
        firsts = (new for exchanges in changed.values() for old, new in exchanges if new and not old)
        joined = dict.fromkeys(Naming(part.source, part.player, "joined") for part in firsts)
        names = [*joined, *changes.names, *amending.newcomers(changes.amendments, revisings)]
        remaining = {key.entrant for key in part_rows.total_keys_of(db, board.id, changes.erased_at_source)}
        erased = sorted(set(changes.erased_at_source) - remaining)

    unsent = Changes(
        total_keys=[*results], names=names, erased_at_source=erased, restated=restated, revisings=revisings
    )
    since = min(queued.since for queued in agenda.done)
    reminders = work_queue.add(db, board.id, [unsent] if unsent else [], since)
    work_queue.add(db, board.id, [rest] if rest else [], since - 1)  # It stays ahead of all the others.
    for scan in agenda.unfinished:
        work_queue.add(db, board.id, [scan.task], scan.since)
    work_queue.finish(db, board.id, agenda.done)
    totals = [Total(entrant, period, result, group) for (entrant, period, group), result in results.items()]
    if field_has_changed:
        work_queue.send_all_again(db, board.id, since)
    has_backlog = agenda.unfinished or field_has_changed or len(changes) >= STEP
    to_do = Left.AFTERMATH if rest else Left.BACKLOG if has_backlog else Left.NOTHING
    return _Sending(
        [*totals, *restated],
        names,
        [*map(Forget, erased)],
        revisings,
        reminders,
        to_do,
        agenda.links,
        sources,
    )


def _erase_from_final_periods(db: Transaction, board: Board, agenda: Agenda) -> None:
    """In open periods, an erasure is followed like any other change."""
    stand_ins = dict(agenda.changes.stand_ins)
    for player in {*agenda.changes.erased_at_source, *agenda.changes.erased_here}:
        part_keys = part_rows.part_keys_of(db, board.id, [(source, player) for source in agenda.links])
        total_keys = [] if board.ranks_groups else part_rows.total_keys_of(db, board.id, [player])
        final_parts = [key for key in part_keys if not feeds_an_open_period(board, key.period)]
        final_totals = [key for key in total_keys if not board.is_open(key.period)]
        part_rows.make_anonymous(db, board.id, _never_read_again(db, board, final_parts))
        if stand_in := stand_ins.get(player):
            part_rows.pass_to_stand_in(db, board.id, final_totals, stand_in)
        part_rows.drop_final(db, board.id, final_parts, final_totals)
        tally_rows.drop(db, board.id, final_totals)


def _never_read_again(db: Transaction, board: Board, final_parts: list[PartKey]) -> list[PartKey]:
    """No stand-in on their source will bring these parts back."""
    if board.rolls:
        return final_parts
    sources = boards.by_ids(db, {key.source for key in final_parts}) if board.rules.closes_at else {}
    linked = (key for key in final_parts if key.source in sources)
    return [key for key in linked if amending.has_outlasted(sources[key.source], board, key.period)]
