"""Turns a derived board's next tasks into the spots to read, and reads them from its sources' rows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from live.ranking.addresses import Address, stored_id
from live.ranking.board import Board
from live.ranking.derived import Formula
from live.ranking.derived_commands import TakeName
from live.record import derived_parts, derived_sources, derived_work
from live.record.database import Transaction
from live.record.derived_parts import Reading
from live.record.derived_sources import Link
from live.record.derived_work import (
    CHANGES,
    SCANS,
    STEP,
    Changes,
    Naming,
    Queued,
    ScanParts,
    ScanSource,
    ScanTallies,
    Spot,
    Task,
    look_up,
)

_MOST_TASKS = 50


class Agenda(NamedTuple):
    """What one step does."""

    done: list[Queued]
    changes: Changes
    unfinished: list[Queued]
    """The rest of each scan that goes on."""
    links: dict[int, Link]


def agenda(db: Transaction, board: int) -> Agenda:
    planned = Agenda([], Changes(), [], derived_sources.links(db, board))
    for queued in derived_work.oldest(db, board, CHANGES, _MOST_TASKS):
        if len(planned.changes) < 2 * STEP:
            assert isinstance(queued.task, Changes)
            planned.done.append(queued)
            planned.changes.extend(queued.task)
    enough = len(planned.changes) + STEP
    for queued in derived_work.oldest(db, board, SCANS, _MOST_TASKS):
        if len(planned.changes) < enough:
            planned.done.append(queued)
            if rest := _scan(db, board, queued.task, planned):
                planned.unfinished.append(queued._replace(task=rest))
    return planned


def _scan(db: Transaction, board: int, task: Task, planned: Agenda) -> Task | None:
    """Adds a step of the scan to the agenda, and returns the rest."""
    changes = planned.changes
    match task:
        case ScanSource(source, period, thawed, after):
            # Where the source is frozen, a player who is only in its public copy counts.
            within = "entries WHERE board = ? AND period = ?"
            tables = [(within, (stored_id(source, public), period)) for public in (False, True)]
            found = _next(db, "player", tables, after)
            changes.spots += [Spot(source, player, period) for player in found]
            changes.names += [Naming(source, player, "thawed") for player in found if thawed]
        case ScanParts(source, after):
            names = "derived_parts", "derived_places"
            tables = [(f"{name} WHERE board = ? AND source = ?", (board, source)) for name in names]  # type: ignore[misc]
            found = _next(db, "player", tables, after)
            changes.spots += derived_parts.spots_of(db, board, [(source, player) for player in found])
        case ScanTallies(after):
            found = _next(db, "entrant", [("derived_tallies WHERE board = ?", (board,))], after)
            changes.slots += derived_parts.slots_of(db, board, found)
    return replace(task, after=found[-1]) if len(found) == STEP else None


def _next(
    db: Transaction, column: str, tables: Iterable[tuple[str, Sequence[object]]], after: str
) -> list[str]:
    """The next values of a column in any of these tables, each given with its condition and parameters."""
    found: set[str] = set()
    for table, parameters in tables:
        sql = f"SELECT DISTINCT {column} FROM {table} AND {column} > ? ORDER BY {column} LIMIT {STEP}"
        found.update(row[0] for row in db.rows(sql, *parameters, after))
    return sorted(found)[:STEP]


def readings(
    db: Transaction, formula: Formula, sources: Mapping[int, Board], spots: Iterable[Spot]
) -> dict[Spot, Reading]:
    """As the public sees them. A board that is not in `sources` holds nothing."""
    members: dict[Spot, dict[str, bytes]] = {spot: {} for spot in spots}
    stored = {
        (source, period): board.stored_as(Address(period, "", bool(board.frozen_since)))[1]
        for source, period in {(spot.source, spot.period) for spot in members}
        if (board := sources.get(source))
    }
    keys = [(stored[s.source, s.period], s.period, s.player) for s in members if s.source in sources]
    rows = look_up(db, "entries", "board, period, player", "abs(board), player, period, grp, member", keys)
    for source, player, period, group, member in rows:
        members[Spot(source, player, period)][group] = member
    return {
        spot: Reading(
            {
                group: formula.part(sources[spot.source], spot.player, member)
                for group, member in own.items()
                if formula.takes(group)
            },
            _rank_key(sources[spot.source], own[""]) if "" in own else b"",
        )
        for spot, own in members.items()
    }


def _rank_key(source: Board, member: bytes) -> bytes:
    return source.rank_key(source.layout.key(member))


def names(db: Transaction, sources: Mapping[int, Board], namings: Sequence[Naming]) -> list[TakeName]:
    """As the public sees them, in the order given."""
    namings = [naming for naming in namings if naming.source in sources]
    shown = {source: stored_id(source, bool(board.frozen_since)) for source, board in sources.items()}
    keys = [(copy, player) for source, player, _ in namings for copy in (source, shown[source])]
    facts = defaultdict[tuple[int, str], tuple[str, bool]](lambda: ("", False))
    for copy, player, name, pinned in look_up(
        db, "players", "board, player", "board, player, name, pinned", keys
    ):
        facts[copy, player] = name, bool(pinned)
    commands = []
    for source, player, cause in namings:
        (name, _), (_, pinned) = facts[shown[source], player], facts[source, player]
        if name:  # A host's renaming is public at once, so a thaw brings no news of it.
            replaces = cause == "renamed" or (cause == "thawed" and not pinned)
            commands.append(TakeName(player, name, pinned, replaces))
    return commands
