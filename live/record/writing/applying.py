"""Applies the journal's effects to the tables, in order, and moves the tables' cursors with them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Protocol

from msgspec.structs import replace

from live import codec
from live.clock import SECOND
from live.ranking import effects, facts, fields, patterns
from live.ranking.addresses import Address, stored_id
from live.ranking.board import Board, decode_board
from live.ranking.effects import Effect, Origin
from live.ranking.encoding import read_entry, split_entry
from live.ranking.times import NEVER
from live.record import boards
from live.record.by_player import audit, replays, reveals, seats
from live.record.rankings import archive, trail
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import Rows
from live.record.writing import name_rows, seen
from live.record.writing.entry_rows import UNKEPT, EntryRows
from live.record.writing.journal import CheckpointMoved, LogRun

logger = logging.getLogger(__name__)

_JANITOR_WAITS = SECOND // 2
"""How long after a change the janitor looks at a board's bands and replays."""
_BOARDS = Bulk(
    "boards", "id", "name, sort_key, home, public, decimals, watched, guests, document, due, due_token"
)
_COLUMNS = {fact.effect: Bulk(fact.table, "board, player", fact.column) for fact in facts.COLUMNS}
_SEATED = Bulk("seated", "board, route, counter", "taken")
_HELD = Bulk("held", "board, id", "player, reason, submission, periods, digest, sender")
_JOBS = Bulk("jobs", "board, player", "lock, plan, begun")
_DOCUMENTS = Bulk("tokens", "kind, id", "document, expires")


class Notes(Protocol):
    """What a feature notes down of effects. It shares their transaction, and so sees each exactly once."""

    def take(self, origin: Origin, effect: Effect, at: int) -> None:
        """Called for each effect, in order, before the tables take it."""

    def write(self) -> bool:
        """Called whenever the tables hold all that was taken. Returns whether the feature has new work."""


NoteTaker = Callable[[Transaction], Notes]


@dataclass
class Applied:
    changes: int = 0
    has_chores: bool = False
    """Whether the janitor has been given work."""
    noted: set[NoteTaker] = field(default_factory=set)
    damaged: set[int] = field(default_factory=set)
    """Partitions of which an entry was set aside, so that Redis may hold what the tables do not."""


def apply(
    db: Transaction,
    batches: Sequence[LogRun],
    note_takers: Sequence[NoteTaker],
    trail_span: int,
    is_outage: Callable[[Exception], object] | None = None,
) -> Applied:
    """With `is_outage`, each shard's effects go alone, and are set aside if another cause fails them."""
    applied = Applied()
    tables, earliest = _Tables(db, applied, note_takers, trail_span), NEVER
    for partition, start, end, entries in sorted(batches):
        sql = """UPDATE partitions SET epoch = ?, count = ?, token = ? WHERE number = ? AND epoch = ?
            AND count = ?
            RETURNING stamp, serial"""
        found = db.rows(sql, *end, partition, start.epoch, start.entries)
        if not found:
            raise CheckpointMoved
        tables.stamp, tables.serial = found[0]
        for entry in chain.from_iterable(map(split_entry, entries)) if is_outage else entries:
            if not is_outage:
                tables.take(entry)
            elif not tables.try_to_take(entry, is_outage):
                db.run("INSERT INTO set_aside VALUES (?, ?, ?)", partition, tables.stamp, entry)
                applied.damaged.add(partition)
        sql = "UPDATE partitions SET stamp = ?, serial = ? WHERE number = ?"
        db.run(sql, tables.stamp, tables.serial, partition)
        earliest = min(earliest, tables.stamp)
    # A Redis that has been mended may have lost a band's upkeep, which no entry tells of.
    is_mended = any(run.start.epoch != run.end.epoch for run in batches)
    watched = boards.watched(tables.write_boards())
    boards.bring_forward(db, watched if is_mended else watched & tables.changed, earliest + _JANITOR_WAITS)
    rosters = boards.rosters_over(db, (board.name for board in tables.created))
    for board in tables.created:
        if board.families != rosters[board.name]:  # A roster was begun while the board was being made.
            boards.wake(db, board.id)
    tables.write()
    return applied


def _naming_groups(submission: str, lasting: bytes) -> str:
    """A held score counts in the groups that its player was in when it came, whenever it is approved."""
    held = codec.from_json(submission.encode())
    held["groups"] = [*dict.fromkeys([*held.get("groups", ()), *fields.stored_groups(lasting)])]
    return codec.to_json(held).decode()


