"""Goes through a board's players for a change of rules under which their attempts lead to other results."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from msgspec import json, msgpack
from msgspec.structs import replace

from live.ranking.addresses import Address
from live.ranking.attempts import Attempt
from live.ranking.board import Board
from live.ranking.commands import Line, Trace
from live.ranking.effects import Amended, Noted, Origin
from live.ranking.leagues import Seat
from live.ranking.ledger import Ledger
from live.record.by_player import audit, ledgers, players, replays, seats
from live.record.rankings import trail
from live.record.sql.database import Transaction
from live.record.sql.rows import Rows
from live.record.upkeep import rewriting
from live.record.writing.entry_rows import ENTRIES

_PLAYERS_IN_A_STEP = 25


class Holder(NamedTuple):
    """One player, and all that their results are worked out from."""

    player: str
    results: Mapping[Address, bytes]
    ledger: Ledger
    replays: Collection[int]
    seats: Sequence[Seat]
    last_serial: int


def next_holders(db: Transaction, board: Board, periods: Sequence[str], after: str) -> list[Holder]:
    """The next by id of those who have an entry in these periods, or may get one back from the log."""
    limit = f"player > ? ORDER BY player LIMIT {_PLAYERS_IN_A_STEP}"
    rows = db.rows(f"SELECT DISTINCT player FROM actions WHERE board = ? AND {limit}", board.id, after)
    for period in periods:
        sql = f"SELECT DISTINCT player FROM entries WHERE board = ? AND period = ? AND {limit}"
        rows += db.rows(sql, board.id, period, after)
    return [_holder(db, board, player) for player in sorted({row[0] for row in rows})[:_PLAYERS_IN_A_STEP]]


def _holder(db: Transaction, board: Board, player: str) -> Holder:
    results, lines = players.results(db, board, player), audit.of_player(db, board.id, player)
    ledger = ledgers.read(db, board, player, results, lines, trail_is_whole=False)
    serials = [each.serial for each in ledger.attempts.values()] + [line.serial for line in lines]
    replayed = replays.times(db, board.id, player) if board.rules.replays else ()
    seated = seats.of_player(db, board.id, player) if board.has_league else ()
    return Holder(player, results, ledger, replayed, seated, max(serials, default=0))


class Restated(NamedTuple):
    holder: Holder
    attempts: Sequence[Attempt]
    """They go into the log as they are, since the trail's rows would now be read under other rules."""
    results: Mapping[Address, bytes]
    line_id: str
    stamp: int
    """Each of the results has a microsecond of its own from this time on."""


class Batch(NamedTuple):
    cursor: rewriting.Cursor
    """Where it was read from."""
    periods: Sequence[str]
    players: Sequence[Restated]


def put(db: Transaction, board: Board, batch: Batch, trail_span: int) -> None:
    """Does nothing if another recorder has been quicker."""
    if rewriting.lock_cursor(db, board) != batch.cursor:
        return
    rewriting.move_cursor(db, board, batch.cursor._replace(reached=[batch.players[-1].holder.player]))
    rows, detail = Rows(db), json.encode({"periods": batch.periods})
    origin = Origin(board.id, board.layout.columns, board.frozen_since, board.rules.history)
    for (player, before, *_, last_serial), attempts, results, line_id, stamp in batch.players:
        for recorded_at, (address, result) in enumerate(results.items(), stamp):
            layout = board.during(address.period).layout
            old, new = (layout.rung(player.encode(), each) for each in (before[address], result))
            key = board.id, address.period, player, address.group
            rows.put(ENTRIES, key, layout.units(new), layout.time(new), new)
            if origin.history and old[: layout.head] != new[: layout.head]:
                change = Amended(player, address.period, address.group, old, new)
                own = replace(origin, columns=layout.columns)
                trail.add_amendment(db, own, change, recorded_at, trail_span, board.frozen_since)
        if attempts:
            line = Line(line_id, audit.REWORK, "", "", detail.decode(), attempts=msgpack.encode(attempts))
            traces = [Trace(a.ladder, a.prefix, before[a], result) for a, result in results.items()]
            audit.add(rows, origin, Noted(player, line, traces, False), last_serial + 1)
    rows.write()
