"""Turns a derived board's next tasks into the parts to read, and reads them from its sources' rows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from live.derived.arithmetic import Formula
from live.derived.commands import TakeName
from live.derived.recipes import Recipe
from live.derived.tables import link_rows, part_rows, work_queue
from live.derived.tables.link_rows import FollowedSource
from live.derived.tables.place_rows import Reading
from live.derived.tables.work_queue import (
    CHANGES,
    SCANS,
    STEP,
    Amendment,
    Changes,
    Naming,
    PartKey,
    PutOff,
    Queued,
    ScanParts,
    ScanReopened,
    ScanSource,
    ScanTotals,
    Task,
)
from live.ranking.addresses import Address, stored_id
from live.ranking.board import Board
from live.ranking.effects import REOPENED, Revised
from live.record.sql.database import Transaction
from live.record.sql.rows import look_up
from live.wire import ERASED

_MOST_TASKS = 50
_MOST_PAGES = 40


class Agenda(NamedTuple):
    """What one step does."""

    done: list[Queued]
    changes: Changes
    unfinished: list[Queued]
    """The rest of each scan that goes on."""
    links: dict[int, FollowedSource]
    recipe: Recipe | None


def agenda(db: Transaction, board: int, only_scans: bool = False) -> Agenda:
    planned = Agenda([], Changes(), [], link_rows.links(db, board), link_rows.recipe(db, board))
    # Many small tasks may name the same few entries, and are then done as one.
    for skip in () if only_scans else range(0, _MOST_PAGES * _MOST_TASKS, _MOST_TASKS):
        for queued in work_queue.oldest(db, board, CHANGES, _MOST_TASKS, skip):
            assert isinstance(queued.task, Changes)
            if len(planned.changes) < 2 * STEP:
                planned.done.append(queued)
                planned.changes.extend(queued.task)
            if isinstance(queued.task, PutOff):
                return planned
        if len(planned.done) < skip + _MOST_TASKS:
            break
        planned.changes.part_keys = [*dict.fromkeys(planned.changes.part_keys)]
    enough = len(planned.changes) + STEP
    for queued in work_queue.oldest(db, board, SCANS, _MOST_TASKS):
        if len(planned.changes) < enough:
            planned.done.append(queued)
            if rest := _scan(db, board, queued.task, planned):
                planned.unfinished.append(queued._replace(task=rest))
    return planned


def _scan(db: Transaction, board: int, task: Task, planned: Agenda) -> Task | None:
    """Adds a step of the scan to the agenda, and returns the rest."""
    changes, of_sources = planned.changes, ("derived_parts", "derived_places")
    tables: list[tuple[str, Sequence[object]]]
    match task:
        case ScanSource():
            return _scan_source(db, task, changes)
        case ScanParts(source, after):
            tables = [(f"{name} WHERE board = ? AND source = ?", (board, source)) for name in of_sources]
            found = _next(db, "player", tables, after)
            changes.part_keys += part_rows.part_keys_of(db, board, [(source, player) for player in found])
        case ScanReopened(source, period, after):
            within = "WHERE board = ? AND source = ? AND period = ?"
            tables = [(f"{name} {within}", (board, source, period)) for name in of_sources]
            tables.append(("entries WHERE board = ? AND period = ?", (source, period)))
            if found := _next(db, "player", tables, after):
                changes.amendments.append(Amendment(source, Revised(period, found, REOPENED, "")))
        case ScanTotals(after):
            found = _next(db, "entrant", [("derived_parts WHERE board = ?", (board,))], after)
            changes.total_keys += part_rows.total_keys_of(db, board, found)
    return replace(task, after=found[-1]) if len(found) == STEP else None


def _scan_source(db: Transaction, scan: ScanSource, changes: Changes) -> ScanSource | None:
    periods, by_period = scan.periods.split(), {}
    most = STEP // len(periods)
    for period in periods:
        # Where the source is frozen, a player who is only in its public copy counts.
        within = "entries WHERE board = ? AND period = ?"
        tables = [(within, (stored_id(scan.source, public), period)) for public in (False, True)]
        by_period[period] = _next(db, "player", tables, scan.after, most)
    reached = min((players[-1] for players in by_period.values() if len(players) == most), default=None)
    for period, players in by_period.items():
        found = [player for player in players if reached is None or player <= reached]
        changes.part_keys += [PartKey(scan.source, player, period) for player in found]
        changes.names += [Naming(scan.source, player, "thawed") for player in found if scan.thawed]
    return None if reached is None else replace(scan, after=reached)


def _next(
    db: Transaction, column: str, tables: Iterable[tuple[str, Sequence[object]]], after: str, most: int = STEP
) -> list[str]:
    """The next values of a column in any of these tables, each given with its condition and parameters."""
    found: set[str] = set()
    for table, parameters in tables:
        sql = f"SELECT DISTINCT {column} FROM {table} AND {column} > ? ORDER BY {column} LIMIT ?"
        found.update(row[0] for row in db.rows(sql, *parameters, after, most))
    return sorted(found)[:most]


def readings(
    db: Transaction, formula: Formula, sources: Mapping[int, Board], part_keys: Iterable[PartKey]
) -> dict[PartKey, Reading]:
    """As the public sees them. A board that is not in `sources` holds nothing."""
    rungs: dict[PartKey, dict[str, bytes]] = {part_key: {} for part_key in part_keys}
    stored = {
        (source, period): board.stored_as(Address(period, "", bool(board.frozen_since)))[1]
        for source, period in {(part_key.source, part_key.period) for part_key in rungs}
        if (board := sources.get(source))
    }
    keys = [(stored[source, period], period, player) for source, player, period in rungs if source in sources]
    rows = look_up(db, "entries", "board, period, player", "abs(board), player, period, grp, member", keys)
    for source, player, period, group, rung in rows:
        rungs[PartKey(source, player, period)][group] = rung
    barred = _barred(db, [part_key for part_key, own in rungs.items() if own]) if formula.rule.last else set()
    return {
        part_key: _reading(formula, sources[part_key.source], part_key, own, part_key in barred)
        if own
        else Reading({}, {})
        for part_key, own in rungs.items()
    }


def _barred(db: Transaction, part_keys: Sequence[PartKey]) -> set[PartKey]:
    """Those who are banned or erased keep their entries in past days, but leave a board that is running."""
    keys = [(source, player) for source, player, _ in part_keys]
    rows = look_up(db, "players", "board, player", "board, player, banned", keys)
    banned = {(source, player) for source, player, is_banned in rows if is_banned}
    return {key for key in part_keys if (key.source, key.player) in banned or key.player.startswith(ERASED)}


def _reading(
    formula: Formula, source: Board, part_key: PartKey, rungs: Mapping[str, bytes], is_barred: bool
) -> Reading:
    source = source.during(part_key.period)
    taken, reading = [*filter(formula.takes, rungs)], Reading({}, {})
    for group in () if is_barred else taken:
        reading.parts[group] = formula.part(source, part_key.player, part_key.period, rungs[group])
    for group in rungs.keys() & {"", *map(formula.placed_in, taken)} if formula.rule.points else ():
        reading.rank_keys[group] = source.rank_key(source.layout.key(rungs[group]))
    return reading


def names(db: Transaction, sources: Mapping[int, Board], namings: Sequence[Naming]) -> list[TakeName]:
    """As the public sees them, in the order given."""
    namings = [naming for naming in namings if naming.source in sources]
    shown = {source: stored_id(source, bool(board.frozen_since)) for source, board in sources.items()}
    keys = [(copy, player) for source, player, _ in namings for copy in (source, shown[source])]
    facts = defaultdict[tuple[int, str], tuple[str, bool]](lambda: ("", False))
    rows = look_up(db, "players", "board, player", "board, player, name, pinned", keys)
    for copy, player, name, pinned in rows:
        facts[copy, player] = name, bool(pinned)
    commands = []
    for source, player, cause in namings:
        (name, _), (_, pinned) = facts[shown[source], player], facts[source, player]
        if name:  # A host's renaming is public at once, so a thaw brings no news of it.
            replaces = cause == "renamed" or (cause == "thawed" and not pinned)
            commands.append(TakeName(player, name, pinned, replaces))
    return commands