class _Tables:
    """Rows gather, and are written in key order when a statement depends on them or the batch ends."""

    def __init__(
        self, db: Transaction, applied: Applied, note_takers: Sequence[NoteTaker], trail_span: int
    ) -> None:
        self.stamp = 0
        """The time of the last change. Each has its own, since it is the trail's key."""
        self.serial = 0
        """The same, but it never goes back with the clock, so it orders attempts and the audit log."""
        self._before_attempts = 0
        """The serial from which the attempts of the section at hand count on."""
        self.changed: set[int] = set()
        """The boards whose entries or held scores have changed."""
        self.created: list[Board] = []
        self._db = db
        self._applied = applied
        self._note_takers = note_takers
        self._trail_span = trail_span
        self._start_over()

    def _start_over(self) -> None:
        self._rows = Rows(self._db)
        self._with_past_orders: dict[int, Board | None] = {}
        self._entries = EntryRows(self._db, self._rows, self._trail_span)
        self._notes = {taker: taker(self._db) for taker in self._note_takers}

    def write_boards(self) -> Transaction:
        """Recorders lock the rows of boards before those of features, so that they do not deadlock."""
        return self._rows.write(_BOARDS)

    def write(self) -> Transaction:
        self._entries.write()
        self._rows.write()
        self._applied.noted.update(taker for taker, notes in self._notes.items() if notes.write())
        return self._db

    def take(self, entry: bytes) -> None:
        for at, origin, happened in read_entry(entry):
            if at and (at > self.stamp or at < self.stamp - 5 * SECOND):
                self.stamp = at
            self.serial = self._before_attempts = max(self.serial, self.stamp)
            for effect in happened:
                for notes in self._notes.values():
                    notes.take(origin, effect, self.stamp)
                self._take(origin, effect)

    def try_to_take(self, entry: bytes, is_outage: Callable[[Exception], object]) -> bool:
        self._db.run("SAVEPOINT entry")
        try:
            self.take(entry)
            self.write()
        except Exception as error:
            if is_outage(error):
                raise
            logger.exception("a journal entry cannot be applied, and is kept in the table set_aside")
            self._db.run("ROLLBACK TO SAVEPOINT entry")
            self._start_over()
            return False
        self._db.run("RELEASE SAVEPOINT entry")
        return True

    def _take(self, origin: Origin, effect: Effect) -> None:
        board, rows = origin.board, self._rows
        match effect:
            case effects.Changed():
                if origin.has_past_orders:
                    origin = self._during(origin, Address.parse(effect.ladder).period)
                self._entries.add(origin, effect, self.stamp + 1, self._before_attempts)
                self.serial = max(self.serial, self._before_attempts + max(effect.attempts, default=0))
                self.stamp += len(effect.players)
                self.changed.add(board)
                self._applied.changes += len(effect.players)
            case effects.Described():
                self.stamp += 1
                self._entries.describe(origin, effect, self.stamp, self._before_attempts)
                self.serial = max(self.serial, self._before_attempts + effect.attempt)
            case effects.Named():
                name_rows.add(rows, stored_id(board, effect.public), effect)
            case effects.Seen():
                seen.add(rows, board, effect)
            case effects.Announced():
                reveals.add(rows, board, effect)
            case effects.OfFact():
                if isinstance(effect, effects.Banned) and effect.banned and origin.frozen_since:
                    reveals.forget(rows, board, effect.player)
                for player, value, public in effect.values():
                    rows.put(_COLUMNS[type(effect)], (stored_id(board, public), player), value)
            case effects.Attempted(public, player, count):
                self._take(origin, effects.Used(public, player, f"{self.stamp} {count}" if count else ""))
            case effects.Unkept():
                for period in effect.periods:
                    rows.put(UNKEPT, (board, period), 1)
            case effects.Seated():
                seats.add(rows, board, effect)
            case effects.Counted():
                rows.put(_SEATED, (board, effect.route, effect.counter), effect.taken)
            case effects.Held(player, reason, hold, digest, lasting):
                submission = _naming_groups(hold.submission, lasting) if lasting else hold.submission
                rows.put(
                    _HELD, (board, hold.id), player, reason, submission, hold.periods, digest, hold.sender
                )
            case effects.Decided():
                rows.delete(_HELD, (board, effect.held))
                self.changed.add(board)
            case effects.Noted():
                audit.add(rows, origin, effect, self._next_serial())
                self._applied.has_chores |= effect.line.spreads
            case effects.Begun(player, lock, plan):
                rows.put(_JOBS, (board, player), lock, plan, self.stamp)
            case effects.Finished():
                rows.delete(_JOBS, (board, effect.player))
            case effects.Amended():
                if origin.has_past_orders:
                    origin = self._during(origin, effect.period)
                self.stamp += 1
                if archive.amend(self.write(), origin, effect) and origin.history:
                    trail.add_amendment(self._db, origin, effect, self.stamp, self._trail_span)
                replays.unsettle(self._db, board, effect.player)
                self._applied.has_chores = True
            case effects.Erased():
                boards.erase(self.write(), board, effect.player)
            case effects.CopyDropped():
                boards.drop_copy(self.write(), board)
            case effects.BoardChanged():
                self._put_board(effect)
            case effects.BoardDeleted():
                boards.mark_deleted(rows.write(_BOARDS), effect.board)
                self._applied.has_chores = True
            case effects.DocumentChanged(kind, name, "", _):
                rows.delete(_DOCUMENTS, (kind, name))
            case effects.DocumentChanged(kind, name, document, expires):
                rows.put(_DOCUMENTS, (kind, name), document, expires)

    def _during(self, origin: Origin, period: str) -> Origin:
        """With the order that a final period has kept, which gives its scores their sign."""
        if origin.board not in self._with_past_orders:
            self._with_past_orders[origin.board] = boards.by_id(self.write_boards(), origin.board)
        board = self._with_past_orders[origin.board]
        if not (board and board.has_final(period)):
            return origin
        return replace(origin, columns=board.during(period).layout.columns)

    def _next_serial(self) -> int:
        """The attempts that follow in this section come after it."""
        step = max(1, self.stamp - self.serial)
        self.serial += step
        self._before_attempts += step
        return self.serial

    def _put_board(self, effect: effects.BoardChanged) -> None:
        board, text = decode_board(effect.document), effect.document.decode()
        self._with_past_orders.pop(board.id, None)
        settings = effect.home, int(board.rules.public and not board.rules.concealed), board.rules.decimals
        watched, due = int(board.is_watched), (effect.due, boards.due_token())
        names = board.name, patterns.sort_key(board.name)
        self._rows.put(_BOARDS, (board.id,), *names, *settings, watched, int(board.rules.guests), text, *due)
        self._applied.has_chores |= not effect.due
        self.created += [] if effect.replaced else [board]
        if effect.afresh:
            boards.clear_past(self.write(), board.id)
