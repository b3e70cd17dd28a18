"""Rewrites a board's rows for a change of its rules, some at a time.

Each step moves a cursor in its own transaction, so no row is rewritten twice, whoever dies or takes over.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import msgpack
import msgspec

from live.ranking import updates
from live.ranking.addresses import stored_id
from live.ranking.attempts import Attempt
from live.ranking.board import Board
from live.ranking.encoding import pack, unpack
from live.ranking.rescaling import Rescaling
from live.record.boards import KEYS
from live.record.by_player import audit
from live.record.rankings import trail
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import delete_rows
from live.record.writing.entry_rows import ENTRIES

_ROWS_IN_A_STEP = 500
_Key = Sequence[Any]
_Stage = Callable[[Transaction, _Key], _Key]
"""Takes the key that it has reached, and returns the next, or an empty one when it is done."""


class Cursor(NamedTuple):
    stage: int
    """0 is for going through the players, which comes before any rewriting."""
    reached: _Key


def lock_cursor(db: Transaction, board: Board) -> Cursor | None:
    """None if a later change has begun, which means that this one is long done."""
    assert board.reworking
    sql = """INSERT INTO reworks VALUES (?, ?, 0, ?) ON CONFLICT (board) DO UPDATE
        SET begun = excluded.begun, stage = 0, reached = excluded.reached
        WHERE reworks.begun < excluded.begun"""
    db.run(sql, board.id, board.reworking.begun, msgpack.packb(()))
    sql = "UPDATE reworks SET stage = stage WHERE board = ? AND begun = ? RETURNING stage, reached"
    for stage, reached in db.rows(sql, board.id, board.reworking.begun):
        return Cursor(stage, msgpack.unpackb(reached))
    return None


def move_cursor(db: Transaction, board: Board, cursor: Cursor) -> None:
    sql = "UPDATE reworks SET stage = ?, reached = ? WHERE board = ?"
    db.run(sql, cursor.stage, msgpack.packb(cursor.reached), board.id)


def step(db: Transaction, board: Board) -> bool:
    """Returns whether there is more to do."""
    cursor, stages = lock_cursor(db, board), dict(enumerate(_stages(board), 1))
    if not cursor:
        return False
    stage, reached = cursor if cursor.stage else Cursor(1, ())
    while stage in stages and not (reached := stages[stage](db, reached)):
        stage += 1
    move_cursor(db, board, Cursor(stage, reached))
    return stage in stages


def _stages(board: Board) -> list[_Stage]:
    if updates.starts_anew(board.rules, board.reworked.rules):
        return [partial(_drop, table, board.id) for table in ("entries", "trail")]
    stages: list[_Stage] = []
    for stored in board.id, stored_id(board.id, True):
        rewriter = _Rewriter(board, stored)
        stages += [partial(_drop, "surveys", stored), rewriter.entries, rewriter.signposts, rewriter.lines]
        stages += [partial(rewriter.trail, table) for table in ("trail", "lasting_trail")]
    return stages


def _next_rows(
    db: Transaction, table: str, board: int, columns: str, reached: _Key, most: int = _ROWS_IN_A_STEP
) -> tuple[list[Any], _Key]:
    """Each row has its key without the board, and then the `columns`. With them, the key to go on after."""
    key = KEYS[table].removeprefix("board, ")
    after = f"AND ({key}) > ({', '.join('?' * len(reached))})" if reached else ""
    sql = f"SELECT {key}, {columns} FROM {table} WHERE board = ? {after} ORDER BY {KEYS[table]} LIMIT ?"
    rows = db.rows(sql, board, *reached, most)
    return rows, rows[-1][: key.count(",") + 1] if len(rows) == most else ()


def _drop(table: str, board: int, db: Transaction, reached: _Key) -> _Key:
    rows, following = _next_rows(db, table, board, "board", reached)
    delete_rows(db, Bulk(table, KEYS[table], ""), [(board, *row[:-1]) for row in rows])
    return following


class _Rewriter:
    """Its methods are stages, each for one table."""

    def __init__(self, board: Board, stored: int) -> None:
        self._board, self._stored, self._to = board, stored, Rescaling(board)

    def entries(self, db: Transaction, reached: _Key) -> _Key:
        rows, following = _next_rows(db, "entries", self._stored, "score, at, member", reached)
        rewritten = [
            (self._stored, period, player, group, self._to.units(score), at, self._to.rung(period, rung))
            for period, player, group, score, at, rung in rows
            if not self._to.leaves_alone(period)
        ]
        db.put(ENTRIES, rewritten)
        return following

    def signposts(self, db: Transaction, reached: _Key) -> _Key:
        """A period's at a time, since their keys change."""
        periods, following = _next_rows(db, "periods", self._stored, "signposted", reached, most=1)
        for period, is_signposted in periods:
            if is_signposted and not self._to.leaves_alone(period):
                sql = "DELETE FROM signposts WHERE board = ? AND period = ? RETURNING grp, member, place"
                old = db.rows(sql, self._stored, period)
                new = {
                    (self._stored, period, group, self._to.rung(period, rung)): place
                    for group, rung, place in old
                }
                db.put(
                    Bulk("signposts", KEYS["signposts"], "place"),
                    [(*key, place) for key, place in new.items()],
                )
        return following

    def trail(self, table: str, db: Transaction, reached: _Key) -> _Key:
        rows, following = _next_rows(db, table, self._stored, "period, score, at, result, before", reached)
        to, rewritten = self._to, []
        for player, recorded_at, period, score, at, result, before in rows:
            if not to.leaves_alone(period):
                result = to.result(period, trail.whole_result(self._board, period, score, at, result))
                before = before and to.result(period, before) if period else before
                rewritten.append(
                    (score and to.units(score), result, before, self._stored, player, recorded_at)
                )
        sql = f"""UPDATE {table} SET score = ?, result = ?, before = ?
            WHERE board = ? AND player = ? AND recorded_at = ?"""
        db.run_each(sql, rewritten)
        return following

    def lines(self, db: Transaction, reached: _Key) -> _Key:
        rows, following = _next_rows(db, "actions", self._stored, "score, attempts, changes", reached)
        rewritten = [
            (
                score and self._score(score),
                attempts and self._attempts(attempts),
                audit.packed_changes(map(self._to.transition, audit.unpacked_changes(changes))),
                self._stored,
                line,
            )
            for line, score, attempts, changes in rows
        ]
        db.run_each(
            "UPDATE actions SET score = ?, attempts = ?, changes = ? WHERE board = ? AND id = ?", rewritten
        )
        return following

    def _score(self, packed: bytes) -> bytes:
        at, score, rest = unpack(packed)
        score, *subscores = self._to.columns([score, *rest.get(b"subscores", ())])
        return pack((at, score, rest | {b"subscores": subscores}))

    def _attempts(self, packed: bytes) -> bytes:
        return msgspec.msgpack.encode(
            [*map(self._to.attempt, msgspec.msgpack.decode(packed, type=list[Attempt]))]
        )
