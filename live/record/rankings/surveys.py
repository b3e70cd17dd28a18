"""Surveys of banded rankings: finding their edges and cut from the entries, and keeping the last one."""

from collections.abc import Sequence
from contextlib import aclosing
from typing import Any

from live.ranking.addresses import Address, stored_id
from live.ranking.bands import EdgeFinder, Survey, cut_after
from live.ranking.board import Board
from live.record.sql.database import Bulk, Record, Transaction

_SURVEYS = Bulk("surveys", "board, period", "cut, edges")
_RANKING = "FROM entries WHERE board = ? AND period = ? AND grp = ''"


async def find_edges(record: Record, board: Board, address: Address) -> bytes:
    finder, signed = EdgeFinder(), f"score * {board.during(address.period).layout.sign}"
    sql = f"SELECT {signed}, count(*) {_RANKING} GROUP BY 1 ORDER BY 1"
    async with aclosing(record.stream(sql, stored_id(board.id, address.public), address.period)) as batches:
        async for rows in batches:
            finder.add(rows)
    return finder.packed()


async def find_cut(record: Record, board: Board, address: Address, leaders: int) -> bytes:
    """Empty if there are no more entries than that."""
    sql = f"SELECT member {_RANKING} ORDER BY member LIMIT 1 OFFSET ?"
    stored = stored_id(board.id, address.public)
    found = [rows async for rows in record.stream(sql, stored, address.period, leaders)]
    return cut_after(board.layout, found[0][0][0]) if found else b""


def put(db: Transaction, board: Board, address: Address, survey: Survey) -> None:
    db.put(_SURVEYS, [(stored_id(board.id, address.public), address.period, *survey)])


def put_cut(db: Transaction, board: Board, address: Address, cut: bytes) -> None:
    sql = "UPDATE surveys SET cut = ? WHERE board = ? AND period = ?"
    db.run(sql, cut, stored_id(board.id, address.public), address.period)


def copy_to_public(db: Transaction, board: int) -> None:
    sql = "SELECT ?, period, cut, edges FROM surveys WHERE board = ?"
    db.put(_SURVEYS, db.rows(sql, stored_id(board, True), board))


def of_board(db: Transaction, board: Board) -> Sequence[Any]:
    """Rows of a stored id, a period, a cut and edges, for the periods that are in Redis."""
    sql = """SELECT s.board, s.period, cut, edges FROM surveys s JOIN periods p
        ON p.board = s.board AND p.period = s.period WHERE s.board IN (?, ?) AND p.archived = 0"""
    return db.rows(sql, board.id, stored_id(board.id, board.has_copy))
